"""Finds the header under titles and export details, and refuses to guess where the rows allow two readings."""

import re
from collections.abc import Sequence
from itertools import pairwise

from lake_pipeline.formats.errors import Rejected, listed
from lake_pipeline.formats.options import ReadOptions, column_key
from lake_pipeline.formats.tables.grid import Grid, Row
from lake_pipeline.formats.tables.layout.kinds import VALUES, has_values, headed_columns, kind, only_values

_YEAR = re.compile(r"(19|20)\d\d")
_UNIT = re.compile(r"[\[(].*[\])]|(in )?(t?eur|usd|gbp|chf|rub|руб\.?|kg|кг|pcs|stk\.?|шт\.?|mm|cm|km|kwh)", re.I)


def find_header(rows: Sequence[Row], options: ReadOptions) -> int:
    """The position of the likeliest header among the first rows of a file."""
    if options.header_row is not None:
        return next((at for at, row in enumerate(rows) if row.number >= options.header_row), 0)
    header = _by_shape(rows)
    if options.columns and declared_in(rows[header], options) < len(options.columns):
        best = max(range(len(rows)), key=lambda at: declared_in(rows[at], options))
        if declared_in(rows[best], options) > declared_in(rows[header], options):
            return best
    return header


def declared_in(row: Row, options: ReadOptions) -> int:
    """How many of the declared columns the row names."""
    return len(set(map(column_key, options.columns)).intersection(map(column_key, row.cells))) if options.columns else 0


def weight(row: Row) -> int:
    """How many columns a row speaks for. A comment, or a label with its value, is no more than a title."""
    cells = row.filled
    is_label = len(cells) > 1 and cells[0].endswith(":") and not cells[1].endswith(":") and len(cells) <= 4
    is_comment = cells[0].startswith("# ") and not cells[0].startswith("# of")
    return 1 if is_label or (is_comment and len(cells) <= 2) else len(cells)


def _by_shape(rows: Sequence[Row]) -> int:
    header, widest = 0, weight(rows[0])
    if widest > 1 and all(len(row.cells) <= widest for row in rows):
        return 0
    weights = list(map(weight, rows))
    for at, row in enumerate(rows[1:], 1):
        if weights[at] > widest and _takes_over(rows, weights, header, at):
            header = at
        elif widest == 1 and at < 4 and row.after_gap and len(row.cells) == 1 and headed_columns(row, rows[at + 1 :]):
            header = at  # a title above a single column
        widest = max(widest, weights[at])
    return header


def _takes_over(rows: Sequence[Row], weights: list[int], header: int, at: int) -> bool:
    """Whether a row that is wider than all above it is the header, and not a record with more cells."""
    row, below, above = rows[at], rows[at + 1 :], max(weights[:at])
    names_only = not has_values(row)
    if not below:
        return names_only and (row.after_gap or (above == 1 and (at == 1 or weights[at] > 2)))
    heads_values = names_only and bool(headed_columns(row, below))
    if row.after_gap and heads_values:
        return True
    if 2 * sum(count > above for count in weights[at + 1 :]) < len(below):  # the rows below are not as wide
        return names_only and above == 1 and weights[at] > 2 and at < 6
    if above == 1:
        unnamed_index = at == 1 and weights[at] == len(rows[0].cells) == 2 and not rows[0].cell(0)
        return heads_values or row.after_gap or not unnamed_index
    if heads_values:
        return True
    if has_values(rows[header]) or at > header + 1:
        return names_only or (row.after_gap and _may_be_names(row))
    has_holes = bool(rows[header].cell(len(row.cells) - 1))  # it spans the table, so some columns are only unnamed
    return names_only and (weights[at] > 2 * above or (row.after_gap and not has_holes))


def _may_be_names(row: Row) -> bool:
    """Values head columns only as years, or as a rising run such as months or sizes."""
    values = [cell for cell in row.filled if kind(cell) in VALUES]
    if all(map(_YEAR.fullmatch, values)):
        return True
    if len(values) < 3 or not all(value.isdecimal() for value in values):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(values)}
    return steps in ({1}, {2})


def check_header(grid: Grid, at: int, options: ReadOptions) -> None:
    """Rejects a header that may be a record, a part of a taller header, or one of two."""
    rows = grid.head
    header, below = rows[at], rows[at + 1 :]
    if options.header_row is None and not (options.columns and declared_in(header, options)):
        _refuse_record(grid, header, below)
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
    if not has_values(header) or _may_be_names(header) or headed_columns(header, below):
        return
    kinds = [(index, found) for index, cell in enumerate(header.cells) if (found := kind(cell.strip())) in VALUES]
    if not below or any(kind(row.cell(index)) == found for row in below[:3] for index, found in kinds):
        raise Rejected(
            f"{grid.place(header.number)}: {listed(header.filled, 5)} looks like a record, not like column names; "
            f"set `header_row` to the header's number, or to 0 if the table has none"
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
    if len(words) > 1 or any(map(_UNIT.fullmatch, cells)):
        return True
    # Units stand only over values, and leave the columns that name a record empty.
    over_values = [index for index in range(len(row.cells)) if row.cell(index) and only_values(index, below)]
    is_bare = len(over_values) == len(row.filled) and not set(row.filled) <= set(options.null_values)
    return (is_bare or bool(words)) and not row.cell(_first_filled(below[0]))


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
