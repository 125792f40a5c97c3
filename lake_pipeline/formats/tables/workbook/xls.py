"""The number formats of an Excel 97 workbook, which calamine does not tell."""

import io
from typing import IO

import xlrd  # type: ignore[import-untyped]

from lake_pipeline.formats.tables.workbook.cells import Hidden, padding


class Compound:
    def __init__(self, file: IO[bytes]) -> None:
        self._book = book = xlrd.open_workbook(
            file_contents=file.read(),
            formatting_info=True,
            on_demand=True,
            ragged_rows=True,
            ignore_workbook_corruption=True,
            logfile=io.StringIO(),
        )
        styles = [book.format_map[style.format_key].format_str or "" for style in book.xf_list]
        self._paddings = {index: code for index, style in enumerate(styles) if (code := padding(style))}

    def hidden(self, sheet: str) -> Hidden:
        hidden = Hidden()
        if self._paddings:
            for row, cells in enumerate(self._book.sheet_by_name(sheet).get_rows()):
                for column, cell in enumerate(cells):
                    if code := self._paddings.get(cell.xf_index):
                        hidden.padded[column][row] = code
            self._book.unload_sheet(sheet)
        return hidden
