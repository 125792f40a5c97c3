"""Finds the header under titles and export details."""

import re
from collections.abc import Sequence
from itertools import pairwise

from lake_pipeline.formats.options import ReadOptions, column_key
from lake_pipeline.formats.tables.grid import Row
from lake_pipeline.formats.tables.layout.kinds import VALUES, has_values, headed_columns, kind

_YEAR = re.compile(r"(19|20)\d\d")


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
        return names_only or (row.after_gap and may_be_names(row))
    has_holes = bool(rows[header].cell(len(row.cells) - 1))  # it spans the table, so some columns are only unnamed
    return names_only and (weights[at] > 2 * above or (row.after_gap and not has_holes))


def may_be_names(row: Row) -> bool:
    """Values head columns only as years, or as a rising run such as months or sizes."""
    values = [cell for cell in row.filled if kind(cell) in VALUES]
    if all(map(_YEAR.fullmatch, values)):
        return True
    if len(values) < 3 or not all(value.isdecimal() for value in values):
        return False
    steps = {int(later) - int(earlier) for earlier, later in pairwise(values)}
    return steps in ({1}, {2})
