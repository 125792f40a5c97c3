"""openpyxl makes an empty workbook, and the rows are put into it as XML: its own cells take several times as long."""

import io
import re
from collections.abc import Iterator
from functools import cache
from html import escape
from itertools import chain
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile

from openpyxl import Workbook
from openpyxl.utils import get_column_letter

from lake_pipeline.formats.export.records import Batch, Unfit, as_text
from lake_pipeline.formats.export.survey import Layout

_SHEET = "xl/worksheets/sheet1.xml"
_MAX_ROWS = 1_048_576
_MAX_TEXT = 32_767
_EXACT_BELOW = 10**15  # Excel keeps 15 digits
# Characters that XML cannot carry, and text that looks like the start of their escape.
_NEEDS_ESCAPE = re.compile("[\x00-\x08\x0b-\x1f\ufffe\uffff]|_(?=x[0-9A-Fa-f]{4})")


def write(target: Path, layout: Layout, batches: Iterator[Batch]) -> None:
    names = list(layout)
    parts = dict(_empty_workbook())
    before, after = re.split(r"<sheetData\s*/>|<sheetData></sheetData>", parts.pop(_SHEET))
    rows = chain([dict(zip(names, names, strict=True))], chain.from_iterable(batch.rows for batch in batches))
    # Through a file, so that the archive knows the sheet's size and is ZIP64 only where it has to be.
    with NamedTemporaryFile("w", encoding="utf-8", newline="", dir=target.parent) as sheet:
        sheet.writelines(chain([before, "<sheetData>"], _rows(names, rows), ["</sheetData>", after]))
        sheet.flush()
        with ZipFile(target, "w", ZIP_DEFLATED, compresslevel=3) as package:
            for name, content in parts.items():
                package.writestr(name, content)
            package.write(sheet.name, _SHEET)


@cache
def _empty_workbook() -> dict[str, str]:
    workbook = Workbook(write_only=True)
    workbook.create_sheet("view").freeze_panes = "A2"
    workbook.save(file := io.BytesIO())
    with ZipFile(file) as package:
        return {name: package.read(name).decode() for name in package.namelist()}


def _rows(names: list[str], rows: Iterator[dict[str, Any]]) -> Iterator[str]:
    letters = {name: get_column_letter(position) for position, name in enumerate(names, 1)}
    for number, row in enumerate(rows, 1):
        if number > _MAX_ROWS:
            raise Unfit(f"a sheet holds {_MAX_ROWS - 1:,} records; use another format, or route_by")
        cells = [
            f'<c r="{letter}{number}"{_cell(value, number - 1)}</c>'
            for name, letter in letters.items()
            if (value := row.get(name)) is not None
        ]
        yield f'<row r="{number}">{"".join(cells)}</row>'


def _cell(value: Any, record: int) -> str:
    """The end of a cell's tag, and its content. Text is never a formula or an error value."""
    if type(value) is float or (type(value) is int and abs(value) < _EXACT_BELOW):
        return f"><v>{value}</v>"
    if type(value) is bool:
        return f' t="b"><v>{value:d}</v>'
    text = _NEEDS_ESCAPE.sub(_as_code, as_text(value) or "")
    if len(text) > _MAX_TEXT:
        raise Unfit(f"output record {record} has a value of over {_MAX_TEXT:,} characters, too long for a cell")
    return f' t="inlineStr"><is><t xml:space="preserve">{escape(text, quote=False)}</t></is>'


def _as_code(found: re.Match[str]) -> str:
    return f"_x{ord(found[0]):04X}_"
