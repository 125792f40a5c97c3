"""A text table as blocks of whole records."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lake_pipeline.formats.detected import Detected
from lake_pipeline.formats.errors import Rejected, TooLarge, shown
from lake_pipeline.formats.options import MB, ReadOptions
from lake_pipeline.formats.source import Source
from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.delimited.detect import detect_dialect
from lake_pipeline.formats.tables.delimited.dialect import NO_DELIMITER, SMALL_BYTES, Dialect, count_lines
from lake_pipeline.formats.tables.grid import HEAD_ROWS, Block, Grid, Row
from lake_pipeline.formats.text import Text

_SEP_LINE = re.compile(rb'"?sep=([ -!#-~\t])"?[;,\t]*(?:\r\n|[\r\n])', re.I)
_LINE_END = re.compile(rb"\r\n|[\r\n]")


class _Records(Block):
    """Well-formed records, parsed only once it is known which way they are needed."""

    def __init__(self, data: bytes, first_line: int, dialect: Dialect) -> None:
        self._data, self._first_line, self._dialect = data, first_line, dialect
        self._widths: NDArray[numpy.intp] | None = None  # of the lines, if they had to be padded
        self.unfinished = not data.endswith((b"\n", b"\r")) and bool(data[data.rfind(b"\n") + 1 :].strip())

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        return list(self._dialect.rows(self._data, self._first_line))

    def columns(self, width: int) -> list[pa.Array] | None:
        if len(self._data) <= SMALL_BYTES:
            return None
        columns = self._dialect.columns(self._data, width) or self._padded_columns(width)
        if columns is None or (blank := _blank_rows(columns)) is None:
            return columns
        if self._widths is not None:
            self._widths[numpy.array(blank.to_pylist())] = width
        return [column.filter(pc.invert(blank)) for column in columns]

    def shorter_than(self, width: int) -> Sequence[int]:
        return () if self._widths is None else (numpy.flatnonzero(self._widths < width) + self._first_line).tolist()

    def _padded_columns(self, width: int) -> list[pa.Array] | None:
        lines = count_lines(self._data)
        if lines * width > 4 * len(self._data):  # mostly padding, which the rows get a few at a time
            return None
        data, widths = self._dialect.padded(self._data, width)
        columns = self._dialect.columns(data, width)
        if columns is None or not len(columns[0]) == len(widths) == lines:
            return None
        self._widths = widths
        return columns


class DelimitedGrid(Grid):
    def __init__(self, source: Source, options: ReadOptions, detected: Detected) -> None:
        super().__init__(options)
        self._max_record_mb = options.max_record_mb
        self._text = Text(source, options.encoding)
        sample, is_all = self._sample()
        sep_line = _SEP_LINE.match(sample)
        self._skipped_bytes, self._first_line = (sep_line.end(), 2) if sep_line else (0, 1)
        sample = sample[self._skipped_bytes :]
        stated = options.delimiter or (sep_line[1].decode() if sep_line else None)
        trial = detect_dialect(sample, self._first_line, options, stated)
        self._dialect = trial.dialect
        self._only_block: Block | None = None
        self._first_block: Block | None = None
        if is_all and len(trial.rows) < HEAD_ROWS and not trial.rest:
            self._only_block = _Records(sample, self._first_line, self._dialect)
            self._only_block.rows = self.head = trial.rows
        detected.encoding = self._text.encoding
        detected.delimiter = None if self._dialect.delimiter == NO_DELIMITER else self._dialect.delimiter
        if options.delimiter and self.head:
            _refuse_wrong_delimiter(self.head, options.delimiter)

    def place(self, number: int, column: int | None = None) -> str:
        return f"line {number}"

    def blocks(self) -> Iterator[Block]:
        if self._only_block:
            yield self._only_block
            return
        rest, line, skip = b"", self._first_line, self._skipped_bytes
        for piece in (pieces := self._pieces()):
            data, skip = rest + piece[skip:], 0
            # Doubling, so that a long record is looked through only a few times.
            while len(data) <= min(2 * len(rest), self._max_record_mb * MB) and (more := next(pieces, b"")):
                data += more
            end = self._dialect.end_of_records(data)
            records, rest = data[:end], data[end:]
            if records:
                block: Block = _Records(records, line, self._dialect)
                if line == self._first_line:  # kept, so that `head` and the body parse it only once
                    block = self._first_block = self._first_block or block
                yield block
                line += count_lines(records)
            if rest:
                self._refuse_stray_quote(rest, line)
            if len(rest) > self._max_record_mb * MB:
                raise TooLarge(
                    f"line {line}: a quote opens in {_start(rest)} and is not closed within {self._max_record_mb} MB; "
                    "set `quoting: false` if quotes are plain text in this file, or raise `max_record_mb`"
                )
        if rest:
            raise Rejected(
                f"line {line}: the file ends inside a quote that opens in {_start(rest)}; it may be cut short, so "
                "have it sent again, or set `quoting: false` if quotes are plain text in this file"
            )

    def _sample(self) -> tuple[bytes, bool]:
        """Enough lines to show the header and some records, and whether that is the whole file."""
        sample = b""
        for piece in self._pieces():
            if sample and count_lines(sample) > self._header_row + (HEAD_ROWS // 2 if len(sample) < 2 * MB else 0):
                return sample, False
            sample += piece
        return sample, True

    def _pieces(self) -> Iterator[bytes]:
        """Whole lines. The first and last pieces are short, because they are read row by row."""
        pieces = self._text.whole_lines(self._max_record_mb)
        *start, last = _cut(next(pieces, b""), SMALL_BYTES * 3 // 4)
        yield from start
        for piece in pieces:
            if len(piece) < SMALL_BYTES:
                last += piece
            else:
                yield last
                last = piece
        last = last.removesuffix(b"\x1a")  # DOS's end-of-file mark
        yield from _cut(last, len(last) - SMALL_BYTES // 2)

    def _refuse_stray_quote(self, record: bytes, line: int) -> None:
        if (at := self._dialect.stray_quote(record)) is not None:
            near = record[max(0, at - 30) : at + 20].decode(errors="ignore")
            raise Rejected(
                f"line {line}: text follows a closing quote in {shown(near)}; a quote inside a quoted cell must be "
                "doubled. Set `quoting: false` if quotes are plain text in this file"
            )


def _blank_rows(columns: list[pa.Array]) -> pa.Array | None:
    blank = None
    for column in columns:
        here = pc.or_(arrays.is_empty(column), pc.utf8_is_space(column))
        blank = here if blank is None else pc.and_(blank, here)
        if not blank.true_count:
            return None
    return blank


def _cut(lines: bytes, near: int) -> list[bytes]:
    if len(lines) > SMALL_BYTES and (end := _LINE_END.search(lines, near)) and end.end() < len(lines):
        return [lines[: end.end()], lines[end.end() :]]
    return [lines]


def _start(record: bytes) -> str:
    return shown(record[:200].decode(errors="ignore").splitlines()[0])


def _refuse_wrong_delimiter(rows: list[Row], delimiter: str) -> None:
    """A sender's change of delimiter would otherwise read as a single column."""
    for other in "\t;|,".replace(delimiter, ""):
        if (
            len(rows[0].cells) == 1
            and len(counts := {"".join(row.cells).count(other) for row in rows}) == 1
            and counts != {0}
        ):
            raise Rejected(
                f"line {rows[0].number}: `delimiter` is {shown(delimiter)}, "
                f"but {shown(rows[0].cells[0])} and the lines below it are parted by {shown(other)}"
            )
