"""Finding the delimiter, the header and the end of a text table."""

import pytest

TABLE = "sku;name;qty\nA1;bolt;4\nA2;nut;9\n"
RECORDS = [{"sku": "A1", "name": "bolt", "qty": "4"}, {"sku": "A2", "name": "nut", "qty": "9"}]


def as_rows(records):
    return [list(records[0]), *(list(record.values()) for record in records)]


@pytest.mark.parametrize("columns", [{}, {"sku": "string"}])
@pytest.mark.parametrize("delimiter", [";", ",", "\t", "|"])
@pytest.mark.parametrize(
    "text",
    [
        "Stock\n" + TABLE,
        "Stock, March 2026\nNorth, South\n" + TABLE,
        "Stock;;\n;;\n" + TABLE,
        ";Stock;\n" + TABLE,
        "Stock;2026-03-01\n" + TABLE,
        "Account;4711\nPeriod;March\nCurrency;EUR\n\n" + TABLE,
        "Account;4711\nPeriod;March\nCurrency;EUR\n" + TABLE,
        "Owner;Depot\nPeriod;March\n" + TABLE,
        "Report;Stock;2026\n\n" + TABLE,
        "From:;01.03.2026;To:;31.03.2026\n" + TABLE,
        "Balance:;5;EUR\n\n" + TABLE,
        "Account;Balance\n4711;5.00\n\n" + TABLE,
        "# exported by the shop\n# version 2\n" + TABLE,
        "\n\n  \n" + TABLE,
        "Key:;value\n" * 40 + TABLE,
        "sep=;\nStock\n" + TABLE,
        TABLE + "\n;;\n ; ; \n   ",
        TABLE + "\x1a",
        TABLE.rstrip(),
        TABLE.replace("\n", "\r\r\n"),
        TABLE.replace("\n", ";;\n"),
        TABLE.replace("qty", "qty;"),
        ";" + TABLE.replace("\nA", "\n;A"),
        TABLE.replace("A2", "sku;name;qty\nA2"),
        TABLE.replace("A2", "\n\ufeffsku;name;qty\nA2"),
        '"sku"; "name"; "qty"\n"A1"; "bolt"; 4\n"A2"; "nut"; 9\n',
    ],
)
def test_the_same_table_saved_another_way(read, text, delimiter, columns):
    assert read(text.replace(";", delimiter), columns=columns) == RECORDS


@pytest.mark.parametrize(
    ("text", "rows"),
    [
        ("id,tags\n1,a|b\n2,c|d\n", [["id", "tags"], ["1", "a|b"], ["2", "c|d"]]),
        ("id,tags\nx,a;b\ny,c;d\n", [["id", "tags"], ["x", "a;b"], ["y", "c;d"]]),
        ("id,tags,n\nx,a;b\ny,c;d,2\n", [["id", "tags", "n"], ["x", "a;b", None], ["y", "c;d", "2"]]),
        ("id,name,in|out\n1,x,a|b\n", [["id", "name", "in|out"], ["1", "x", "a|b"]]),
        ('"a;b",c\n"1;2",3\n', [["a;b", "c"], ["1;2", "3"]]),
        ("Report, March\nid;net\n1;1,5\n2;2,5\n", [["id", "net"], ["1", "1,5"], ["2", "2,5"]]),
        ("Report, March\nid;net, EUR\n1;1,5\n", [["id", "net, EUR"], ["1", "1,5"]]),
        ("a;b;c\n1,5;x\n2,5;y;z\n", [["a", "b", "c"], ["1,5", "x", None], ["2,5", "y", "z"]]),
        ("amount\n1,50\n2,75\n", [["amount"], ["1,50"], ["2,75"]]),
        ("name\nSmith, J.\nDepot\n", [["name"], ["Smith, J."], ["Depot"]]),
        ("name\nDepot\nSmith, J.\n", [["name"], ["Depot"], ["Smith, J."]]),
        ('name\n"Smith, J."\n"Doe, J."\n', [["name"], ["Smith, J."], ["Doe, J."]]),
        ("Open orders\n\nnumber\n17\n18\n", [["number"], ["17"], ["18"]]),
        ("Sales\n\nregion,2025,2026\nNorth,10,20\n", [["region", "2025", "2026"], ["North", "10", "20"]]),
        ("shoe,36,38,40\nboot,1,0,4\n", [["shoe", "36", "38", "40"], ["boot", "1", "0", "4"]]),
        ("site,2026-01-31\nNorth,10\n", [["site", "2026-01-31"], ["North", "10"]]),
        (",name\n0,bolt\n1,nut\n", [["column_1", "name"], ["0", "bolt"], ["1", "nut"]]),
        (",a,b\nx,y,z\nu,v,w\n", [["column_1", "a", "b"], ["x", "y", "z"], ["u", "v", "w"]]),
        ("a,,,\nx,7,2,3\ny,4,5,6\n", None),
        ("a,a,a_2,\n1,2,3,\n", [["a", "a_3", "a_2"], ["1", "2", "3"]]),
        ("a,,c\nx,y,z\nu,v,w\n", [["a", "column_2", "c"], ["x", "y", "z"], ["u", "v", "w"]]),
        ("Sites,,March\n\na,b,c\nx,y,z\n", None),
        ("Sites,,,March\n\na,b,c,d\nw,x,y,z\n", [["a", "b", "c", "d"], ["w", "x", "y", "z"]]),
        ("Supplier,Depot\n\nsku,qty\nA,1\nB,2\n", None),
        ("Report,Stock,March\n\nsku,qty,net\nA,1,2\n", [["sku", "qty", "net"], ["A", "1", "2"]]),
        ("Open orders\nnumber\n17\n18\n", None),
        ("Owner,Depot\nPeriod,March\n\nday,net\n2026-03-01,5\n", [["day", "net"], ["2026-03-01", "5"]]),
        ("Plan,,2026\nsku,2026-01-01,2026-02-01\nA,1,2\n", [["sku", "2026-01-01", "2026-02-01"], ["A", "1", "2"]]),
        ("Anna,2026-01-01,2026-02-01\nBob,2026-01-05,2026-02-05\n", None),
        ("Sites,,2026-03-01\na,b,c\nx,y,z\n", [["a", "b", "c"], ["x", "y", "z"]]),
        ("#,name\n1,bolt\n", [["#", "name"], ["1", "bolt"]]),
        ("Name:,Town:\nDepot,Bonn\n", [["Name:", "Town:"], ["Depot", "Bonn"]]),
        ("Account:,4711\n\nday,net\n2026-03-01,5\n", [["day", "net"], ["2026-03-01", "5"]]),
        ("a,b,c\nx,n/a,-\ny,1,2\nz,3,4\n", [["a", "b", "c"], ["x", "n/a", "-"], ["y", "1", "2"], ["z", "3", "4"]]),
        ("a,b\nx,open\ny,1\nz,3\n", [["a", "b"], ["x", "open"], ["y", "1"], ["z", "3"]]),
        ("firm,net\nDepot,1\nTotal Energies,2\n", [["firm", "net"], ["Depot", "1"], ["Total Energies", "2"]]),
        ("id,kind\n1,part\n2,total\n", [["id", "kind"], ["1", "part"], ["2", "total"]]),
        ("a, b\n 1 , x \n", [["a", "b"], [" 1 ", " x "]]),
        ('a,b\n1,"x\r\ny"\n', [["a", "b"], ["1", "x\r\ny"]]),
        ('a,b\n1,said "a "b\n', [["a", "b"], ["1", 'said "a "b']]),
    ],
)
def test_tables_that_invite_a_misreading(read, rejection, text, rows):
    if rows is None:
        assert "header_row" in rejection(text)
    else:
        assert as_rows(read(text)) == rows


@pytest.mark.parametrize(
    ("text", "words", "options", "count"),
    [
        ("1,bolt,4\n2,nut,9\n", ["line 1", "'bolt'", "header_row"], {"header_row": 0}, 2),
        ("id,name\n1,bolt,4\n2,nut,9\n", ["line 2", "'4'"], None, 0),
        ("name,town\nDepot,Bonn\nShop,Kiel,North\n", ["line 3", "North"], None, 0),
        ("name,town\nDepot,Bonn,North\nShop,Kiel,North\n", ["line 2", "North"], None, 0),
        ("a,b,\n1,x,\n2,y,z,\n", ["line 3", "'z'"], None, 0),
        ('a,b\n1,"x\ny"\n\n2,y,z\n', ["line 5"], None, 0),
        ("name\nSmith, J.\nDoe, J.\n", ["line 2", "header_row"], {"header_row": 1}, 2),
        ("Open orders\n\ntown\nBonn\nKiel\n", ["line 1", "1 or 3"], {"header_row": 3}, 2),
        ("a~b\n1~2\n", ["'~'", "delimiter"], {"delimiter": "~"}, 1),
        ('a\tb\n"Best" bolts\t4\n', ["line 2", "quoting"], {"quoting": False}, 1),
        ('a,b\n1,"x\n2,y\n', ["line 2", "inside a quote"], {"quoting": False}, 2),
        ('a,b\n1,"say \\"hi\\" now"\n', ["line 2", "doubled"], None, 0),
        (TABLE + "A3;wash", ["line 4", "cut short", "wash"], {"skip_footer": 1}, 2),
        (TABLE + "Total;;13\n", ["line 4", "Total", "skip_footer: 1"], {"skip_footer": 1}, 2),
        (TABLE + "TOTAL:;x;13\n", ["line 4", "skip_footer: 0"], {"skip_footer": 0}, 3),
        (TABLE + ";Summe März;13\n;;\n", ["line 4", "Summe"], {"skip_footer": 1}, 2),
        (TABLE + "Итого по складу;;13\n", ["line 4"], {"skip_footer": 1}, 2),
        (TABLE + "Total stock;;13\n", ["line 4"], {"skip_footer": 1}, 2),
        (TABLE + "Total;;13\nPrinted today\n", ["line 4", "skip_footer: 2"], {"skip_footer": 2}, 2),
        (TABLE + "\n(2 rows affected)\n", ["line 5", "skip_footer: 1"], {"skip_footer": 1}, 2),
        ("```\n" + TABLE + "```\n", ["line 5", "skip_footer"], {"skip_footer": 1}, 2),
        ("a,b,c\nx,kg,EUR\nA,1,2\nB,3,4\n", ["line 2", "skip_rows: 1"], {"skip_rows": 1}, 2),
        ("a,b\n,kg\nA,1\nB,3\n", ["line 2", "skip_rows: 0"], {"skip_rows": 0}, 3),
        ("a,b,c\n,-,-\nA,1,2\nB,3,4\n", ["line 2", "skip_rows"], {"skip_rows": 1}, 2),
        ("a,b,c\n-,,-\n1,x,2\n2,y,4\n", ["line 2", "skip_rows"], {"skip_rows": 1}, 2),
        ("# note\n" * 200 + TABLE, ["comments", "header_row"], {"header_row": 201}, 2),
        ("a,b\n--,--\nA,1\nB,3\n", ["line 2", "skip_rows"], {"skip_rows": 1}, 2),
        ("id,Q1,,Q2,\n,Jan,Feb,Apr,May\nA,1,2,3,4\n", ["line 2", "header_row"], {"header_row": 2}, 1),
        (TABLE + "\nsite;size;staff\nBonn;1;2\n", ["line 5", "second table"], {"header_row": 5}, 1),
        (TABLE + "\nsite;a;b;c\nBonn;1;2;3\n", ["line 5", "second table"], {"header_row": 1, "skip_footer": 2}, 2),
        (TABLE + "Total;;13\n\nPrinted;01.03.2026\n", ["line 4", "skip_footer: 2"], {"skip_footer": 2}, 2),
        (TABLE + "Total;;13\nVAT;;2\n", ["line 4", "skip_footer: 2"], {"skip_footer": 2}, 2),
        (TABLE + ";;13\n", ["line 4", "'13'", "skip_footer: 1"], {"skip_footer": 1}, 2),
        ("a;net\nx;1.000,5\ny;2,25-\nTotal March;998,25\n", ["line 4"], {"skip_footer": 1}, 2),
        ("day;text;net\n01.03.2026;Rent;2\n\nBalance;;40\n", ["line 4", "Balance"], {"skip_footer": 1}, 1),
        ("<!DOCTYPE html>\n<html>Sign in, please</html>\n", ["HTML"], None, 0),
        ('[{"a": 1, "b": 2}]', ["JSON", "format"], {"format": "json"}, 1),
        (";;\n;;\n", ["empty"], None, 0),
        (" \n\n", ["empty"], None, 0),
        ("\ufeff", ["empty"], None, 0),
    ],
)
def test_a_rejection_names_the_cause_and_its_option_settles_it(read, rejection, text, words, options, count):
    message = rejection(text)
    assert all(word in message for word in ["input.csv", *words]), message
    if options:
        assert len(read(text, **options)) == count


@pytest.mark.parametrize(
    "text",
    [
        "account;01.2026;02.2026\nA;1,5;2,5\n",
        "sku;01;02\nA;5;6\n",
        "rate;7%;19%\nA;1;2\n",
        "sku;50;100;150\nA;1;2;3\n",
        "Nr.:;Name;Ort\nA;a;b\nB;b;c\n",
        "# items;name\n1;a\n2;b\n",
        "name;code;size\nAnna;AB;XL\nBob;12;42\n",
        "firm;town;net\nDepot;Bonn;1\nTotal Deutschland GmbH;;2\n",
        "firm;net\nDepot;1\nSumme Bau GmbH;2\n",
        "item;note;net\nBrush;new;1\nColgate Total;;2\n",
        "id;text;note;net\n1;Brush;new;2\n2;Total care pack;;3\n",
        "id;text;net\n1;a;2\n2;b;2\n;;5\n",
        "name;note\nAnna Lee;\n\nBob Smith;\n",
    ],
)
def test_clean_tables_raise_no_doubt(read, text):
    assert as_rows(read(text)) == [[cell or None for cell in line.split(";")] for line in text.splitlines() if line]


@pytest.mark.parametrize("repeats", [1, 20_000], ids=["by row", "by column"])
def test_subtotals_between_records_are_named_in_warnings(convert, repeats):
    records = "A1;Total Energies;\n" * repeats
    detected, _ = convert(f"sku;name;qty\n{records};Zwischensumme Nord;4\n{records}A2;nut;9\n")
    [warning] = detected.warnings
    assert f"line {repeats + 2}, 'Zwischensumme Nord'" in warning


@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
@pytest.mark.parametrize(("written", "cell"), [("x", "x"), ('"x,y"', "x,y"), ('24"', '24"'), ('"x\ny"', "x\ny")])
def test_short_rows_throughout_a_large_file(read, convert, rejection, written, cell, line_end):
    full = "1,x,y,z\n" * 5000
    text = ("a,b,c,d\n" + full + f"2,{written}\n\n , \n3,x,{written},\n4\n" * 5000).replace("\n", line_end)
    cell = cell.replace("\n", line_end)
    assert as_rows(read(text))[5001:] == [["2", cell, None, None], ["3", "x", cell, None], ["4", *[None] * 3]] * 5000
    assert convert(text)[0].warnings == [
        "10000 rows with fewer cells than the header, padded with nulls (first: line 5002)"
    ]
    assert "line 5002" in rejection(text, strict_rows=True)


def test_a_title_above_a_header_without_records(convert):
    detected, _ = convert("Stock\n\nsku,qty\n")
    assert (detected.rows, detected.columns, detected.header_row) == (0, ["sku", "qty"], 3)


def test_mended_rows_are_counted_in_warnings(convert, rejection):
    text = "a,b,c\n1,x,y\n2,x\n3\na,b,c\n4,x,y\n"
    assert convert(text)[0].warnings == [
        "2 rows with fewer cells than the header, padded with nulls (first: line 3)",
        "1 row repeating the header, left out (first: line 5)",
    ]
    assert "line 3" in rejection(text, strict_rows=True)
    assert convert(TABLE)[0].warnings == []


def test_declared_columns_name_a_table_without_a_header(read):
    assert read("1,x\n", header_row=0, columns={"id": "int"}) == [{"id": 1, "column_2": "x"}]
    assert read("x,1\n", header_row=0, columns={"column_2": "int"}) == [{"column_2": 1, "column_1": "x"}]


def test_options_that_do_not_fit_the_file(rejection):
    assert "parted by ';'" in rejection(TABLE, delimiter=",")
    assert "`header_row` names line 9" in rejection(TABLE, header_row=9)
    assert "only 2 rows" in rejection(TABLE, skip_footer=3)


def test_null_values(read):
    assert read("a,b\nNULL,-\n x ,NA\n", null_values=["NULL", "-"]) == [{"a": None, "b": None}, {"a": " x ", "b": "NA"}]


def test_what_was_detected_reads_the_file_again(convert, read):
    text = "Gebühren für März in €\nday;net\n31/01/2026;1,5\n".encode("cp1252")
    columns = {"day": "date", "net": "decimal"}
    pinned = convert(text, columns=columns)[0].as_options()
    assert pinned == {
        "format": "csv",
        "encoding": "cp1252",
        "delimiter": ";",
        "header_row": 2,
        "decimal": ",",
        "day_first": True,
    }
    assert read(text, columns=columns, **pinned) == [{"day": "2026-01-31", "net": "1.5"}]


@pytest.mark.parametrize("rows", [2, 20_000])
@pytest.mark.parametrize("delimiter", [", ", "; "])
def test_a_space_after_every_delimiter_is_no_part_of_the_values(read, delimiter, rows):
    lines = ["id,land,note", *(f"{number},DE," for number in range(rows))]
    found = read("".join(f"{line}\n" for line in lines).replace(",", delimiter))
    assert found == [{"id": str(number), "land": "DE", "note": None} for number in range(rows)]


def test_spaces_after_only_some_delimiters_are_kept(read):
    assert read("id,land\n1, DE\n2, AT\n") == [{"id": "1", "land": " DE"}, {"id": "2", "land": " AT"}]
    assert read("id, land\n1, DE\n2,AT\n") == [{"id": "1", "land": " DE"}, {"id": "2", "land": "AT"}]
