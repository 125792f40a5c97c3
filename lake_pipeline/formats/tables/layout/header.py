"""Finds the header under titles and export details."""

import re
from collections.abc import Sequence
from itertools import pairwise

from lake_pipeline.formats.options import ReadOptions, column_key
from lake_pipeline.formats.tables.grid import Row
from lake_pipeline.formats.tables.layout.kinds import VALUES, has_values, headed_columns, kind

_YEAR = re.compile(r"(19|20)\d\d")
_MARKED = re.compile(r"(?P<share>.*%)|(?P<month>\d\d?[./]\d{4})|(?P<code>0\d+)")
_DETAIL_ROWS = 12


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
        return _under_details(rows)
    weights = list(map(weight, rows))
    for at, row in enumerate(rows[1:], 1):
        if weights[at] > widest and _takes_over(rows, weights, header, at):
            header = at
        elif widest == 1 and at < 4 and row.after_gap and len(row.cells) == 1 and headed_columns(row, rows[at + 1 :]):
            header = at  # a title above a single column
        widest = max(widest, weights[at])
    return header + _under_details(rows[header:])


def _under_details(rows: Sequence[Row]) -> int:
    """A title, or labels with their values, may be as wide as the table that starts under the next empty row."""
    at = next((at for at, row in enumerate(rows[1:_DETAIL_ROWS], 1) if row.after_gap), 0)
    if not at or (at > 1 and weight(rows[0]) != 2) or headed_columns(rows[0], rows[1:at]):
        return 0
    row, below = rows[at], rows[at + 1 :]
    is_words = weight(row) == weight(rows[0]) > 1 and not re.search(r"\d", "".join(row.cells))
    needed = 1 if at > 1 or has_values(rows[0]) else 2  # else it may be a first record with one word among figures
    is_header = is_words and row.filled != rows[0].filled and len(headed_columns(row, below)) >= needed
    return at if is_header and not below[0].after_gap else 0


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
        if at == 1 and len(rows[0].filled) == weights[at] and not (row.after_gap or has_values(rows[0])):
            return heads_values or (names_only and weights[at] == 2)  # a name may end in a colon, as labels do
        unnamed_index = at == 1 and weights[at] == len(rows[0].cells) == 2 and not rows[0].cell(0)
        return heads_values or row.after_gap or not unnamed_index
    if heads_values:
        return True
    if has_values(rows[header]) or at > header + 1:
        return names_only or _is_series(row, below) or (row.after_gap and may_be_names(row, below))
    has_holes = bool(rows[header].cell(len(row.cells) - 1))  # it spans the table, so some columns are only unnamed
    return names_only and (weights[at] > 2 * above or (row.after_gap and (weights[at] > above + 1 or not has_holes)))


def may_be_names(row: Row, below: Sequence[Row]) -> bool:
    """Values head columns only as years, as a run in even steps such as sizes, or where none below is like them."""
    values = [cell for cell in row.filled if kind(cell) in VALUES]
    if all(map(_YEAR.fullmatch, values)) or _is_series(row, below):
        return True
    if len(values) < 3 or not all(value.isdecimal() for value in values):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(values)}
    return len(steps) == 1 and min(steps) > 0


def _is_series(row: Row, below: Sequence[Row]) -> bool:
    """Whether a name is followed by days, months, rates or codes, with values of another form under them."""
    forms = {index: _form(row.cell(index)) for index in range(len(row.cells)) if kind(row.cell(index)) in VALUES}
    marked = {index: form for index, form in forms.items() if form != "number"}
    if len(marked) < 2 or kind(row.filled[0]) != "text":
        return False
    return {_form(other.cell(index)) for index in marked for other in below} - {"nothing"} == {"number"}


def _form(cell: str) -> str:
    return str(marked.lastgroup) if (marked := _MARKED.fullmatch(cell)) else kind(cell)
