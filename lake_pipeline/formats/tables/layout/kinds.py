"""What a cell looks like. This only tells headers from records; it never changes a value."""

import re
from collections.abc import Sequence

from lake_pipeline.formats.tables.grid import Row

_KIND = re.compile(
    r"""(?P<nothing> |n/?a|n\.a\.|k\.a\.|null|none|nan|nil|tbd|unknown|\\N|\#\S+|\W+)
    |(?P<date> \d{1,4}[-./]\d\d?[-./]\d{1,4}([ T]\d.*)? | \d\d?[-\ ][^\W\d]{3}[-\ ]\d{2,4} | \d\d?:\d\d(:\d\d)?)
    |(?P<number> [-+(]?[€$£]?\s?\d[\d.,'’\s]*(e[-+]?\d+)?[-)%€$£₽]?)
    |(?P<bool> true|false)""",
    re.VERBOSE | re.IGNORECASE,
)
VALUES = frozenset({"date", "number", "bool"})


def kind(cell: str) -> str:
    """One of `VALUES`, "nothing" or "text"."""
    match = _KIND.fullmatch(cell) if len(cell) < 50 else None
    return str(match.lastgroup) if match else "text"


def has_values(row: Row) -> bool:
    return not VALUES.isdisjoint(map(kind, row.filled))


def headed_columns(row: Row, below: Sequence[Row]) -> list[int]:
    """The columns in which `row` has text and the rows below have only values: the mark of a header."""
    return [index for index, cell in enumerate(row.cells) if kind(cell.strip()) == "text" and only_values(index, below)]


def only_values(index: int, rows: Sequence[Row]) -> bool:
    seen = False
    for row in rows[:10]:
        if (found := kind(row.cell(index))) == "text":
            return False
        seen = seen or found in VALUES
    return seen
