"""Workbooks as people edit them and as programs write them."""

import gzip
import io
import re
import zipfile
from datetime import date, datetime, time, timedelta
from pathlib import Path

import openpyxl
import pytest

TABLE = [["sku", "qty"], ["A1", 4], ["A2", 9]]
RECORDS = [{"sku": "A1", "qty": "4"}, {"sku": "A2", "qty": "9"}]
SHEET = "xl/worksheets/sheet1.xml"
NAME = "input.xlsx"


def workbook(rows=None, edit=None, **sheets):
    """A cell is a value, or a value and its number format."""
    book = openpyxl.Workbook()
    book.remove(book.active)
    for name, table in (sheets or {"Data": rows}).items():
        sheet = book.create_sheet(name)
        for number, row in enumerate(table, 1):
            for column, cell in enumerate(row, 1):
                value, number_format = cell if isinstance(cell, tuple) else (cell, None)
                written = sheet.cell(number, column, value)
                written.number_format = number_format or written.number_format
    if edit:
        edit(book.worksheets[0])
    book.save(content := io.BytesIO())
    return content.getvalue()


def rewritten(content, change, part=SHEET):
    with zipfile.ZipFile(io.BytesIO(content)) as old, zipfile.ZipFile(result := io.BytesIO(), "w", 8) as new:
        for name in old.namelist():
            new.writestr(name, change(old.read(name).decode()) if name == part else old.read(name))
    return result.getvalue()


def prefixed(xml):
    return re.sub(r"<(/?)(?=\w)", r"<\1x:", xml).replace("xmlns=", "xmlns:x=")


def without_references(xml):
    return re.sub(r' r="\w+"', "", xml)


NOTES = [["Filled in by the depot."], ["Ask before changing it."]]


@pytest.mark.parametrize("columns", [{}, {"sku": "string"}])
@pytest.mark.parametrize(
    "content",
    [
        lambda: workbook([[], *([None, *row] for row in TABLE)]),
        lambda: workbook([["Stock"], [], [], *([None, None, *row] for row in TABLE)]),
        lambda: workbook([["Stock"], ["As of:", date(2026, 3, 1)], [], *TABLE]),
        lambda: workbook([["Stock"], ["=TODAY()"], *TABLE]),
        lambda: workbook([TABLE[0], [], TABLE[1], [" ", None], TABLE[2], [(None, "00000")]]),
        lambda: workbook(Before=NOTES, Data=TABLE, Empty=[]),
        lambda: workbook(Data=TABLE, Bemerkungen=[["Stand", "März"], ["Autor", "Lager"]]),
        lambda: workbook(Data=TABLE, Sheet2=[["Please do not change this line."]] * 40),
        lambda: workbook([["Supplier", "Depot"], ["Month", "March"], [], *TABLE]),
        lambda: workbook(Data=TABLE, Export=[["By:", "shop"], ["Rows:", 2]]),
        lambda: workbook(Notes=[["column", "meaning"], ["sku", "article"]], Data=TABLE),
        lambda: workbook(TABLE, edit=lambda sheet: setattr(sheet["XFD1048576"], "number_format", "0.0")),
        lambda: gzip.compress(workbook(TABLE)),
        lambda: rewritten(workbook(TABLE), prefixed),
        lambda: rewritten(workbook(TABLE), without_references),
    ],
)
def test_the_same_table_saved_another_way(read, content, columns):
    assert read(content(), NAME, columns=columns) == RECORDS


def test_a_workbook_named_as_text(read):
    assert read(workbook(TABLE), "input.csv") == RECORDS


@pytest.mark.parametrize("dialect", [str, prefixed, without_references])
def test_values_read_as_a_person_would_type_them(read, dialect):
    cells = {
        "0.3": 0.1 + 0.2,
        "0.00000012": 1.2e-7,
        "100000000000000000000": 1e20,
        "1234.5": (1234.5, "#,##0.00"),
        "0.15": (0.15, "0%"),
        "7": (7, "0"),
        "01067": (1067, "00000"),
        "123456": (123456, "00000"),
        "00501-0012": (5010012, "00000\\-0000"),
        "D-01067": (1067, '"D-"00000'),
        "1.5": (1.5, "000"),
        "08:30:00": time(8, 30),
        "36:15:00": timedelta(hours=36, minutes=15),
        "2026-03-01T08:30:00": datetime(2026, 3, 1, 8, 30),
        "2026-03-02": datetime(2026, 3, 2),
        "#REF!": "#REF!",
        " a\rb ": " a_x000D_b ",
        "false": False,
    }
    content = rewritten(workbook([["id", "x"], *(["k", cell] for cell in cells.values())]), dialect)
    assert [record["x"] for record in read(content, NAME)] == list(cells)


def test_stored_numbers_need_no_decimal_mark(read, rejection):
    content = workbook([["x"], [1.125], [2000]])
    assert read(content, NAME, columns={"x": "decimal"}, decimal=",") == [{"x": "1.125"}, {"x": "2000"}]
    message = rejection(workbook([[], [None, "x"], [None, 1.5], [None, "1.125"]]), NAME, columns={"x": "decimal"})
    assert "cell B4" in message and "ambiguous" in message


@pytest.mark.parametrize("dialect", [str, prefixed, without_references])
@pytest.mark.parametrize("value", ["", "<v/>", "<v></v>", "<v>0</v>"])
def test_a_formula_without_a_result(rejection, dialect, value):
    content = rewritten(
        workbook([*TABLE, ["A3", "=B2+B3"]]), lambda xml: dialect(re.sub(r"<v ?/>|<v></v>", value, xml))
    )
    assert re.search("cell B4.*never calculated", rejection(content, NAME))


def test_formulas_with_results(read):
    def calculated(xml):
        xml = re.sub(r'<c r="B2".*?</c>', '<c r="B2" t="str"><f>""</f><v></v></c>', xml)
        xml = re.sub(r'<c r="B3".*?</c>', '<c r="B3"><f t="shared" si="0"/><v>0</v></c>', xml)
        return re.sub(r'<c r="B4".*?</c>', '<c r="B4"><f>1+1</f><v>2</v></c>', xml)

    records = read(rewritten(workbook([*TABLE, ["A3", 1]]), calculated), NAME)
    assert [record["qty"] for record in records] == [None, "0", "2"]


def test_a_total_row(read, rejection):
    content = workbook([*TABLE, ["Total", "=SUM(B2:B3)"]])
    assert "skip_footer: 1" in rejection(content, NAME)
    assert read(content, NAME, skip_footer=1) == RECORDS


def test_two_tables(read, rejection):
    content = workbook(North=TABLE, South=[["site", "staff"], ["Bonn", 2]])
    assert "'North', 'South'" in rejection(content, NAME)
    assert read(content, NAME, sheet="north ") == RECORDS
    assert read(content, NAME, columns={"staff": "int"}) == [{"staff": 2, "site": "Bonn"}]


def test_merged_cells_are_reported(convert):
    content = workbook([["site", "qty"], ["Bonn", 1], [None, 2]], edit=lambda sheet: sheet.merge_cells("A2:A3"))
    assert convert(content, NAME)[0].warnings == ["1 cell merged over several rows: only the first row has the value"]


def test_a_long_sheet(read, rejection):
    rows = [["id", "text", "x", "y"]]
    for n in range(8_000):
        rows += [[(n, "00000"), f"row {n}", n + 0.125, "1.250" if n % 2 else "0,5"], *[[" "]] * (n % 1000 == 0)]
    content = workbook(rows)
    assert read(content, NAME, columns={"x": "decimal", "y": "decimal"}) == [
        {"id": f"{n:05}", "text": f"row {n}", "x": f"{n}.125", "y": "1250" if n % 2 else "0.5"} for n in range(8_000)
    ]
    rows[3000][2] = "many"
    assert "cell C3001" in rejection(workbook(rows), NAME, columns={"x": "decimal"})


def test_a_column_without_text_is_spelled_as_one_with_text(read):
    values = [0.1 + 0.2, 1e-7, 1e20, 1e15, 100.0, 10.05, -0.0, 2**53 - 1.0, 123456789.123456789, None, True]
    values += [time(8, 0, 10), date(2026, 3, 1), datetime(2026, 3, 1, 8, 30, 0, 120_000)]
    records = read(workbook([["a", "b"], *([value, value] for value in values), [1, "text"]]), NAME)[:-1]
    assert [record["a"] for record in records] == [record["b"] for record in records]
    assert len(records) == len(values) - 1


def test_an_excel_97_workbook_keeps_padding_and_errors(read):
    content = (Path(__file__).parent / "files" / "padded.xls").read_bytes()
    assert read(content, "input.xls") == [{"zip": "01067", "net": "2.5"}, {"zip": "50667", "net": "#N/A"}]


def test_damaged_workbooks(rejection):
    content = workbook(TABLE)
    assert "cut short" in rejection(content[:-200], NAME)
    assert "damaged" in rejection(rewritten(content, lambda xml: xml[: xml.index('<row r="3"')]), NAME)
    assert "damaged" in rejection((Path(__file__).parent / "files" / "padded.xls").read_bytes()[:2000], "input.xls")
    assert "empty" in rejection(workbook([]), NAME)
    with zipfile.ZipFile(archive := io.BytesIO(), "w") as file:
        file.writestr("a.csv", "a\n1\n")
    assert "zip archive" in rejection(archive.getvalue(), NAME)


def test_limits(rejection):
    stray = workbook(TABLE, edit=lambda sheet: sheet.cell(1_048_576, 16_384, "x"))
    assert "max_cells" in rejection(stray, NAME)
    large = rewritten(workbook(TABLE), lambda xml: xml.replace("</row>", " " * 3_000_000 + "</row>", 1))
    assert "max_workbook_mb" in rejection(large, NAME, max_workbook_mb=1)
    assert "max_record_mb" in rejection(large, NAME, max_record_mb=1)
    assert "max_workbook_mb" in rejection(workbook([["x" * 30_000]] * 100), NAME, max_workbook_mb=1)
