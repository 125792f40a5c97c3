"""A file that is exported in parts is the same as one that is exported in one go."""

import json
import pickle
import random

import pyarrow.parquet
import pytest

from lake_pipeline.formats.export import Export, Unfit, export_in_parts, parts, records, survey

VALUES = [
    *(None, True, 1, -(2**53) - 1, 2**70, 0.5, "", 'a,"b"\n'),
    *([], [1], [0.5, None], [{"a": 1}], [["x"]], {}, {"a": 1}, {"b": [1], "a": None}, {"a": {"c": "x"}}),
    *({f"{letter}{number}": 1 for number in range(120)} for letter in "pq"),
]


@pytest.fixture(autouse=True)
def small_spans(monkeypatch):
    monkeypatch.setattr(parts, "_SPAN", 1000)
    monkeypatch.setattr(records, "_MOST_BYTES", 300)


@pytest.fixture
def compare(tmp_path):
    def run(rows, format, omit=()):
        """Returns the names of the steps that it took."""
        steps = set()

        def on_copies(function, tasks):
            for task in tasks:
                steps.add(function.__name__)
                yield function(pickle.loads(pickle.dumps(task)))

        lines, whole, joined = (tmp_path / name for name in ("lines", "whole", "joined"))
        lines.write_text("".join(json.dumps(row) + "\n" for row in rows))
        export_in_parts([Export(lines, joined, format, omit)], on_copies)
        Export(lines, whole, format, omit).write()
        if format == "csv":
            assert joined.read_bytes() == whole.read_bytes()
        elif format == "parquet":
            assert pyarrow.parquet.read_table(joined).equals(pyarrow.parquet.read_table(whole))
        assert set(tmp_path.iterdir()) == {lines, whole, joined}
        return steps

    return run


@pytest.mark.parametrize("format", ["csv", "parquet"])
@pytest.mark.parametrize("seed", range(30))
def test_fields_and_types_that_change_along_the_file(compare, format, seed):
    draw, rows = random.Random(seed), []
    choices = {name: draw.sample(VALUES, 2) for name in "abcd"}
    for _ in range(4):
        row = {name: draw.choice(choices[name]) for name in draw.sample(list(choices), draw.randint(0, 4))}
        rows += [{"n": len(rows) + number, **row} for number in range(60)]
    assert "_try_part" in compare(rows, format, omit=["d"])


@pytest.mark.parametrize("format", ["csv", "parquet"])
def test_parts_are_written_once_if_the_first_records_stand_for_all(compare, format):
    rows = [{"a": 0.5, "b": "x"}, *[{"b": None}] * 300, *[{"b": "y", "a": 1}] * 300]
    assert compare(rows, format) == {"_cut_or_write", "_try_part", "_finish"}


def test_a_long_integer_in_one_part_and_a_fraction_in_another(compare):
    compare([{"n": 1}] * 300 + [{"n": 2**53 + 1}] + [{"n": 1}] * 300 + [{"n": 0.5}], "parquet")


def test_a_workbook_and_a_short_file_are_not_cut(compare):
    assert compare([{"a": 1}] * 1000, "xlsx") == compare([{"a": 1}] * 100, "csv") == {"_cut_or_write"}


@pytest.mark.parametrize("nest", [lambda row: row, lambda row: {"in": row}, lambda row: {"in": [row]}])
def test_sparse_records_are_written_in_one_go(compare, monkeypatch, nest):
    monkeypatch.setattr(survey, "_SPARSE_CELLS", 150)
    sparse = [nest({f"k{number % 100}": 1}) for number in range(500)]
    assert compare(sparse, "parquet") == {"_cut_or_write"}
    assert "_write_part" not in compare([nest({"k0": 1})] * 500 + sparse, "parquet")


def test_very_wide_records_are_written_in_one_go(compare):
    assert compare([dict.fromkeys(map(str, range(2500)), 1)] * 4, "csv") == {"_cut_or_write"}


def test_fields_are_counted_over_all_parts(compare, monkeypatch):
    monkeypatch.setattr(survey, "MAX_COLUMNS", 3)
    compare([{}] * 2000 + [{"a": 1}], "csv")
    with pytest.raises(Unfit, match="no fields"):
        compare([{}] * 2000, "csv")
    with pytest.raises(Unfit, match="over 3 different fields"):
        compare([{name: 1} for name in "abcd" for _ in range(300)], "csv")
