"""Our own CSV files, read back a span at a time. Their form is known, so nothing is detected or mended."""

import csv
import io
import os
from collections.abc import Collection, Iterator, Mapping
from itertools import pairwise
from pathlib import Path
from typing import BinaryIO

import numpy
import pyarrow as pa

from lake_pipeline.formats.lake_files import Filled, Span, TemplateFor
from lake_pipeline.formats.options import ColumnType
from lake_pipeline.formats.source import CHUNK_BYTES
from lake_pipeline.formats.tables.arrays import Column
from lake_pipeline.formats.tables.delimited.dialect import SMALL_BYTES, Dialect
from lake_pipeline.formats.tables.json_lines import filled, json_lines, positions


def spans(path: Path, size: int) -> list[Span]:
    with open(path, "rb") as file:
        ends = [len(_whole_records(file, 0))]
        while sum(map(len, _pieces(file, ends[-1] + size))):
            ends.append(file.tell())
    return list(pairwise(ends))


def records(
    path: Path,
    span: Span | None,
    declared: Mapping[str, ColumnType],
    fields: Collection[str] | None,
    template_for: TemplateFor | None = None,
) -> Iterator[bytes | Filled]:
    """The JSON Lines that the file which was sent would give. Given `fields`, other columns may be left out.

    Given a template, any of the records may come filled into that instead.
    """
    with open(path, "rb") as file:
        names = [name for [name] in _cells(_whole_records(file, 0))]
        kept = positions(names, fields)
        start, end = span or (file.tell(), os.path.getsize(path))
        file.seek(start)
        types = {name: declared.get(name, "string") for name in kept}
        template = template_for(list(kept)) if template_for and end - start > SMALL_BYTES else None
        for piece in _pieces(file, end):
            batch = _columns(piece, len(names), list(kept.values()))
            if template and isinstance(batch[0], pa.Array):
                yield from filled(template, dict(zip(kept, batch, strict=True)), types)
            else:
                yield from json_lines(types, [batch])


def _columns(piece: bytes, width: int, only: list[int]) -> list[Column]:
    if len(piece) > SMALL_BYTES and (columns := Dialect(",").columns(piece, width, only)):
        return columns
    cells = _cells(piece)
    return [cells[at] for at in only]


def _cells(piece: bytes) -> list[Column]:
    return list(zip(*csv.reader(io.StringIO(piece.decode(), newline=""), strict=True), strict=True))


def _pieces(file: BinaryIO, end: int) -> Iterator[bytes]:
    while file.tell() < end and (piece := _whole_records(file, min(CHUNK_BYTES, end - file.tell() - 1))):
        yield piece


def _whole_records(file: BinaryIO, size: int) -> bytes:
    """More than `size` bytes, up to a line end outside quotes. In our files every quote has a partner."""
    lines = [file.read(size) + file.readline()]
    quotes = int(numpy.count_nonzero(numpy.frombuffer(lines[0], numpy.uint8) == ord('"')))  # `count` is slow
    while quotes % 2 and (line := file.readline()):
        lines.append(line)
        quotes += line.count(b'"')
    return b"".join(lines)
