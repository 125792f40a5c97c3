import csv
import json

import openpyxl
import pyarrow.parquet
import pytest

from lake_pipeline.formats.export import Unfit, export


@pytest.fixture
def exported(tmp_path):
    def run(records, format):
        lines, target = tmp_path / "view.jsonl", tmp_path / f"view.{format}"
        lines.write_text("".join(json.dumps(record) + "\n" for record in records))
        export(lines, target, format)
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
