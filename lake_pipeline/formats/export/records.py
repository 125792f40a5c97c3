"""JSON Lines seen as batches of rows and columns."""

import os
from collections.abc import Callable, Iterator, Sized
from functools import cached_property
from pathlib import Path

import msgspec

from lake_pipeline.formats import lake_files
from lake_pipeline.formats.export.columns import Column, Row, as_rows, columns_of, names_in

# A small batch stays in the processor's cache, but each column has a cost for each batch.
_LEAST_BYTES, _BYTES_FOR_A_COLUMN, _MOST_BYTES = 1 << 18, 1 << 13, 1 << 20
_ENCODER = msgspec.json.Encoder(decimal_format="number")

Fraction = Callable[[str], object]


class Unfit(Exception):
    """The records do not fit the format; the text says why."""


class Batch:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.names = names_in(rows)

    @cached_property
    def columns(self) -> dict[str, Column]:
        return columns_of(self.rows, self.names)


def read_batches(path: Path, span: lake_files.Span | None, fraction: Fraction | None, names: Sized) -> Iterator[Batch]:
    """`names` are the fields that are known, and may grow meanwhile."""
    decoder = msgspec.json.Decoder(float_hook=fraction)
    start, end = span or (0, os.path.getsize(path))
    while start < end and (chunk := next(lake_files.records(path, (start, end), _batch_bytes(len(names))), b"")):
        start += len(chunk)
        yield Batch(as_rows(decoder.decode_lines(chunk)))


def _batch_bytes(columns: int) -> int:
    if not columns:  # the first batch's layout has to stand for the rest
        return _MOST_BYTES
    return min(max(_LEAST_BYTES, _BYTES_FOR_A_COLUMN * columns), _MOST_BYTES)


def as_json(value: object) -> str:
    return _ENCODER.encode(value).decode()


def as_json_lines(values: list[object]) -> str:
    """With no line break at the end."""
    return _ENCODER.encode_lines(values)[:-1].decode()


def as_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else as_json(value)
