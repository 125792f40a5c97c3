"""Each folder under cases/ holds a file as someone sent it, and what reading it must give."""

import csv
import json
from decimal import Decimal
from pathlib import Path

import pyarrow.parquet
import pytest

from lake_pipeline import formats
from tests.formats.reading import records_in_lake_csv, records_of, typed

CASES = sorted((Path(__file__).parent / "cases").iterdir())
assert CASES, "no cases found"


def load(folder):
    [path] = folder.glob("input*")
    return path, json.loads((folder / "case.json").read_text(encoding="utf-8"), parse_float=Decimal)


def names_the_cause(rejection, path, case):
    name, _, message = str(rejection).partition(": ")
    words = case.get("rejected") or case.get("or_rejected", [])
    return name == path.name and any(word in message.lower() for word in words)


@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_records(folder):
    path, case = load(folder)
    try:
        records = records_of(path, **case["feed"])
    except formats.Rejected as rejection:
        assert names_the_cause(rejection, path, case), rejection
        return
    assert "rejected" not in case
    if "count" in case:
        assert (len(records), typed(records[-1])) == (case["count"], typed(case["last"]))
    else:
        assert typed(records) == typed(case["records"])


@pytest.mark.parametrize("lake_format", ["csv", "parquet"])
@pytest.mark.parametrize("folder", CASES, ids=lambda folder: folder.name)
def test_the_lake_file_holds_the_same(folder, lake_format, tmp_path):
    path, case = load(folder)
    target = tmp_path / "lake"
    try:
        detected = formats.convert(path, path.name, formats.ReadOptions(**case["feed"]), lake_format, target)
    except formats.Rejected as rejection:
        assert names_the_cause(rejection, path, case), rejection
        return
    expected = case.get("records", [case.get("last")])
    if detected.suffix == ".jsonl":
        rows = [json.loads(line, parse_float=Decimal) for line in target.read_bytes().splitlines()]
    elif detected.suffix == ".csv":
        with open(target, encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        read_back = records_in_lake_csv(target, case["feed"].get("columns", {}), 1 << 20)
        assert typed(read_back[len(rows) - len(expected) :]) == typed(expected)
        expected = [{name: as_csv(value) for name, value in record.items()} for record in expected]
    else:
        rows = pyarrow.parquet.read_table(target).to_pylist()
        rows[-50:] = [{name: as_case(value) for name, value in row.items()} for row in rows[-50:]]
        decimals = [name for name, kind in case["feed"].get("columns", {}).items() if kind == "decimal"]
        expected = [record | {name: Decimal(record[name]) for name in decimals if record[name]} for record in expected]
    assert detected.rows == len(rows) == case.get("count", len(expected))
    assert rows[len(rows) - len(expected) :] == expected


def as_csv(value):
    return "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)


def as_case(value):
    if isinstance(value, float):
        return Decimal(repr(value))
    return value.isoformat() if hasattr(value, "isoformat") else value
