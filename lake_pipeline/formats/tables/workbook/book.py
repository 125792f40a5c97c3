"""Opens a workbook and picks the sheet that holds the table."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from python_calamine import CalamineWorkbook, PasswordError, SheetTypeEnum, SheetVisibleEnum

from lake_pipeline.formats.detected import Detected
from lake_pipeline.formats.errors import Rejected, TooLarge, counted, listed, shown
from lake_pipeline.formats.options import MB, ReadOptions
from lake_pipeline.formats.source import Source
from lake_pipeline.formats.tables.layout.header import declared_in, find_header, weight
from lake_pipeline.formats.tables.layout.kinds import headed_columns
from lake_pipeline.formats.tables.workbook.sheet import Sheet
from lake_pipeline.formats.tables.workbook.xls import Compound
from lake_pipeline.formats.tables.workbook.xlsx import Package

_NOTES = re.compile(
    r"\W*(notes?|read ?me|info(rmation(en)?)?|about|cover( sheet| page)?|legende?|instructions?|help|meta(data|daten)?"
    r"|remarks|comments|change ?log|hinweise?|notiz(en)?|(an|be)merkung(en)?|kommentare|anleitung|deckblatt"
    r"|erläuterung(en)?|примечани[ея]|комментарии|инструкция|описание|справка)[\W\d]*",
    re.I,
)


def open_sheet(source: Source, options: ReadOptions, detected: Detected) -> Sheet:
    content = _content(source, options)
    with _refusing_damage():
        package = Package(io.BytesIO(content), options) if content.startswith(b"PK") else None
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        details = package or Compound(io.BytesIO(content))
        sheets = []
        for name in _sheet_names(book, options):
            hidden = details.hidden(name)  # first, because it refuses a sheet too large to load
            sheets.append(Sheet(book.get_sheet_by_name(name, load_merged_cells=True), hidden, options))
    sheet = _with_table(sheets, options, detected)
    detected.sheet = sheet.name
    if sheet.head and (merged := sheet.merged_down(sheet.head[find_header(sheet.head, options)].number)):
        detected.warn(f"{counted(merged, 'cell')} merged over several rows: only the first row has the value")
    return sheet


def _content(source: Source, options: ReadOptions) -> bytes:
    content = io.BytesIO()
    for chunk in source.chunks():
        content.write(chunk)
        if content.tell() > options.max_workbook_mb * MB:
            raise TooLarge(f"the workbook is larger than {options.max_workbook_mb} MB; raise `max_workbook_mb`")
    return content.getvalue()


@contextmanager
def _refusing_damage() -> Iterator[None]:
    """The workbook is in memory, so whatever else the libraries raise is about its bytes."""
    try:
        yield
    except (Rejected, MemoryError, KeyboardInterrupt, SystemExit):
        raise
    except PasswordError:
        raise Rejected("the workbook is protected by a password; have it sent without one") from None
    except BaseException as error:  # a panic in calamine is not an Exception
        raise Rejected(f"the workbook is damaged or cut short ({str(error)[:200]}); have it sent again") from None


def _sheet_names(book: CalamineWorkbook, options: ReadOptions) -> list[str]:
    """The sheets that may hold the table."""
    sheets = [sheet for sheet in book.sheets_metadata if sheet.typ == SheetTypeEnum.WorkSheet]
    names = [sheet.name for sheet in sheets]
    if options.sheet is None:
        return [sheet.name for sheet in sheets if sheet.visible == SheetVisibleEnum.Visible]
    if options.sheet in names:
        return [options.sheet]
    if alike := [name for name in names if name.strip().casefold() == options.sheet.strip().casefold()]:
        return alike
    raise Rejected(f"there is no sheet {shown(options.sheet)}, which `sheet` names; the workbook has {listed(names)}")


def _with_table(sheets: list[Sheet], options: ReadOptions, detected: Detected) -> Sheet:
    if len(sheets) == 1 and (sheets[0].head or options.header_row):
        return sheets[0]
    if not (filled := [sheet for sheet in sheets if sheet.head]):
        raise Rejected("the workbook's visible sheets are empty; if a hidden one holds the table, name it in `sheet`")

    def has_declared_columns(sheet: Sheet) -> bool:
        return declared_in(sheet.head[find_header(sheet.head, options)], options) == len(options.columns)

    def has_table(sheet: Sheet) -> bool:
        header, *below = sheet.head[find_header(sheet.head, options) :]
        is_list = len(below) > 30 and not _is_prose(sheet)
        return weight(header) > 1 or is_list or (len(below) > 1 and bool(headed_columns(header, below)))

    tests: list[Callable[[Sheet], bool]] = [
        has_declared_columns,
        lambda sheet: not _NOTES.fullmatch(sheet.name),
        has_table,
        lambda sheet: has_table(sheet) or not _is_prose(sheet),
    ]
    tables = filled
    if len(shaped := list(filter(has_table, filled))) == 1 and has_declared_columns(shaped[0]):
        tables = shaped
    for test in tests:
        tables = list(filter(test, tables)) or tables
    if len(tables) > 1:
        raise Rejected(
            f"the sheets {listed(sheet.name for sheet in tables)} each hold a table; set `sheet` to one of them"
        )
    if others := [sheet.name for sheet in filled if sheet is not tables[0]]:
        detected.warn(f"sheets passed over: {listed(others)}")
    return tables[0]


def _is_prose(sheet: Sheet) -> bool:
    return 2 * sum(row.filled[0].count(" ") > 3 for row in sheet.head) >= len(sheet.head)
