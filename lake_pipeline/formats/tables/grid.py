"""What a text file and a sheet have in common: numbered rows of text."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import islice

import pyarrow as pa

from lake_pipeline.formats.options import ReadOptions

HEAD_ROWS = 120


@dataclass(slots=True)
class Row:
    """A row with at least one filled cell."""

    number: int
    cells: list[str]
    after_gap: bool = False  # an empty row is above it
    stored: Sequence[object] = ()  # in a workbook, the values that the cells were made from

    @property
    def filled(self) -> list[str]:
        return list(filter(None, map(str.strip, self.cells)))

    def cell(self, index: int) -> str:
        return self.cells[index].strip() if index < len(self.cells) else ""


class Block:
    """A run of rows."""

    unfinished = False  # the file stops in its last row, with no line end

    def __init__(self, rows: list[Row]) -> None:
        self.rows = rows

    def columns(self, width: int) -> list[pa.Array] | None:
        """The cells by column, if that is quicker than `rows` and no row is wider than `width`."""
        return None

    def shorter_than(self, width: int) -> Sequence[int]:
        """The numbers of the rows that had fewer cells before `columns` padded them."""
        return ()

    def stored(self) -> Iterable[Sequence[object]]:
        return (row.stored for row in self.rows)


class Grid(ABC):
    has_numbers = False  # stored as such, and not as text

    def __init__(self, options: ReadOptions) -> None:
        self._header_row = options.header_row or 0

    @abstractmethod
    def blocks(self) -> Iterator[Block]:
        """All rows in order, as often as asked for."""

    @abstractmethod
    def place(self, number: int, column: int | None = None) -> str:
        """A row or a cell as the file's sender would name it."""

    def check(self, rows: list[Row]) -> None:  # noqa: B027
        """Rejects rows that may stand around the table but cannot be records."""

    @cached_property
    def head(self) -> list[Row]:
        """The first rows, from the header on if the feed says where that is."""
        rows = (row for block in self.blocks() for row in block.rows if row.number >= self._header_row)
        return list(islice(rows, HEAD_ROWS))
