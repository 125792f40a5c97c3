"""One sheet as rows of text."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import chain, islice, pairwise, repeat
from typing import Any

import pyarrow as pa
from python_calamine import CalamineSheet

from lake_pipeline.formats.errors import Rejected, shown
from lake_pipeline.formats.options import ReadOptions
from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.grid import HEAD_ROWS, Block, Grid, Row
from lake_pipeline.formats.tables.workbook.cells import Hidden, column_texts, padded
from lake_pipeline.formats.tables.workbook.xlsx import column_letters

_CELLS_IN_BLOCK = 20_000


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
        values, top, last = self._values(), 0, 0
        step = max(1, _CELLS_IN_BLOCK // max(1, self._width))
        # The first and last blocks are short, because they are read row by row.
        tail = max(0, self._height - HEAD_ROWS)
        for end in sorted({min(2 * HEAD_ROWS, self._height), *range(step, tail, step), tail, self._height} - {0}):
            chunk = list(islice(values, end - top))
            filled = [(number, row) for number, row in enumerate(chunk, top + 1) if not _is_blank(row)]
            if filled:
                numbers, stored = zip(*filled, strict=True)
                columns = [self._texts(cells, index, numbers) for index, cells in enumerate(zip(*stored, strict=True))]
                yield _Cells(numbers, stored, columns, last, by_column=not self._uncalculated)
                last = numbers[-1]
            top = end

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

    def _texts(self, values: Sequence[Any], index: int, numbers: Sequence[int]) -> Sequence[str]:
        texts = column_texts(values)
        if not (formats := self._hidden.padded.get(self._left + index)):
            return texts
        return [
            padded(text, formats[number - 1]) if number - 1 in formats and type(value) is not str else text
            for number, value, text in zip(numbers, values, texts, strict=True)
        ]


def _is_blank(row: list[Any]) -> bool:
    if type(row[0]) is not str or row[0].strip():
        return False
    return row.count("") == len(row) or all(type(value) is str and not value.strip() for value in row)


@dataclass
class _Cells(Block):
    """The filled rows of a part of the sheet."""

    numbers: Sequence[int]
    values: Sequence[list[Any]]
    texts: list[Sequence[str]]  # by column
    number_above: int
    by_column: bool

    @cached_property
    def rows(self) -> list[Row]:  # type: ignore[override]
        gaps = (number - above > 1 for above, number in pairwise([self.number_above, *self.numbers]))
        return list(map(Row, self.numbers, map(list, zip(*self.texts, strict=True)), gaps, self.values))

    def columns(self, width: int) -> list[pa.Array] | None:
        return list(map(arrays.texts, self.texts)) if self.by_column and len(self.numbers) > HEAD_ROWS else None

    def stored(self) -> Iterable[Sequence[object]]:
        return self.values
