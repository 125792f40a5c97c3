"""JSON Lines seen as batches of rows and columns."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from pathlib import Path
from typing import TypeVar

import msgspec

from lake_pipeline.formats.export.columns import Column, Row, as_rows, columns_of, names_in

MAX_COLUMNS = 16_384  # as many as Excel has
# A small batch stays in the processor's cache, but each column has a cost for each batch.
_LEAST_BYTES, _BYTES_FOR_A_COLUMN, _MOST_BYTES = 1 << 18, 1 << 13, 1 << 20
_encode = msgspec.json.Encoder(decimal_format="number").encode

Layout = TypeVar("Layout")


class Unfit(Exception):
    """The records do not fit the format; the text says why."""


class Batch:
    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows
        self.names = names_in(rows)

    @cached_property
    def columns(self) -> dict[str, Column]:
        return columns_of(self.rows, self.names)


class Records:
    def __init__(self, path: Path, omit: Collection[str], fraction: Callable[[str], object] | None) -> None:
        self._decoder = msgspec.json.Decoder(float_hook=fraction)
        self._path = path
        self._omit = omit
        self._names: dict[str, None] = {}

    def names(self) -> list[str]:
        """The columns of the batches that have been read."""
        return [name for name in self._names if name not in self._omit] or list(self._names)

    def write(self, layout: Callable[[Batch], Layout], write: Callable[[Layout, Iterator[Batch]], None]) -> None:
        """Write all batches with a layout that suits them all. `layout` gives one for those that it has been shown.

        That of the first batch usually holds, and the file is read once. Where it does not, `write` is called again.
        """
        batches = self._batches()
        first = next(batches, Batch([]))
        guess = latest = layout(first)

        def while_it_holds(batch: Batch | None) -> Iterator[Batch]:
            nonlocal latest
            while batch and latest == guess:
                yield batch
                if batch := next(batches, None):
                    latest = layout(batch)

        if first.names:
            write(guess, while_it_holds(first))
            if latest == guess:
                return
        for batch in batches:
            latest = layout(batch)
        if not self._names:
            raise Unfit("the records have no fields to make columns of; use format: jsonl")
        write(latest, self._batches())

    def _batches(self) -> Iterator[Batch]:
        size = _MOST_BYTES  # the first batch's layout has to stand for the rest
        with open(self._path, "rb") as file:
            while chunk := file.read(size) + file.readline():
                batch = Batch(as_rows(self._decoder.decode_lines(chunk)))
                self._names |= dict.fromkeys(batch.names)
                if len(self._names) > MAX_COLUMNS:
                    raise Unfit(f"the records have over {MAX_COLUMNS:,} different fields; use format: jsonl")
                size = min(max(_LEAST_BYTES, _BYTES_FOR_A_COLUMN * len(self._names)), _MOST_BYTES)
                yield batch


def as_json(value: object) -> str:
    return _encode(value).decode()


def as_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else as_json(value)
