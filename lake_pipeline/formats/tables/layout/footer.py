"""Totals and notes under a table, which must not pass for records."""

import re
from collections.abc import Sequence

from lake_pipeline.formats.errors import Rejected, shown
from lake_pipeline.formats.tables.grid import Grid, Row
from lake_pipeline.formats.tables.layout.kinds import VALUES, kind

FOOTER_ROWS = 8

_SURE = (
    r"(grand|sub)[- ]?totals?|(gesamt|end|zwischen)?summen?|gesamt(betrag|ergebnis)?|insgesamt"
    r"|итого?|общий итог|всего|разом|razem|ogółem|celkem|spolu|összesen|totaal|total g[ée]n[ée]ral"
)
_ALSO_NAMES = r"totals?|totale|sum|summa|suma|somme|ergebnis"  # Total Energies is a supplier
_LABEL = re.compile(rf"\W*({_SURE}|{_ALSO_NAMES})\W*", re.I)
_PHRASE = re.compile(rf"\W*(({_SURE})\b.*|({_ALSO_NAMES})\s*([:(\d]|(for|of|all|amount|rows|records)\b).*)", re.I)
_MAYBE = re.compile(rf"\W*({_ALSO_NAMES})\b.*|.*\b(totals?|gesamt|summe|итого?)\W*", re.I)


def check_footer(grid: Grid, rows: Sequence[Row]) -> None:
    """Rejects a last row that is a total or a note; `rows` end the table."""
    rows = rows[-FOOTER_ROWS:]
    notes = 0
    while notes < len(rows) and len(rows[-1 - notes].filled) == 1:
        notes += 1
    for at in range(max(0, len(rows) - notes - 1), len(rows)):
        row, count = rows[at], len(rows) - at
        if label := _total_label(row, rows[:at]):
            raise _footer(grid, row, f"the row labelled {shown(label)} looks like a total", count)
    if 0 < notes < len(rows):
        row = rows[-notes]
        text = row.filled[0]
        if (row.after_gap and " " in text and kind(text) == "text") or re.fullmatch(r"(\W)\1\1+", text):
            raise _footer(grid, row, f"{shown(text)} looks like a note under the table", notes)


def _total_label(row: Row, above: Sequence[Row]) -> str | None:
    cells = row.filled
    sparse = bool(above) and len(cells) < min(len(other.filled) for other in above[-3:])
    for index, cell in enumerate(map(str.strip, row.cells)):
        if kind(cell) != "text" or len(cell) > 200:
            continue
        under_values = bool(above) and all(kind(other.cell(index)) in VALUES for other in above[-3:])
        stands_out = sparse or under_values
        if cell != cells[0] and not stands_out:
            return None  # after an id or a date, in a full row, it is a record's text
        if _LABEL.fullmatch(cell) or _PHRASE.fullmatch(cell) or (stands_out and _MAYBE.fullmatch(cell)):
            return cell
        return None
    return None


def _footer(grid: Grid, row: Row, cause: str, count: int) -> Rejected:
    advice = f"set `skip_footer: {count}` to leave it out, or `skip_footer: 0` if it is a record"
    return Rejected(f"{grid.place(row.number)}: {cause}; {advice}")
