"""Our own CSV and JSON Lines files, read back a span at a time. Their form is known, so nothing is detected."""

import csv
import io
import os
from collections.abc import Collection, Iterator, Mapping
from itertools import accumulate, pairwise
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO

from lake_pipeline.formats.errors import Rejected
from lake_pipeline.formats.options import ColumnType
from lake_pipeline.formats.source import CHUNK_BYTES

if TYPE_CHECKING:
    from lake_pipeline.formats.tables.arrays import Column

Span = tuple[int, int]

CHANGED = "the lake file is not as it was written; `backfill --force` makes it again"


def json_spans(path: Path, size: int) -> list[Span]:
    ends, length = [0], os.path.getsize(path)
    with open(path, "rb") as file:
        while ends[-1] < length:
            ends.append(file.seek(ends[-1] + size) + len(file.readline()))
    return list(pairwise(ends))


def csv_spans(path: Path, size: int) -> list[Span]:
    with open(path, "rb") as file:
        header = _csv_records(file, 0)
        lengths = map(len, iter(lambda: _csv_records(file, size), b""))
        return list(pairwise(accumulate(lengths, initial=len(header))))


def json_records(path: Path, span: Span | None, size: int) -> Iterator[bytes]:
    """Whole lines, in chunks of about `size` bytes."""
    start, end = span or (0, os.path.getsize(path))
    with open(path, "rb") as file:
        file.seek(start)
        while file.tell() < end and (chunk := file.read(min(size, end - file.tell() - 1)) + file.readline()):
            yield chunk


def csv_records(
    path: Path, span: Span | None, declared: Mapping[str, ColumnType], fields: Collection[str] | None
) -> Iterator[bytes]:
    """The JSON Lines that the file which was sent would give. Given `fields`, other columns may be left out."""
    from lake_pipeline.formats.tables.json_lines import json_lines

    with open(path, "rb") as file:
        names = [name for [name] in _cells(_csv_records(file, 0))]
        types = {name: declared.get(name, "string") for name in names}
        if not types:
            raise Rejected(CHANGED)
        start, end = span or (file.tell(), os.path.getsize(path))
        file.seek(start)
        yield from json_lines(types, _batches(file, end, len(types)), fields)


def _batches(file: BinaryIO, end: int, width: int) -> Iterator[list["Column"]]:
    from lake_pipeline.formats.tables.delimited.dialect import SMALL_BYTES, Dialect

    while file.tell() < end and (records := _csv_records(file, min(CHUNK_BYTES, end - file.tell() - 1))):
        columns = (Dialect(",").columns(records, width) if len(records) > SMALL_BYTES else None) or _cells(records)
        if len(columns) != width:
            raise Rejected(CHANGED)
        yield columns


def _cells(records: bytes) -> list["Column"]:
    try:
        return list(zip(*csv.reader(io.StringIO(records.decode(), newline=""), strict=True), strict=True))
    except (ValueError, csv.Error):
        raise Rejected(CHANGED) from None


def _csv_records(file: BinaryIO, size: int) -> bytes:
    """More than `size` bytes, up to a line end outside quotes. In our files every quote has a partner."""
    pieces = [file.read(size) + file.readline()]
    quotes = pieces[0].count(b'"')
    while quotes % 2 and (line := file.readline()):
        pieces.append(line)
        quotes += line.count(b'"')
    return b"".join(pieces)
