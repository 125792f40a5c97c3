"""The records of a JSON or JSON Lines file. They are copied as text, so numbers stay exact."""

from collections.abc import Iterator

import msgspec

from lake_pipeline.formats.detected import Detected
from lake_pipeline.formats.documents.json_cursor import Cursor, too_deep
from lake_pipeline.formats.errors import Rejected, listed, shown
from lake_pipeline.formats.options import ReadOptions
from lake_pipeline.formats.source import CHUNK_BYTES, Source
from lake_pipeline.formats.text import Text


def read(source: Source, options: ReadOptions, detected: Detected, whole: bool) -> Iterator[list[bytes]]:
    """Batches of compact records. With `whole`, a top-level array is one record."""
    text = Text(source, options.encoding)
    detected.encoding = text.encoding
    if detected.format == "jsonl" and not options.record_path:
        return _lines(text, options)
    return _batched(_documents(Cursor(text.chunks(), options), options, detected, whole))


def _documents(cursor: Cursor, options: ReadOptions, detected: Detected, whole: bool) -> Iterator[list[bytes]]:
    first = cursor.peek()
    if not first:
        raise Rejected("the file is empty")
    if first not in "[{":
        cursor.value()
        raise Rejected("the file holds a single value, where an array or an object with records was expected")
    while True:
        if options.record_path:
            yield from _Path(cursor, options.record_path, detected).records()
        elif whole:
            yield [cursor.value()]
        else:
            yield from _records(cursor)
        if not cursor.peek():
            return
        if not first == cursor.peek() == "{":
            raise cursor.fault("not valid JSON: more follows its end; if each line is a record, set `format: jsonl`")
        detected.format = "jsonl"  # one object after another, under a .json name


def _records(cursor: Cursor) -> Iterator[list[bytes]]:
    if cursor.peek() == "[":
        for _ in cursor.elements():
            yield cursor.values()
    else:
        yield [cursor.value()]


class _Path:
    """Follows `record_path` through one document, and through every element of the arrays on the way."""

    def __init__(self, cursor: Cursor, path: str, detected: Detected) -> None:
        self._cursor = cursor
        self._path = path
        self._detected = detected
        self._found = False
        self._others: dict[str, None] = {}

    def records(self) -> Iterator[list[bytes]]:
        yield from self._follow("")
        if not self._found:
            has = f", which has {listed(self._others)}" if self._others else ""
            raise Rejected(f"`record_path` {shown(self._path)} is not in the file{has}")

    def _follow(self, prefix: str) -> Iterator[list[bytes]]:
        cursor = self._cursor
        if cursor.peek() == "[":
            for _ in cursor.elements():
                yield from self._follow(prefix)
        elif cursor.peek() == "{":
            for key in cursor.members():
                if prefix + key == self._path:
                    yield from self._arrive()
                elif self._path.startswith(f"{prefix}{key}."):
                    yield from self._follow(f"{prefix}{key}.")
                else:
                    if len(self._others) < 20:
                        self._others[prefix + key] = None
                    cursor.skip()
        else:
            cursor.skip()

    def _arrive(self) -> Iterator[list[bytes]]:
        self._found = True
        if self._cursor.peek() in ("[", "{"):
            yield from _records(self._cursor)
        elif (value := self._cursor.value()) != b"null":
            raise Rejected(f"`record_path` {shown(self._path)} leads to {shown(value.decode())}, not to records")
        elif (warning := f"{shown(self._path)} is null, which was read as no records") not in self._detected.warnings:
            self._detected.warnings.append(warning)


def _batched(runs: Iterator[list[bytes]]) -> Iterator[list[bytes]]:
    batch: list[bytes] = []
    size = 0
    for run in runs:
        batch += run
        size += sum(map(len, run)) + 32 * len(run)  # tiny records weigh more than their text
        if size > CHUNK_BYTES // 2:
            yield batch
            batch, size = [], 0
    yield batch


def _lines(text: Text, options: ReadOptions) -> Iterator[list[bytes]]:
    first_line, empty = 1, True
    for piece in text.whole_lines(options.max_record_mb):
        lines = piece.splitlines()
        try:
            records = [msgspec.json.format(line, indent=-1) for line in lines if line.strip()]
            sound = not too_deep(b",".join(records), options.max_depth)
        except (msgspec.DecodeError, RecursionError):
            sound = False
        if not sound:  # again, slowly, to name the place
            records = [_line(line, number, options) for number, line in enumerate(lines, first_line) if line.strip()]
        first_line += len(lines)
        empty = empty and not records
        yield records
    if empty:
        raise Rejected("the file is empty")


def _line(line: bytes, number: int, options: ReadOptions) -> bytes:
    cursor = Cursor(iter([line.decode().lstrip("\ufeff")]), options, number)
    if number == 1 and line.strip() in (b"[", b"{"):
        raise Rejected("line 1 is not a whole record; if the file is one JSON document, set `format: json`")
    record = cursor.value()
    if cursor.peek():
        raise cursor.fault("not valid JSON Lines: more follows the record on the same line")
    return record
