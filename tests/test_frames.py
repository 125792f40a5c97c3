from datetime import date, datetime
from decimal import Decimal

import pandas as pd
import pytest

from lake_pipeline import read_feed, read_metadata, read_view
from tests.support.lake import shift

COLUMNS = {"n": "int", "sum": "decimal", "on": "date", "at": "datetime", "ok": "bool"}
HEADER = "n;sum;on;at;ok;zip"


def rows(frame):
    return frame.astype(object).where(frame.notna(), None).to_dict("records")


@pytest.mark.parametrize("lake_format", ["csv", "parquet"])
def test_a_table_has_its_declared_types_and_the_rest_stays_text(any_lake, lake_format):
    lake = any_lake.configure({"f": {"columns": COLUMNS, "lake_format": lake_format, "date_from_name": "%Y%m%d*"}})
    lake.drop("f", {"20250101.csv": f"{HEADER}\n9007199254740993;0,10;31.01.2025;2025-01-31T10:00+01:00;true;01067\n"})
    lake.drop("f", {"20250102.csv": f"{HEADER};late\n;;;;;NA;x\n", "20250103.csv": f"{HEADER}\n1;;;;;\n"})
    lake.load("f")
    first = [2**53 + 1, Decimal("0.10"), date(2025, 1, 31), datetime(2025, 1, 31, 9), True, "01067", None]
    assert [list(row.values()) for row in rows(read_feed("f", end="2025-01-02", config=lake.config))] == [
        [*first, date(2025, 1, 1)],
        [*[None] * 5, "NA", "x", date(2025, 1, 2)],
    ]


@pytest.mark.parametrize("format", ["jsonl", "parquet", "xlsx", "csv"])
def test_a_view_joined_to_its_metadata(lake, format):
    view = {"spec": lake.write("v.json", shift({"*": "&"})), "format": format, "route_by": "to"}
    lake.configure({"f": {"views": {"v": view}}})
    lake.drop("f", {"a.json": [{"to": "x", "status": "007"}, {"to": "y/z"}], "b.json": {"to": "x"}, "c.json": "{"})
    lake.load("f")
    frame = read_view("f", "v", with_metadata=True, config=lake.folder / "lake.yaml")
    assert [list(row.values()) for row in rows(frame[["to", "status", "source_name", "status_metadata"]])] == [
        ["x", "007", "a.json", "loaded"],
        ["y/z", None, "a.json", "loaded"],
        ["x", None, "b.json", "loaded"],
    ]


def test_json_values_are_unchanged(lake):
    records = [
        {"id": 2**60 + 1, "huge": 2**70, "mixed": 1, "list": [1]},
        {"id": None, "huge": 1, "mixed": "1", "list": []},
    ]
    lake.configure({"f": {}}).drop("f", {"a.json": records})
    lake.load("f")
    assert rows(read_feed("f", config=lake.config).drop(columns="partition_date")) == records


def test_long_numbers_keep_their_digits(lake):
    view = {"spec": lake.write("v.json", shift({"ids": "ids"})), "format": "parquet"}
    lake.configure({"f": {"views": {"v": view}}})
    lake.drop("f", {"a.json": '{"ids": [1234567890123456789, null], "sum": 12345678901234567.89}'})
    lake.load("f")
    assert read_view("f", "v", config=lake.config)["ids"][0] == [1234567890123456789, None]
    assert read_feed("f", config=lake.config)["sum"][0] == Decimal("12345678901234567.89")


def test_metadata_and_empty_ranges(lake):
    lake.configure({"f": {}, "g": {}}).drop("f", {"a.json": {}, "b.json": "{"})
    lake.load("f")
    metadata = read_metadata(config=lake.config)
    assert rows(metadata[["status", "rows"]]) == [{"status": "loaded", "rows": 1}, {"status": "rejected", "rows": None}]
    assert read_feed("f", end=pd.Timestamp("2025-01-01"), with_metadata=True, config=lake.config).empty
    with pytest.raises(ValueError, match="no feed 'h'"):
        read_feed("h", config=lake.config)


def test_each_row_is_joined_to_its_own_file(lake):
    header = '"a\nb",c\n'
    files = {
        "1.csv": header + '"x\n""y""",1\n' * 2,
        "2.csv": header,
        "3.csv": header + "x,3\n" * 150_000,
        "4.csv": "c\n4\n",
    }
    lake.configure({"f": {}}).drop("f", files)
    lake.load("f")
    frame = read_feed("f", with_metadata=True, config=lake.config)
    assert frame.groupby(["source_name", "c"]).size().to_dict() == {
        ("1.csv", "1"): 2,
        ("3.csv", "3"): 150_000,
        ("4.csv", "4"): 1,
    }


def test_text_is_not_read_with_types_that_it_was_not_loaded_with(lake):
    lake.configure({"f": {}}).drop("f", {"a.csv": "id;sum\n1;1.250\n"})
    lake.load("f")
    lake.configure({"f": {"columns": {"sum": "decimal"}, "decimal": ","}})
    with pytest.raises(ValueError, match="backfill it"):
        read_feed("f", config=lake.config)
    lake.backfill("f")
    assert list(read_feed("f", config=lake.config)["sum"]) == [1250]


def test_a_view_is_read_as_it_was_made_and_its_failures_are_not_passed_over(lake):
    view = {"spec": lake.write("v.json", shift({"*": "&"})), "route_by": "a", "format": "parquet"}
    lake.configure({"f": {"views": {"v": view}}}).drop("f", {"1.json": {"a": "x", "b": 1}, "2.json": {"a": []}})
    lake.load("f")
    lake.configure({"f": {"views": {"v": view | {"route_by": "q"}}}})
    with pytest.raises(ValueError, match=r"failed on 2\.json"):
        read_view("f", "v", config=lake.config)
    assert list(read_view("f", "v", skip_failed=True, config=lake.config)) == ["b", "a", "partition_date"]


def viewed(lake, format, files):
    view = {"spec": lake.write("v.json", shift({"*": "&"})), "format": format}
    lake.configure({"f": {"views": {"v": view}}}).drop("f", files)
    lake.load("f")
    return read_view("f", "v", config=lake.config).drop(columns="partition_date")


def test_a_workbook_keeps_records_of_nulls_and_cells_of_spaces(lake):
    nulls = {"a": None, "n": None, "never": None}
    records = [nulls, nulls | {"a": "  ", "n": 1}, nulls | {"a": " \n"}, nulls, nulls]
    frame = viewed(lake, "xlsx", {"1.json": records, "2.json": [nulls], "3.json": [nulls | {"n": 2}]})
    assert rows(frame) == [*records, nulls, nulls | {"n": 2}]
    assert list(frame.dtypes) == ["str", "Int64", object]


def test_a_workbook_gives_its_values_back(lake):
    record = {"": "<row r>&\r\x01_x0041_", "sum": 0.1 + 0.2, "far": 1e300, "ok": False, "n": 10**15 - 1}
    frame = viewed(lake, "xlsx", {"1.json": [record]})
    assert rows(frame) == [record]
    assert list(frame.dtypes) == ["str", "float64", "float64", "boolean", "Int64"]


def test_files_that_differ_in_a_type_change_no_value(lake):
    first, second = {"id": 2**60 + 1, "x": 1, "n": 1}, {"id": 0.5, "x": 0.5, "n": None}
    frame = viewed(lake, "parquet", {"1.json": first, "2.json": second})
    assert rows(frame) == [first, second]
    assert list(frame.dtypes) == [object, "float64", "Int64"]


@pytest.mark.parametrize("second", [{"a": [None], "b": 1}, {"a": None}, {"a": [1]}], ids=str)
def test_lists_of_nulls(lake, second):
    first = {"a": [None, None, None]}
    frame = viewed(lake, "parquet", {"1.json": {"in": first}, "2.json": {"in": second}})
    assert [value["a"] for value in frame["in"]] == [first["a"], second["a"]]


def test_a_type_is_settled_by_all_records(lake):
    early = {"float": 1, "mixed": 1, "exact": 2**60, "gone": True}
    late = {"float": 0.5, "mixed": "x", "exact": 0.5, "late": "x"}
    lake.configure({"f": {}}).drop("f", {"a.json": [early] * 30_000 + [late]})
    lake.load("f")
    frame = read_feed("f", config=lake.config).drop(columns="partition_date")
    assert rows(frame.iloc[[0, -1]]) == [early | {"late": None}, late | {"gone": None}]
    assert list(frame.dtypes) == ["float64", object, object, "boolean", "str"]


def test_sparse_fields_keep_their_rows(lake):
    records = [{f"k{number % 20}": [number, str(number), [number], 0.5][number % 4]} for number in range(50)]
    lake.configure({"f": {}}).drop("f", {"a.json": records})
    lake.load("f")
    nulls = dict.fromkeys(f"k{number}" for number in range(20))
    assert rows(read_feed("f", config=lake.config)[list(nulls)]) == [nulls | record for record in records]


def test_times_with_and_without_an_offset(lake):
    files = {"1.csv": "at,n\n9999-12-31T23:59:59.000001,1\n", "2.csv": "at,n\n2025-01-31T23:00-02:30,2\n,3\n"}
    lake.configure({"f": {"columns": {"at": "datetime"}}}).drop("f", files)
    lake.load("f")
    times = read_feed("f", config=lake.config)["at"]
    assert list(times) == [datetime(9999, 12, 31, 23, 59, 59, 1), datetime(2025, 2, 1, 1, 30), pd.NaT]
    assert times.dtype == "datetime64[us]"


def test_a_record_longer_than_arrows_blocks(lake):
    lake.configure({"f": {"max_record_mb": 32}}).drop(
        "f", {"a.csv": "a,b\n" + "x,1\n" * 50 + "x" * 20_000_000 + ",2\n"}
    )
    lake.load("f")
    assert list(read_feed("f", config=lake.config)["a"].str.len()) == [*[1] * 50, 20_000_000]


def test_a_metadata_column_never_takes_the_name_of_a_field(lake):
    lake.configure({"f": {}}).drop("f", {"a.json": {"partition_date": "a", "partition_date_metadata": "b"}})
    lake.load("f")
    assert read_feed("f", config=lake.config).to_dict("records") == [
        {"partition_date": "a", "partition_date_metadata": "b", "partition_date_metadata_metadata": lake.today}
    ]


def test_a_workbook_keeps_text_that_looks_like_an_escape(lake):
    texts = ["_x0041_", "_x0041\r", "_x0041\x01", "_x0041", "_x005F_x0041_"]
    assert list(viewed(lake, "xlsx", {"a.json": [{"text": text} for text in texts]})["text"]) == texts
