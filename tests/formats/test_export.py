import csv
import json

import openpyxl
import pyarrow.parquet
import pytest

from lake_pipeline.formats.export import Export, Unfit


@pytest.fixture
def exported(tmp_path):
    def run(records, format):
        lines, target = tmp_path / "view.jsonl", tmp_path / f"view.{format}"
        lines.write_text("".join(json.dumps(record) + "\n" for record in records))
        Export(lines, target, format).write()
        return target

    return run


def test_a_field_of_a_late_record_is_kept(exported):
    records = [{"a": "x" * 100}] * 20_000 + [{"late": 1}]
    assert pyarrow.parquet.read_table(exported(records, "parquet")).to_pylist()[-1] == {"a": None, "late": 1}
    assert exported(records, "csv").read_text().splitlines()[::20_001] == ["a,late", ",1"]


def test_parquet_holds_each_value_exactly(exported):
    records = [
        {"n": 1, "x": 1, "mixed": 1, "huge": 2**70, "nested": {"a": [1]}, "empty": {}},
        {"n": None, "x": 0.5, "mixed": "one", "huge": 1, "nested": {"b": True}, "empty": {}},
    ]
    assert pyarrow.parquet.read_table(exported(records, "parquet")).to_pydict() == {
        "n": [1, None],
        "x": [1.0, 0.5],
        "mixed": ["1", "one"],
        "huge": [str(2**70), "1"],
        "nested": [{"a": [1], "b": None}, {"a": None, "b": True}],
        "empty": ["{}", "{}"],
    }


def test_csv_reads_back(exported):
    target = exported([{"a": 'x,"y"\rz', "b": [1], "c": True}, 5], "csv")
    with target.open(newline="") as file:
        assert list(csv.reader(file)) == [["a", "b", "c", "value"], ['x,"y"\rz', "[1]", "true", ""], ["", "", "", "5"]]


@pytest.mark.parametrize(
    ("values", "cells"),
    [
        ([{"a": "x\ny"}, {"b": None}], ['"{""a"":""x\\ny""}"', '"{""b"":null}"']),
        ([{"a": 1}, {}], ['"{""a"":1}"', "{}"]),
        ([[None], [1, 2], None, 3], ["[null]", '"[1,2]"', "", "3"]),
    ],
)
def test_json_in_a_csv_is_quoted_only_where_it_must_be(exported, values, cells):
    target = exported([{"n": 1, "v": value} for value in values], "csv")
    assert target.read_text().splitlines()[1:] == [f"1,{cell}" for cell in cells]


def test_text_in_a_workbook_stays_text(exported):
    record = {"=head": "=1+1", "b": "#N/A", "c": "007", "d": 2**60, "e": 1.5}
    header, cells = openpyxl.load_workbook(exported([record], "xlsx")).active.rows
    assert [(cell.value, cell.data_type) for cell in (header[0], *cells)] == [
        *((text, "s") for text in ("=head", "=1+1", "#N/A", "007", str(2**60))),
        (1.5, "n"),
    ]


def test_text_too_long_for_a_cell_is_refused_and_not_cut(exported):
    with pytest.raises(Unfit, match="record 2"):
        exported([{"a": ""}, {"a": "x" * 40_000}], "xlsx")


def test_a_type_is_settled_by_all_records(exported):
    records = [{"a": "x" * 100, "n": 1, "in": {"id": 1}}] * 20_000 + [{"n": 0.5, "in": {"id": "x"}}]
    table = pyarrow.parquet.read_table(exported(records, "parquet"), columns=["n", "in"])
    assert table.to_pylist()[::20_000] == [{"n": 1.0, "in": {"id": "1"}}, {"n": 0.5, "in": {"id": "x"}}]


def test_fields_may_all_come_late(exported):
    assert exported([{}] * 400_000 + [{"a": 1}], "csv").read_text() == "a\n" + '""\n' * 400_000 + "1\n"
    with pytest.raises(Unfit, match="no fields"):
        exported([{}], "csv")


def test_sparse_fields_keep_their_rows(exported):
    records = [{f"k{number % 1000}": number} for number in range(2000)]
    table = pyarrow.parquet.read_table(exported(records, "parquet"))
    assert table["k999"].to_pylist() == [record.get("k999") for record in records]
    lines = exported(records, "csv").read_text().splitlines()
    assert lines[1:] == ["," * (number % 1000) + str(number) + "," * (999 - number % 1000) for number in range(2000)]


def test_numbers_keep_their_digits(exported):
    records = [{"x": 0.1 + 0.2}, {"x": None}, {"x": 1e-7}]
    assert exported(records, "csv").read_text() == 'x\n0.30000000000000004\n""\n1e-7\n'
    sheet = openpyxl.load_workbook(exported(records, "xlsx")).active
    assert [value for (value,) in sheet.values] == ["x", 0.1 + 0.2, None, 1e-7]
    assert (sheet.title, sheet.freeze_panes) == ("view", "A2")
