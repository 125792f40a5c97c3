"""The records under a header, as batches of Arrow columns.

A regular block goes to Arrow whole. The first and last rows, and any block with an odd row, are looked at row by row.
"""

from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lake_pipeline.formats.detected import Detected
from lake_pipeline.formats.errors import Rejected, counted, listed, shown
from lake_pipeline.formats.options import ReadOptions
from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.grid import Block, Grid, Row
from lake_pipeline.formats.tables.layout.footer import FOOTER_ROWS, check_footer, first_subtotal

_CELLS_IN_BATCH = 200_000


class Batch(NamedTuple):
    columns: list[arrays.Column]
    block: Block  # the same records by row, for naming a place


@dataclass
class _Mended:
    """The rows of one kind that were mended in one pass."""

    count: int = 0
    first: int = 0

    def add(self, first: int, count: int = 1) -> None:
        self.count += count
        self.first = self.first or first


class Body:
    def __init__(self, grid: Grid, header: Row, options: ReadOptions, detected: Detected) -> None:
        self._grid, self._header, self._options, self._detected = grid, header, options, detected
        self._width = len(header.cells)
        named = [index for index, cell in enumerate(header.cells) if cell.strip()]
        self._named_width = named[-1] + 1 if named else self._width
        self._can_repeat = len(named) > 1
        lead = [row for row in grid.head if row.number > header.number][: options.skip_rows or 0]
        self._start = (lead[-1] if lead else header).number
        self._usual_width = max(len(grid.head[-1].cells), self._named_width)

    def batches(self) -> Iterator[Batch]:
        has_subtotal = False
        for batch in self._mended():
            if not has_subtotal and (at := first_subtotal(batch.columns)) is not None:
                has_subtotal, row = True, batch.block.rows[at]
                self._detected.warn(
                    f"subtotals are read as records (first: {self._grid.place(row.number)}, {listed(row.filled, 3)})"
                )
            yield batch

    def _mended(self) -> Iterator[Batch]:
        short, repeated = _Mended(), _Mended()
        for block, columns in self._without_footer():
            if columns:
                if numbers := block.shorter_than(self._named_width):
                    short.add(numbers[0], len(numbers))
                yield Batch(columns, block)
                continue
            self._grid.check(block.rows)
            step = max(1, _CELLS_IN_BATCH // self._width)
            for start in range(0, len(block.rows), step):
                if rows := self._fitted(block.rows[start : start + step], short, repeated):
                    yield Batch(list(zip(*[row.cells for row in rows], strict=True)), Block(rows))
        self._warn(short, "with fewer cells than the header, padded with nulls")
        self._warn(repeated, "repeating the header, left out")

    def _without_footer(self) -> Iterator[tuple[Block, list[pa.Array] | None]]:
        """Holds blocks back until enough rows follow them to be sure that they are not the footer."""
        footer = self._options.skip_footer or 0
        held: deque[tuple[Block, list[pa.Array] | None, int]] = deque()
        count, started, unfinished, is_all = 0, False, False, True
        for block in self._grid.blocks():
            unfinished = block.unfinished
            columns = self._regular(block) if started else None
            if not started:
                block = Block([row for row in block.rows if row.number > self._start])
                started = bool(block.rows)
            held.append((block, columns, len(columns[0]) if columns else len(block.rows)))
            count += held[-1][2]
            while count - held[0][2] >= footer + FOOTER_ROWS:
                count -= held[0][2]
                is_all = is_all and not held[0][2]
                yield held.popleft()[:2]
        rows = [row for block, _, _ in held for row in block.rows]
        if footer > len(rows):
            raise Rejected(f"`skip_footer` is {footer}, but the table has only {counted(len(rows), 'row')}")
        if self._options.skip_footer is None:
            check_footer(self._grid, rows, is_all)
        if unfinished and rows and not footer and len(rows[-1].cells) < self._named_width:
            raise Rejected(
                f"{self._grid.place(rows[-1].number)}: the file is cut short: its last line stops after "
                f"{len(rows[-1].cells)} of {self._named_width} cells, at {shown(rows[-1].cells[-1])}; "
                "have it sent again, or set `skip_footer: 1` if that line is no record"
            )
        yield Block(rows[: len(rows) - footer]), None

    def _regular(self, block: Block) -> list[pa.Array] | None:
        """The block's columns, if no row in it needs mending."""
        columns = block.columns(self._usual_width)
        if columns is None or not len(columns[0]):
            return None
        if self._options.strict_rows and block.shorter_than(self._named_width):
            return None
        last = self._named_width - 1
        if self._can_repeat and pc.equal(columns[last], arrays.scalar(self._header.cells[last])).true_count:
            return None
        if len(columns) > self._width and any(arrays.content(column).size for column in columns[last + 1 :]):
            return None
        if len(columns) < self._width:
            columns += [arrays.texts([""] * len(columns[0]))] * (self._width - len(columns))
        return columns[: self._width]

    def _fitted(self, rows: list[Row], short: _Mended, repeated: _Mended) -> list[Row]:
        width, last = self._width, self._named_width - 1
        last_name = self._header.cells[last] if self._can_repeat else None
        fitted = []
        for row in rows:
            if len(row.cells) != width:
                row = self._resized(row, short)
            if row.cells[last] == last_name and _names(row) == _names(self._header):
                repeated.add(row.number)
            else:
                fitted.append(row)
        return fitted

    def _resized(self, row: Row, short: _Mended) -> Row:
        cells, named = row.cells, self._named_width
        if len(cells) > self._width and (extra := "".join(cells[named:]).strip()):
            raise Rejected(
                f"{self._grid.place(row.number)} has {len(cells)} cells, but the header has {named}: {shown(extra)} is "
                "left over; have cells that hold the delimiter put in quotes, or set `delimiter` or `header_row`"
            )
        if len(cells) < named:
            if self._options.strict_rows:
                raise Rejected(
                    f"{self._grid.place(row.number)} has {counted(len(cells), 'cell')}, ending in {shown(cells[-1])}, "
                    f"but the header has {named}; without `strict_rows` it would be padded with nulls"
                )
            short.add(row.number)
        return Row(row.number, cells[: self._width] + [""] * (self._width - len(cells)))

    def _warn(self, mended: _Mended, what: str) -> None:
        if mended.count:
            self._detected.warn(f"{counted(mended.count, 'row')} {what} (first: {self._grid.place(mended.first)})")


def _names(row: Row) -> list[str]:
    return [cell.strip('\ufeff"') for cell in row.filled]  # joined files bring their byte-order marks along
