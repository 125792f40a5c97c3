"""Totals and notes under a table, which must not pass for records."""

import re
from collections.abc import Sequence
from functools import reduce
from itertools import accumulate

import pyarrow as pa
import pyarrow.compute as pc

from lake_pipeline.formats.errors import Rejected, shown
from lake_pipeline.formats.tables import arrays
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
_COMPANY = re.compile(r"\b(GmbH|AG|KG|SE|Ltd|Inc|LLC|plc|S\.?A|B\.?V)\.?$")
_SUBTOTAL = re.compile(rf"(?i)^[ *]*(({_SURE})([ :].*)?|totals?[ :]*)$")  # RE2 reads it too
_LEADING_COLUMNS = 3


def check_footer(grid: Grid, rows: Sequence[Row], is_all: bool) -> None:
    """Rejects a total or a note under the last record. `rows` end the table, and with `is_all` start it too."""
    if not rows or _is_plainly_record(rows[-1], len(rows[0].cells)):
        return
    sizes = [len(row.filled) for row in rows[-FOOTER_ROWS - 3 :]]
    for at in range(max(0, len(sizes) - FOOTER_ROWS), len(sizes)):
        usual, count = min(sizes[max(0, at - 3) : at], default=0), len(sizes) - at
        if max(sizes[at + 1 :], default=0) >= max(usual, 2):
            continue  # records follow
        row, above, is_sparse = rows[-count], rows[:-count], sizes[at] < usual
        if label := _total_label(row, above, is_sparse, is_all):
            raise _footer(grid, row, f"the row labelled {shown(label)} looks like a total", count)
        if is_sparse and _is_note(row, above):
            raise _footer(grid, row, f"{shown(row.filled[0])} looks like a note under the table", count)
        if is_sparse and is_all and _is_bare_total(row, above):
            raise _footer(grid, row, f"{shown(row.filled[-1])} looks like the total of its column", count)


def first_subtotal(columns: Sequence[arrays.Column]) -> int | None:
    """The position of a record that starts with a total's label and leaves cells beside it empty."""
    lead = columns[:_LEADING_COLUMNS]
    if not isinstance(lead[0], pa.Array):
        rows = enumerate(zip(*lead, strict=True)) if any("" in column for column in lead) else ()
        return next((at for at, cells in rows if "" in cells and any(map(_SUBTOTAL.match, cells))), None)
    has_gap = reduce(pc.or_, map(arrays.is_empty, lead))
    for column in lead if has_gap.true_count else ():
        if (found := pc.match_substring_regex(pc.filter(column, has_gap), _SUBTOTAL.pattern)).true_count:
            return int(pc.indices_nonzero(has_gap)[arrays.first(found)].as_py())
    return None


def _is_plainly_record(row: Row, width: int) -> bool:
    """Whether it starts with an id or a date and is mostly filled."""
    is_filled = 2 * len(row.filled) > width and not row.after_gap
    return is_filled and kind(row.cell(0)) in VALUES and not any(map(_LABEL.fullmatch, row.cells[1:_LEADING_COLUMNS]))


def _total_label(row: Row, above: Sequence[Row], is_sparse: bool, is_all: bool) -> str | None:
    index = next((index for index in range(len(row.cells)) if kind(row.cell(index)) == "text"), 0)
    cell = row.cell(index)
    if len(cell) > 200 or not (_PHRASE.fullmatch(cell) or _MAYBE.fullmatch(cell)):
        return None
    is_first = cell == row.filled[0]  # after an id or a date, it is mostly a record's text
    if _is_under_values(index, above) or (_LABEL.fullmatch(cell) and (is_first or is_sparse)):
        return cell
    if not is_first or _COMPANY.search(cell):
        return None
    sums = _sums(row, above)
    adds_up = any(number in totals[len(totals) > 1 :] for number, totals in sums)
    cannot_tell = not (is_all and sums)
    return cell if _PHRASE.fullmatch(cell) or cell.endswith(":") or adds_up or (is_sparse and cannot_tell) else None


def _is_note(row: Row, above: Sequence[Row]) -> bool:
    text, *more = row.filled
    if not more and re.fullmatch(r"(\W)\1\1+", text):
        return True
    is_remark = text.endswith(":") or (" " in text and not more) or (bool(row.cell(0)) and _is_under_values(0, above))
    return row.after_gap and is_remark and kind(text) == "text"


def _is_bare_total(row: Row, above: Sequence[Row]) -> bool:
    if len(above) < 2 or row.cell(0) or not above[-1].cell(0) or len(sums := _sums(row, above)) < len(row.filled):
        return False
    return all(number == totals[-1] != 0 for number, totals in sums)


def _is_under_values(index: int, above: Sequence[Row]) -> bool:
    return bool(above) and all(kind(other.cell(index)) in VALUES for other in above[-3:])


def _sums(row: Row, above: Sequence[Row]) -> list[tuple[int, list[int]]]:
    """Each number in the row, with the running totals of its column from there upwards."""
    return [
        (_hundredths(row.cell(index)), list(accumulate(_hundredths(other.cell(index)) for other in reversed(above))))
        for index in range(len(row.cells))
        if kind(row.cell(index)) == "number"
    ]


def _hundredths(cell: str) -> int:
    """A number in any spelling, closely enough to check a sum; 0 for anything else."""
    if kind(cell) != "number":
        return 0
    whole, *fraction = re.split(r"[.,](?=\d\d?\D*$)", cell)
    digits = re.sub(r"\D", "", whole) + re.sub(r"\D", "", "".join(fraction)).ljust(2, "0")
    return -int(digits) if "-" in cell or "(" in cell else int(digits)


def _footer(grid: Grid, row: Row, cause: str, count: int) -> Rejected:
    advice = f"set `skip_footer: {count}` to leave it out, or `skip_footer: 0` if it is a record"
    return Rejected(f"{grid.place(row.number)}: {cause}; {advice}")
