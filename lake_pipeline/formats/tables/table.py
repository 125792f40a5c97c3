"""A file's table: its columns, and its records in batches."""

from collections.abc import Iterator, Sequence
from functools import partial

import pyarrow as pa
import pyarrow.compute as pc

from lake_pipeline.formats.detected import Detected
from lake_pipeline.formats.errors import Rejected, TooLarge, counted
from lake_pipeline.formats.options import ColumnType, ReadOptions
from lake_pipeline.formats.source import Source
from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.body import Batch, Body
from lake_pipeline.formats.tables.declared.column import DeclaredColumn
from lake_pipeline.formats.tables.delimited.grid import DelimitedGrid
from lake_pipeline.formats.tables.grid import Grid, Row
from lake_pipeline.formats.tables.layout.doubts import check_header
from lake_pipeline.formats.tables.layout.header import find_header
from lake_pipeline.formats.tables.layout.names import column_names, declared_positions, names_without_header

_WORKBOOK_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0")


def open_table(source: Source, options: ReadOptions, detected: Detected) -> "Table":
    """The content decides between workbook and text: exports are often named as the other."""
    if source.head.startswith(_WORKBOOK_STARTS):
        from lake_pipeline.formats.tables.workbook.book import open_sheet

        detected.format = "excel"
        return Table(open_sheet(source, options, detected), options, detected)
    detected.format = "csv"
    return Table(DelimitedGrid(source, options, detected), options, detected)


class Table:
    """The declared columns come first, in the feed's order, so that all of its files agree on them."""

    def __init__(self, grid: Grid, options: ReadOptions, detected: Detected) -> None:
        self._detected = detected
        header = _header(grid, options, detected)
        self._body = Body(grid, header, options, detected)
        # Not a method: the declared columns keep it, and that cycle would leave each file to the garbage collector.
        self._batches = partial(_batches, self._body, options.null_values)
        names = column_names(header.cells) if header.number else names_without_header(len(header.cells), options)
        self._positions = declared_positions(names, options, grid.place(header.number or grid.head[0].number))
        left_out = {*self._positions.values(), *self._unnamed_and_empty(header)}
        self._positions |= {name: position for position, name in enumerate(names) if position not in left_out}
        self.types: dict[str, ColumnType] = {name: options.columns.get(name, "string") for name in self._positions}
        self._declared = {
            name: DeclaredColumn(name, self._positions[name], options, grid, self._batches)
            for name, type in options.columns.items()
            if type != "string"
        }
        detected.columns = list(self.types)

    def texts(self) -> Iterator[list[arrays.Column]]:
        """Batches of text columns, the declared ones in their standard spelling. The empty text is null."""
        return (columns for columns, _ in self._read())

    def values(self) -> Iterator[list[pa.Array]]:
        """Batches of columns with their Arrow types."""
        for columns, batch in self._read():
            yield [
                self._declared[name].values(column, batch) if name in self._declared else arrays.with_nulls(column)
                for name, column in zip(self.types, map(arrays.texts, columns), strict=True)
            ]

    @property
    def schema(self) -> pa.Schema:
        declared = self._declared
        return pa.schema([(name, declared[name].type if name in declared else arrays.TEXT) for name in self.types])

    def _read(self) -> Iterator[tuple[list[arrays.Column], Batch]]:
        declared, rows = self._declared, 0
        for batch in self._batches():
            rows += len(batch.columns[0])
            positions = self._positions.items()
            yield (
                [declared[name].texts(batch) if name in declared else batch.columns[at] for name, at in positions],
                batch,
            )
        self._detected.rows = rows
        for option in ("decimal", "day_first"):
            settled = {column.spelling for column in declared.values() if column.option == option} - {None}
            if len(settled) == 1:
                setattr(self._detected, option, settled.pop())

    def _unnamed_and_empty(self, header: Row) -> set[int]:
        empty = {index for index, cell in enumerate(header.cells) if not cell.strip()} if header.number else set()
        for batch in self._body.batches() if empty else ():
            empty = {
                at for at in empty if not arrays.content(arrays.texts(batch.columns[at])).to_pybytes().decode().strip()
            }
            if not empty:
                break
        return empty


def _batches(body: Body, null_values: Sequence[str]) -> Iterator[Batch]:
    if not null_values:
        return body.batches()
    nulls = arrays.texts([text.strip() for text in null_values])

    def emptied(column: pa.Array) -> pa.Array:
        return pc.if_else(pc.is_in(pc.utf8_trim_whitespace(column), nulls), arrays.scalar(""), column)

    return (Batch([emptied(arrays.texts(column)) for column in batch.columns], batch.block) for batch in body.batches())


def _header(grid: Grid, options: ReadOptions, detected: Detected) -> Row:
    """The header; for a table without one, a row 0 of empty cells."""
    if options.header_row and not (grid.head and grid.head[0].number == options.header_row):
        raise Rejected(f"`header_row` names {grid.place(options.header_row)}, which is empty or past the end")
    if not grid.head:
        raise Rejected("the file is empty: it has no header and no records")
    if options.header_row == 0:
        header = Row(0, [""] * max(len(row.cells) for row in grid.head))
    else:
        at = find_header(grid.head, options)
        header = grid.head[at]
        grid.check([header])
        check_header(grid, at, options)
        if at:
            detected.warn(f"{grid.place(header.number)} is the header; left out {counted(at, 'filled row')} above it")
    if len(header.cells) > options.max_columns:
        raise TooLarge(
            f"the table has {len(header.cells)} columns, more than {options.max_columns}; raise `max_columns`"
        )
    detected.header_row = header.number
    return header
