"""Declared columns: the spellings of each type, and how a column's spelling is settled."""

import gc
from datetime import date, datetime
from decimal import Decimal

import duckdb
import pyarrow as pa
import pyarrow.parquet
import pytest

from lake_pipeline.formats import Rejected
from lake_pipeline.formats.tables.grid import Row
from tests.formats.reading import typed


def column(values):
    return "id;x\n" + "".join(f"k;{value}\n" for value in values)


SPELLINGS = [
    ("decimal", ["1.234,50", "1.234", "-0,75", "12,50-", ""], ["1234.50", "1234", "-0.75", "-12.50", None]),
    ("decimal", ["1,234.50", "1,234", "(12.00)", "+.5", "007"], ["1234.50", "1234", "-12.00", "0.5", "7"]),
    ("decimal", ["1 234,50", "1\xa0234", "1\u202f000,0", " 5 ", " "], ["1234.50", "1234", "1000.0", "5", None]),
    ("decimal", ["1'234.50", "12,34,567.00", "−3"], ["1234.50", "1234567.00", "-3"]),
    ("decimal", ["0,15 €", "-1.000,00 €", "€ -2,00", "-€2,00"], ["0.15", "-1000.00", "-2.00", "-2.00"]),
    ("decimal", ["0.125", "1.250"], ["0.125", "1.250"]),
    ("decimal", ["1234,567", "1,250"], ["1234.567", "1.250"]),
    ("decimal", ["1.234.567", "1.250"], ["1234567", "1250"]),
    ("decimal", ["1.5E-3", "2e2", "0", "000", "0.0"], ["0.0015", "200", "0", "0", "0.0"]),
    ("decimal", ["12345678901234567890.123456789012345678"], ["12345678901234567890.123456789012345678"]),
    ("int", ["007", "-5", "+5", "5-", "1 000", "-0", "9223372036854775807"], [7, -5, 5, -5, 1000, 0, 2**63 - 1]),
    ("int", ["10.0", "100", "1,000", "0.00", "1.00231e+05"], [10, 100, 1000, 0, 100231]),
    ("int", ["1.200", "15", "3.000", ""], [1200, 15, 3000, None]),
    ("int", ["-7", "12,500"], [-7, 12500]),
    ("decimal", ["1 500,00 руб.", "3 руб"], ["1500.00", "3"]),
    ("float", ["8", "2,5", "1E+22", "-1,5e-7", ""], [*map(Decimal, ["8.0", "2.5", "1e22", "-1.5e-7"]), None]),
    ("bool", ["yes", "JA", "Да", "1", " true ", "nein", "НЕТ", "0", ""], [True] * 5 + [False] * 3 + [None]),
    ("date", ["31.01.2026", "31.1.26", "2026-01-31", "2026/1/31", "20260131"], ["2026-01-31"] * 5),
    ("date", ["31 Jan 2026", "31-JAN-26", "January 31st, 2026", "31. Januar 2026", "31JAN2026"], ["2026-01-31"] * 5),
    (
        "date",
        ["31 января 2026 г.", "Sat, 31 Jan 2026", "2026-01-31 00:00:00", "1/31/2026 12:00 AM"],
        ["2026-01-31"] * 4,
    ),
    ("date", ["03/04/2026", "1/31/2026", ""], ["2026-03-04", "2026-01-31", None]),
    ("date", ["03-04-2026", "31-01-2026"], ["2026-04-03", "2026-01-31"]),
    ("date", ["03/03/2026", "03.04.2026", "31.12.9999"], ["2026-03-03", "2026-04-03", "9999-12-31"]),
    ("datetime", ["31.01.2026 08:30", "", "1.2.2026 17:05"], ["2026-01-31T08:30:00", None, "2026-02-01T17:05:00"]),
    ("datetime", ["1/31/2026 8:30:05 PM", "2/1/2026"], ["2026-01-31T20:30:05", "2026-02-01T00:00:00"]),
    ("datetime", ["2026-01-31T08:30:00.120Z", ""], ["2026-01-31T08:30:00.120000+00:00", None]),
    ("datetime", ["2026-01-31 08:30:00.000", " "], ["2026-01-31T08:30:00", None]),
    ("datetime", ["2026-01-31T08:30-0500"], ["2026-01-31T08:30:00-05:00"]),
    ("datetime", ["20260131083000", "20260131"], ["2026-01-31T08:30:00", "2026-01-31T00:00:00"]),
    ("string", ["007", " 1,5 ", ""], ["007", " 1,5 ", None]),
]


@pytest.mark.parametrize("repeats", [1, 4000], ids=["by row", "by column"])
@pytest.mark.parametrize(("kind", "written", "expected"), SPELLINGS)
def test_spellings(read, kind, written, expected, repeats):
    values = [record["x"] for record in read(column(written * repeats), columns={"x": kind})]
    assert values == expected * repeats
    assert typed(values[: len(expected)]) == typed(expected)


@pytest.mark.parametrize(
    ("kind", "written", "words"),
    [
        ("decimal", ["5", "1.234"], ["ambiguous", "decimal", "1234"]),
        ("int", ["5", "1.000"], ["ambiguous", "decimal"]),
        ("int", ["", "1.200"], ["ambiguous", "decimal"]),
        ("int", ["1500", "1.200"], ["ambiguous", "decimal"]),
        ("decimal", ["1,5", "2.5"], ["decimal", "other values"]),
        ("decimal", ["1,5", "0.125"], ["decimal"]),
        ("decimal", ["1", "1,23,4"], ["not a number"]),
        ("decimal", ["1", "12 34"], ["not a number"]),
        ("decimal", ["1", "-5-"], ["not a number"]),
        ("decimal", ["1", "(5"], ["not a number"]),
        ("decimal", ["1", "-"], ["null_values"]),
        ("decimal", ["1", "."], ["not a number"]),
        ("decimal", ["1", "12%"], ["not a number"]),
        ("decimal", ["1", "31.01.2026"], ["not a number"]),
        ("decimal", ["1", "５"], ["not a number"]),
        ("int", ["1", "2.5"], ["whole number", "decimal"]),
        ("int", ["1", "1e-3"], ["whole number"]),
        ("int", ["1", "0x1F"], ["whole number"]),
        ("int", ["1", "9223372036854775808"], ["64 bits"]),
        ("int", ["1", "4.00638E+12"], ["digits are lost"]),
        ("float", ["1", "NaN"], ["null_values"]),
        ("float", ["1", "1e999"], ["too large"]),
        ("bool", ["yes", "maybe"], ["true or false"]),
        ("date", ["03/03/2026", "03/04/2026"], ["day_first", "2026-04-03", "2026-03-04"]),
        ("date", ["31/01/2026", "01/31/2026"], ["day_first"]),
        ("date", ["31.01.2026", "01.31.2026"], ["no such day"]),
        ("date", ["31.01.2026", "29.02.2026"], ["no such day"]),
        ("date", ["31.01.2026", "31.01.55"], ["1955"]),
        ("date", ["31.01.2026", "26-01-31"], ["not a date"]),
        ("date", ["31.01.2026", "Jan 2026"], ["not a date"]),
        ("date", ["31.01.2026", "46053"], ["day number"]),
        ("date", ["31.01.2026", "31.01.2026 08:30"], ["datetime"]),
        ("date", ["31.01.2026", " 00:00"], ["not a date"]),
        ("datetime", ["2026-01-31 08:30", "2026-01-31 24:30"], ["not a date and time"]),
        ("datetime", ["2026-01-31 23:59", "2026-01-31 08:60"], ["not a date and time"]),
        ("datetime", ["2026-01-31 08:30:00", "2026-01-31 08:30:60"], ["not a date and time"]),
        ("datetime", ["2026-01-31 08:30", " 08:30"], ["not a date and time"]),
        ("datetime", ["2026-01-31 08:30", "2026-01-31 08:30:00.1234567"], ["microsecond"]),
        ("datetime", ["03/03/2026 08:30", "03/04/2026 08:30"], ["day_first"]),
    ],
)
def test_a_rejection_names_line_column_and_value(rejection, kind, written, words):
    message = rejection(column(written), columns={"x": kind})
    assert all(word in message for word in ["line 3", "'x'", repr(written[1]), *words]), message


@pytest.mark.parametrize("before", [3, 300])
@pytest.mark.parametrize(("kind", "good"), [("int", "1"), ("bool", "yes"), ("date", "31.01.2026")])
def test_the_first_unreadable_value_is_named(rejection, kind, good, before):
    message = rejection(column([good] * before + ["zz", good, "a", "zz", good]), columns={"x": kind}, skip_rows=0)
    assert f"line {before + 2}, column 'x': 'zz'" in message


def test_a_file_is_freed_without_the_garbage_collector(convert):
    def rows_alive():
        return sum(type(thing) is Row for thing in gc.get_objects())

    gc.disable()
    try:
        before = rows_alive()
        convert(column(["1.234,50", "2,5"]), columns={"x": "decimal"})
        assert rows_alive() == before
    finally:
        gc.enable()


def test_a_column_has_one_unit(rejection):
    assert "mixes $ and €" in rejection(column(["$1", "2 €"]), columns={"x": "decimal"})
    assert "UTC offset" in rejection(column(["2026-01-31 08:30Z", "2026-01-31 08:30"]), columns={"x": "datetime"})


def test_options_settle_a_spelling_and_are_held_to(read, rejection):
    assert read(column(["1,234"]), columns={"x": "decimal"}, decimal=",")[0]["x"] == "1.234"
    assert read(column(["1,234"]), columns={"x": "int"}, decimal=".")[0]["x"] == 1234
    assert read(column(["03/04/2026"]), columns={"x": "date"}, day_first=False)[0]["x"] == "2026-03-04"
    assert "the feed sets the other" in rejection(column(["1.5"]), columns={"x": "float"}, decimal=",")
    assert read(column(["n/a"]), columns={"x": "int"}, null_values="n/a")[0]["x"] is None


def test_the_whole_file_settles_a_spelling(read, rejection):
    many = ["1.250"] * 100_000
    assert {record["x"] for record in read(column([*many, "0,5"]), columns={"x": "decimal"})} == {"1250", "0.5"}
    assert "line 100003" in rejection(column(["0.5", *many, "0,5", *many]), columns={"x": "decimal"})


def test_headers_that_match_twice(read, rejection):
    assert "all match" in rejection("Order ID,order-id\n1,2\n", columns={"order_id": "int"})
    assert read("Order ID,order_id\n1,2\n", columns={"order_id": "int"}) == [{"order_id": 2, "Order ID": "1"}]


def test_a_feeds_parquet_files_share_one_schema(convert, tmp_path):
    columns = {"i": "int", "f": "float", "d": "decimal", "b": "bool", "day": "date", "at": "datetime"}
    files = [
        "i;f;d;b;day;at;s\n1;2,5;1.234,50;ja;31.01.2026;31.01.2026 08:30;x\n",
        "AT,Day,B,D,F,I,s\n2026-01-31T08:30+01:00,,,0.000000000000000001,,,\n",
        "i,f,d,b,day,at,s\n",
    ]
    paths = [
        convert(text, lake_format="parquet", columns=columns)[1].rename(tmp_path / f"{number}.parquet")
        for number, text in enumerate(files)
    ]
    [types] = {tuple(pyarrow.parquet.read_schema(path).types) for path in paths}
    assert types == (
        pa.int64(),
        pa.float64(),
        pa.decimal128(38, 18),
        pa.bool_(),
        pa.date32(),
        pa.timestamp("us"),
        pa.string(),
    )
    assert duckdb.read_parquet(list(map(str, paths))).fetchall() == [
        (1, 2.5, Decimal("1234.5"), True, date(2026, 1, 31), datetime(2026, 1, 31, 8, 30), "x"),
        (None, None, Decimal("1e-18"), None, None, datetime(2026, 1, 31, 7, 30), None),
    ]


@pytest.mark.parametrize(("value", "places"), [("0." + "1" * 19, 19), ("9" * 21, 17), ("4" + "0" * 20 + ".5", 1)])
def test_parquet_never_rounds_a_decimal(convert, value, places):
    with pytest.raises(Rejected, match=r"line 2.*decimal_places"):
        convert(column([value]), lake_format="parquet", columns={"x": "decimal"})
    _, path = convert(column([value]), lake_format="parquet", columns={"x": "decimal"}, decimal_places=places)
    assert pyarrow.parquet.read_table(path)["x"].to_pylist() == [Decimal(value)]
