import gzip
import io
import json
import re

import duckdb
import pandas as pd
import pytest

from tests.support.lake import shift

COPY = shift({"*": "&"})


def configure(lake, spec=COPY, feed=None, plugins=(), **view):
    views = {"v": {"spec": lake.write("v.json", spec), **view}}
    return lake.configure({"f": {"views": views, **(feed or {})}}, plugins=list(plugins))


def load(lake, files):
    lake.drop("f", files)
    lake.load("f")


def results(lake, view="v"):
    return {result.source_name: result for result in lake.catalog("f").view_ledger(view, lake.today).files.values()}


def test_a_list_fans_out_and_nulls_are_dropped_and_counted(lake):
    configure(lake, shift({"items": {"*": "[]"}}))
    load(lake, {"a.jsonl": '{"items": [{"n": 1}, {"n": 2}]}\n{"other": 1}\n{"items": [{"n": 3}]}\n'})
    assert lake.records("views") == [{"n": 1}, {"n": 2}, {"n": 3}]
    assert (results(lake)["a.jsonl"].rows, results(lake)["a.jsonl"].dropped) == (3, 1)


@pytest.mark.parametrize("lake_format", ["csv", "parquet"])
def test_a_view_of_a_table_sees_the_declared_types(lake, lake_format):
    configure(lake, feed={"lake_format": lake_format, "columns": {"n": "int", "on": "date", "ok": "bool"}})
    load(lake, {"a.csv": "n;on;ok;zip\n1;31.01.2026;true;01067\n"})
    assert lake.records("views") == [{"n": 1, "on": "2026-01-31", "ok": True, "zip": "01067"}]
    assert results(lake)["a.csv"].warning is None


@pytest.mark.parametrize("lake_format", ["csv", "parquet"])
@pytest.mark.parametrize(
    ("content", "spec", "records"),
    [
        ("partition_date,a\nx,1\n", COPY, [{"partition_date": "x", "a": "1"}]),
        ("a,b\nNA,NA\n1,NA\n", COPY, [{"a": None, "b": None}, {"a": "1", "b": None}]),
        ("a\nNA\nx\n", COPY, [{"a": None}, {"a": "x"}]),
        ("a,b\n1,2\n3,4\n", shift({"absent": "x", "#yes": "seen"}), [{"seen": "yes"}] * 2),
        ("a,b,c\n1,2,3\n", shift({"c": {"@(1,b)": "x"}}), [{"x": "2"}]),
    ],
)
def test_a_view_of_a_table_is_the_same_in_either_lake_format(lake, lake_format, content, spec, records):
    load(configure(lake, spec, {"lake_format": lake_format, "null_values": ["NA"]}), {"a.csv": content})
    assert lake.records("views") == records


@pytest.mark.parametrize(("name", "content"), [("a.csv", "n,code\n1,007\n"), ("a.json", {"n": "1", "code": "007"})])
@pytest.mark.parametrize("alter", [lambda text: text[:-3], lambda text: text.replace(b"7", b"8"), lambda _: b""])
def test_a_view_is_made_from_the_archive_if_the_lake_file_was_altered(lake, name, content, alter):
    load(configure(lake), {name: content})
    lake.catalog("f").lake.put({path: alter(text) for path, text in lake.files("f").items()})
    configure(lake, shift({"n": "n", "code": "c"})).backfill("f")
    assert lake.records("views") == [{"n": "1", "c": "007"}]
    assert "the lake file is not as it was written" in results(lake)[name].warning
    lake.backfill("f", force=True)
    assert results(lake)[name].warning is None


@pytest.mark.parametrize(
    "view", [{}, {"scope": "document"}, {"format": "csv"}, {"format": "parquet"}, {"route_by": "x"}]
)
@pytest.mark.parametrize("number", ["123456789012345678901234567890", "0.1234567890123456789012"])
def test_a_view_keeps_every_digit_of_a_number(lake, view, number):
    configure(lake, **view)
    load(lake, {"a.json": f'{{"n":{number}}}'})
    [(path, content)] = lake.files("views").items()
    assert number in (pd.read_parquet(io.BytesIO(content))["n"][0] if path.endswith("parquet") else content.decode())


def test_a_document_view_sees_the_file_as_it_was_sent(lake):
    spec = shift({"shop": "shop", "items": {"*": {"n": "all[]"}}})
    configure(lake, spec, {"record_path": "items"}, scope="document")
    load(lake, {"a.json": {"shop": "s", "items": [{"n": 1}, {"n": 2}]}})
    assert lake.records("views") == [{"shop": "s", "all": [1, 2]}]


def test_a_document_past_the_limit_points_to_record_scope(lake):
    configure(lake, scope="document", max_document_mb=0.001)
    load(lake, {"a.json": [{"n": n} for n in range(1000)]})
    assert "scope: record" in results(lake)["a.json"].error


def test_attributes_are_plain_text(lake):
    spec = [{"operation": "default", "spec": {"from": "${filename}", "${feed}": "${partition_date} $${uuid}"}}]
    configure(lake, spec)
    load(lake, {"in/@(1,a).&*[].json": {}})
    assert lake.records("views") == [{"from": "@(1,a).&*[].json", "f": f"{lake.today} ${{uuid}}"}]


def look_up(lake, name, content, options):
    spec = [{"operation": "modify-overwrite", "spec": {"country": "^countries.@(1,code).name"}}]
    configure(lake, spec, lookups={"countries": {"path": lake.write(name, content), **options}})
    load(lake, {"a.json": {"code": "DE"}})


@pytest.mark.parametrize(
    ("name", "content", "options"),
    [
        ("c.json", {"DE": {"name": "Germany"}}, {}),
        ("c.json", {"all": [{"name": "Germany", "iso": "DE"}]}, {"key": "iso", "record_path": "all"}),
        ("c.csv", "code;name\nDE ;Germany\nAT;Austria\n", {}),
        ("c.csv", ",code,name\n0,DE,Germany\n", {"key": "code"}),
        ("c.csv", "code,name\nDE,Germany\nTOTAL,All\n", {"skip_footer": 0}),
        ("c.csv.gz", gzip.compress(b"code,name\nDE,Germany\n", mtime=0), {}),
    ],
)
def test_lookups(lake, name, content, options):
    look_up(lake, name, content, options)
    assert lake.records("views") == [{"code": "DE", "country": "Germany"}]


@pytest.mark.parametrize(
    ("name", "content", "options", "reason"),
    [
        ("c.csv", ",code,name\n0,DE,Germany\n", {}, "name the field that is its key"),  # as pandas saves it
        ("c.json", [{"code": "DE", "name": "Germany"}], {}, "name the field that is its key"),
        ("c.csv", "code,name\nDE,Germany\n", {"key": "iso"}, "it has code, name"),
        ("c.csv", "code,name\nDE,Germany\nDE,Denmark\n", {}, "is on two rows"),
    ],
)
def test_a_lookup_without_a_clear_key_is_refused(lake, name, content, options, reason):
    look_up(lake, name, content, options)
    assert reason in results(lake)["a.json"].error


def test_check_finds_a_lookup_that_the_view_lacks(lake):
    spec = [{"operation": "modify-overwrite", "spec": {"country": "=toUpper(^countrys.@(1,code))"}}]
    configure(lake, spec, lookups={"countries": lake.write("c.json", {})})
    assert "reads ^countrys, which is not among the view's `lookups`: countries" in lake.cli("check", exits=1).stderr


def test_routes_are_encoded_and_read_back(lake):
    configure(lake, route_by="to", format="parquet")
    values = ["DE", "../up", "a/b=c%", "dot.", "Государственное бюджетное учреждение здравоохранения"]
    load(lake, {"a.json": [{"n": n, "to": value} for n, value in enumerate(values)]})
    assert {len(path.split("/")) for path in lake.files("views")} == {6}
    assert list(pd.read_parquet(lake.folder / "data/lake/views/f/v").sort_values("n")["to"]) == values


def test_a_record_that_cannot_be_routed_is_named_and_a_field_that_none_has_is_a_warning(lake):
    configure(lake, route_by="to")
    load(lake, {"a.json": [{"to": "x"}, {"to": ["y"]}], "b.json": {"ot": "x"}})
    assert results(lake)["a.json"].error.startswith("record 2: route_by: to holds a list")
    assert results(lake)["b.json"].warning == "route_by: no record has a value for to"


def test_a_parquet_view_keeps_its_types_across_a_file_without_values(lake):
    configure(lake, route_by="Größe EU", format="parquet")
    load(lake, {"a.json": [{"Größe EU": "a", "n": None}, {"Größe EU": "b", "n": 9}, {"Größe EU": "c b", "n": 10}]})
    query = 'select max(n), max("Größe EU") from read_parquet(?, union_by_name = true)'
    assert duckdb.execute(query, [f"{lake.folder}/data/lake/views/f/v/*/*/*"]).fetchall() == [(10, "c b")]


def test_a_tables_size_as_a_document_is_that_of_its_json(lake):
    configure(lake, scope="document", max_document_mb=1)
    load(lake, {"a.csv": f"{'long_name' * 10},b\n" + "1,2\n" * 200_000})
    assert "scope: record" in results(lake)["a.csv"].error


def test_too_many_routes_fail_the_view(lake):
    configure(lake, route_by="n", max_routes=3)
    load(lake, {"a.json": [{"n": n} for n in range(4)]})
    assert "max_routes" in results(lake)["a.json"].error
    assert lake.files("views") == {}


PLUGIN = """
import os
from lake_pipeline import jolt

@jolt.operation("picky")
def picky(document, spec):
    if document["n"] == "raise":
        raise ValueError("not this one")
    if document["n"] == "crash":
        os.abort()
    document["seen"] = True
    return document
"""


@pytest.mark.parametrize(("value", "reason"), [("raise", "record 2: .*not this one"), ("crash", "worker process")])
def test_a_failing_view_leaves_the_rest_alone(lake, value, reason):
    lake.write("picky_plugin.py", PLUGIN)
    views = {"v": {"spec": lake.write("v.json", [{"operation": "picky"}])}, "w": {"spec": lake.write("w.json", COPY)}}
    lake.configure({"f": {"views": views}}, plugins=["picky_plugin"])
    lake.drop("f", {"a.json": [{"n": 1}, {"n": value}], "b.json": [{"n": 3}]})
    report = lake.cli("load", exits=1).stdout

    assert re.search(reason, report)
    assert lake.records("views/f/v") == [{"n": 3, "seen": True}]
    assert sorted(map(str, lake.records("views/f/w"))) == sorted(map(str, lake.records("f")))
    assert len(lake.records("f")) == 3


def test_a_spec_that_gives_nothing_is_a_warning(lake):
    configure(lake, shift({"absent": "x"}))
    load(lake, {"a.json": {"n": 1}})
    assert (results(lake)["a.json"].error, results(lake)["a.json"].warning) == (
        None,
        "the spec gave nothing for this file",
    )


def test_a_changed_view_is_remade_alone_and_its_old_files_go(lake):
    load(configure(lake, route_by="n"), {"a.json": [{"n": 1}, {"n": 2}]})
    metadata = lake.files("metadata")
    configure(lake, shift({"n": "m"}), format="csv").backfill("f")
    assert list(lake.files("views").values()) == [b"m\n1\n2\n"]
    assert lake.files("metadata") == metadata


def test_a_spec_with_a_typing_mistake_keeps_what_was_made(lake):
    load(configure(lake), {"a.json": {"n": 1}})
    configure(lake, [{"operation": "shfit"}]).backfill("f")
    assert "shfit" in results(lake)["a.json"].error
    assert lake.records("views") == [{"n": 1}]
    configure(lake).backfill("f")
    assert results(lake)["a.json"].error is None


def test_a_large_file_is_shared_among_workers_and_keeps_its_order(lake):
    configure(lake, shift({"n": "n"}))
    load(lake, {"a.jsonl": "".join(json.dumps({"n": n, "filler": "x" * 500}) + "\n" for n in range(40_000))})
    assert [record["n"] for record in lake.records("views")] == list(range(40_000))


@pytest.mark.parametrize(("format", "read"), [("csv", pd.read_csv), ("parquet", pd.read_parquet)])
def test_a_large_file_is_exported_in_parts(lake, format, read):
    configure(lake, format=format, route_by="to")
    rows = [{"n": n, "to": "many" if n % 100 else "few", "filler": "x" * 500} for n in range(20_000)]
    rows[-1]["late"] = 1
    load(lake, {"a.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    files = dict(sorted(lake.files("views").items()))
    few, many = (read(io.BytesIO(content)) for content in files.values())
    assert (list(few["n"]), list(many["n"])) == (list(range(0, 20_000, 100)), [n for n in range(20_000) if n % 100])
    assert "late" not in few and many["late"].last_valid_index() == len(many) - 1
    assert results(lake)["a.jsonl"].size_bytes == sum(map(len, files.values()))


def test_a_part_that_does_not_fit_fails_the_view(lake):
    configure(lake, format="csv")
    rows = [{"filler": "x" * 500}] * 20_000 + [dict.fromkeys(map(str, range(17_000)), 1)]
    load(lake, {"a.jsonl": "".join(json.dumps(row) + "\n" for row in rows)})
    assert results(lake)["a.jsonl"].error == "the records have over 16,384 different fields; use format: jsonl"
    assert lake.files("views") == {}


@pytest.mark.parametrize("lake_format", ["csv", "parquet"])
def test_a_large_table_is_cut_between_its_records(lake, lake_format):
    configure(lake, feed={"lake_format": lake_format, "columns": {"n": "int"}})
    text = 'a "line",\n' * 40
    cell = text.replace('"', '""')
    load(lake, {"a.csv": "n,text\n" + "".join(f'{n},"{cell}"\n' for n in range(40_000))})
    assert lake.records("views") == [{"n": n, "text": text} for n in range(40_000)]
    assert results(lake)["a.csv"].warning is None


@pytest.mark.parametrize("note", ["plain", '"a ""b"",\n\\ \x01é"'])
@pytest.mark.parametrize("moves", [{"*": "row.&"}, {"@": "row"}, {"note": ["a", "b.c"], "x|ok": "b.&", "#1": "k"}])
def test_a_table_that_is_only_rearranged_gives_what_its_records_would(lake, moves, note):
    """A CSV lake file goes through the spec's template; with a Parquet lake, each record goes through the spec."""
    spec = [*shift(moves), {"operation": "modify-overwrite", "spec": {"from": "${filename}"}}]
    columns = {"n": "int", "x": "float", "ok": "bool"}
    configure(lake, spec, feed={"columns": columns})
    load(lake, {"a.csv": "n,x,ok,note\n" + "".join(f"{n},1e20,true,{note}\n{n},,,\n" for n in range(1500))})
    [filled] = lake.files("views").values()
    assert results(lake)["a.csv"].rows == filled.count(b"\n") == 3000
    configure(lake, spec, feed={"columns": columns, "lake_format": "parquet"}).backfill("f", force=True)
    assert list(lake.files("views").values()) == [filled]


@pytest.mark.parametrize("rows", [3, 3000], ids=["record by record", "with a template"])
@pytest.mark.parametrize("note", ["a: b", ": b", '"""a"": b"', '"\\"" ""a"": "'])
def test_the_text_beside_a_number_does_not_change_its_spelling(lake, note, rows):
    configure(lake, feed={"columns": {"x": "float"}})
    load(lake, {"a.csv": "x,note\n" + f"1e20,{note}\n" * rows})
    [lines] = lake.files("views").values()
    assert lines.count(b"1e+20") == rows
