"""Refuses to guess where the rows around a header allow two readings."""

import re
from collections.abc import Sequence

from lake_pipeline.formats.errors import Rejected, listed, shown
from lake_pipeline.formats.options import ReadOptions
from lake_pipeline.formats.tables.grid import Grid, Row
from lake_pipeline.formats.tables.layout.header import declared_in, may_be_names, weight
from lake_pipeline.formats.tables.layout.kinds import VALUES, has_values, headed_columns, kind, only_values

_UNIT = re.compile(r"[\[(].*[\])]|(in )?(t?eur|usd|gbp|chf|rub|руб\.?|kg|кг|pcs|stk\.?|шт\.?|mm|cm|km|kwh)", re.I)


def check_header(grid: Grid, at: int, options: ReadOptions) -> None:
    """Rejects a header that may be a record, a part of a taller header, or one of two."""
    rows = grid.head
    header, below = rows[at], rows[at + 1 :]
    if options.header_row is None and not (options.columns and declared_in(header, options)):
        _refuse_record(grid, header, below)
        _refuse_title(grid, header, below)
        _refuse_table_above(grid, rows[:at], header, below)
    if options.skip_rows is None and len(below) > 1 and _is_second_header(below[0], below[1:], options):
        raise Rejected(
            f"{grid.place(below[0].number)}: {listed(below[0].filled, 5)} looks like units or more of the header; "
            f"set `skip_rows: 1` to pass over it, `header_row: {below[0].number}` if it is the header, "
            "or `skip_rows: 0` if it is a record"
        )
    if options.skip_footer is None:
        _refuse_table_below(grid, header, below, options)


def _refuse_record(grid: Grid, header: Row, below: Sequence[Row]) -> None:
    if not has_values(header) or may_be_names(header, below) or headed_columns(header, below):
        return
    kinds = [(index, found) for index, cell in enumerate(header.cells) if (found := kind(cell.strip())) in VALUES]
    if not below or any(kind(row.cell(index)) == found for row in below[:3] for index, found in kinds):
        raise Rejected(
            f"{grid.place(header.number)}: {listed(header.filled, 5)} looks like a record, not like column names; "
            f"set `header_row` to the header's number, or to 0 if the table has none"
        )


def _refuse_title(grid: Grid, header: Row, below: Sequence[Row]) -> None:
    """Over a single column, or a table of text, there are only hints at which line is the header."""
    if header is not grid.head[0] or len(below) < 2 or below[1].after_gap:
        return
    first = below[0]
    if len(header.cells) == 1:
        may_be_title = first.after_gap or (" " in header.cell(0) and headed_columns(first, below[1:]))
    else:
        is_wider = bool(header.cell(0)) and weight(first) > weight(header)
        may_be_title = first.after_gap and (is_wider or headed_columns(first, below[1:]))
    if may_be_title and first.filled != header.filled and kind(first.filled[0]) == "text" and not has_values(first):
        raise Rejected(
            f"{grid.place(header.number)}: {shown(header.cell(0))} may be the header or a title above it; "
            f"set `header_row` to {header.number} or {below[0].number}"
        )


def _refuse_table_above(grid: Grid, above: Sequence[Row], header: Row, below: Sequence[Row]) -> None:
    if not above:
        return
    last = above[-1]
    unnamed = [index for index in range(len(last.cells)) if last.cell(index) and not header.cell(index)]
    if weight(last) > 1 and not header.after_gap and any(row.cell(index) for index in unnamed for row in below):
        raise Rejected(
            f"{grid.place(header.number)}: the column names are spread over this row and the one above; "
            "set `header_row` to the one to use, and `skip_rows: 1` if that is the upper"
        )
    for at, row in enumerate(above[:-2]):
        records = [other for other in above[at + 1 :] if weight(other) > 1]
        long_enough = len(records) >= (2 if weight(row) > 2 else 12)  # two columns are mostly labels and values
        if weight(row) > 1 and long_enough and not has_values(row) and headed_columns(row, records):
            raise _two_tables(grid, row, header)


def _is_second_header(row: Row, below: Sequence[Row], options: ReadOptions) -> bool:
    if all(len(cell) > 1 and not cell.strip("-=") for cell in row.filled):
        return True
    if has_values(row):
        return False
    cells = [row.cell(index) for index in headed_columns(row, below) if row.cell(index) not in options.null_values]
    words = {cell for cell in cells if not re.search(r"\d", cell)}
    if (len(words) > 1 and len(below) > 1) or any(map(_UNIT.fullmatch, cells)):
        return True
    # Units stand only over values, and leave the columns that name a record empty.
    over_values = [index for index in range(len(row.cells)) if row.cell(index) and only_values(index, below)]
    is_bare = len(over_values) == len(row.filled) and not set(row.filled) <= set(options.null_values)
    has_no_name = not row.cell(first := _first_filled(below[0])) or row.cell(first) == "-"
    return (is_bare or bool(words)) and has_no_name


def _first_filled(row: Row) -> int:
    return next(index for index, cell in enumerate(row.cells) if cell.strip())


def _refuse_table_below(grid: Grid, header: Row, rows: Sequence[Row], options: ReadOptions) -> None:
    for at, row in enumerate(rows[1:-1], 1):
        titled = rows[at - 1].after_gap and weight(rows[at - 1]) == 1
        if not (row.after_gap or titled) or rows[at + 1].after_gap or weight(row) < 2 or row.filled == header.filled:
            continue
        if any(kind(cell) != "text" or cell in options.null_values or re.search(r"\d", cell) for cell in row.filled):
            continue
        headed = headed_columns(row, rows[at + 1 :])
        # One word in a column of values may be a remark in a record.
        is_remark = len(headed) == 1 and weight(row) == weight(header) and headed == headed_columns(header, rows[:at])
        if headed and not is_remark:
            raise _two_tables(grid, header, row)


def _two_tables(grid: Grid, upper: Row, lower: Row) -> Rejected:
    return Rejected(
        f"{grid.place(lower.number)}: {listed(lower.filled, 5)} looks like the header of a second table, under "
        f"{listed(upper.filled, 5)}; set `header_row: {lower.number}` to read it, or `header_row: {upper.number}` "
        "and `skip_footer` to the number of filled rows after the first table"
    )
