import re
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from openpyxl import Workbook
from openpyxl.cell import WriteOnlyCell

from lake_pipeline.formats.export.records import Records, Unfit, as_text

_MAX_ROWS = 1_048_576
_MAX_TEXT = 32_767
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
# Characters that XML cannot carry, and text that already looks like their escape.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4}_)")


def write(records: Records, target: Path) -> None:
    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("view")
    sheet.freeze_panes = "A2"
    try:
        for number, row in enumerate(_rows(records)):
            if number == _MAX_ROWS:
                raise Unfit(f"a sheet holds {_MAX_ROWS - 1:,} records; use another format, or route_by")
            sheet.append([_cell(sheet, value, number) for value in row])
    finally:
        workbook.save(target)  # which also removes openpyxl's temporary file


def _rows(records: Records) -> Iterator[Sequence[object]]:
    yield records.columns
    for batch in records.batches():
        yield from zip(*batch.padded(), strict=True)


def _cell(sheet: Any, value: object, number: int) -> object:
    if value is None or isinstance(value, float) or (isinstance(value, int) and abs(value) < _EXACT_BELOW):
        return value
    text = _NEEDS_ESCAPE.sub(lambda found: f"_x{ord(found[0]):04X}_", as_text(value) or "")
    if len(text) > _MAX_TEXT:
        raise Unfit(f"output record {number} has a value of over {_MAX_TEXT:,} characters, too long for a cell")
    cell = WriteOnlyCell(sheet, text)
    cell.data_type = "s"  # never a formula or an error value
    return cell
