"""One sheet as rows of text."""

from collections.abc import Iterator, Sequence
from itertools import chain, islice, repeat
from typing import Any

from python_calamine import CalamineSheet

from lake_pipeline.formats.errors import Rejected, shown
from lake_pipeline.formats.options import ReadOptions
from lake_pipeline.formats.tables.grid import HEAD_ROWS, Block, Grid, Row
from lake_pipeline.formats.tables.workbook.cells import Hidden, column_texts, padded
from lake_pipeline.formats.tables.workbook.xlsx import column_letters

_CELLS_IN_BLOCK = 40_000


class Sheet(Grid):
    has_numbers = True

    def __init__(self, sheet: CalamineSheet, hidden: Hidden, options: ReadOptions) -> None:
        super().__init__(options)
        self.name = sheet.name
        self._sheet, self._hidden = sheet, hidden
        corners = [corner for corner in (sheet.start, sheet.end) if corner] + hidden.uncalculated
        self._left = min((column for _, column in corners), default=0)
        self._width = max((column for _, column in corners), default=-1) + 1 - self._left
        self._height = max((row for row, _ in corners), default=-1) + 1
        self._uncalculated: dict[int, list[int]] = {}
        for row, column in hidden.uncalculated:
            self._uncalculated.setdefault(row, []).append(column - self._left)

    def place(self, number: int, column: int | None = None) -> str:
        cell = "" if column is None else f", cell {column_letters(self._left + column)}{number}"
        return f"sheet {shown(self.name)}, row {number}{cell}"

    def check(self, rows: list[Row]) -> None:
        for row in rows if self._uncalculated else ():
            if columns := self._uncalculated.get(row.number - 1):
                raise Rejected(
                    f"{self.place(row.number, columns[0])}: the formula was never calculated, so the file holds no "
                    "value for it; open and save the workbook in a spreadsheet, or have values exported"
                )

    def merged_down(self, below: int) -> int:
        """How many merged ranges under row `below` span several rows."""
        return sum(below <= top < bottom for (top, _), (bottom, _) in self._sheet.merged_cell_ranges)

    def blocks(self) -> Iterator[Block]:
        values, top, after_gap = self._values(), 0, False
        while chunk := list(islice(values, max(1, _CELLS_IN_BLOCK // max(1, self._width)) if top else 2 * HEAD_ROWS)):
            columns = [self._texts(column, index, top) for index, column in enumerate(zip(*chunk, strict=True))]
            rows = []
            for number, cells in enumerate(map(list, zip(*columns, strict=True)), top + 1):
                if filled := cells[0].strip() or "".join(cells).strip():
                    rows.append(tuple.__new__(Row, (number, cells, after_gap)))
                after_gap = not filled
            top += len(chunk)
            yield Block(rows)

    def _values(self) -> Iterator[list[Any]]:
        """Every row from the sheet's first, from the leftmost filled column."""
        rows = self._sheet.iter_rows(preserve_errors=True) if self._sheet.start else iter(())
        return self._with_uncalculated(rows) if self._uncalculated else rows

    def _with_uncalculated(self, rows: Iterator[list[Any]]) -> Iterator[list[Any]]:
        margin = [""] * (self._sheet.start[1] - self._left if self._sheet.start else 0)
        for number, row in enumerate(islice(chain(rows, repeat([])), self._height)):
            row = margin + row + [""] * (self._width - len(margin) - len(row))
            for column in self._uncalculated.get(number, ()):
                row[column] = "#N/A"  # so that it counts as filled
            yield row

    def _texts(self, values: Sequence[Any], index: int, top: int) -> Sequence[str]:
        if formats := self._hidden.padded.get(self._left + index):
            values = [
                padded(int(value), formats[row])
                if row in formats and type(value) in (int, float) and value >= 0 and value % 1 == 0
                else value
                for row, value in enumerate(values, top)
            ]
        return column_texts(values)
