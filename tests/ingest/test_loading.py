import hashlib
import json
import re
from datetime import UTC, date, datetime

import duckdb
import pandas as pd
import pyarrow.dataset
import pytest

from tests.support.lake import shift

GERMAN = "Nr;Ort;Betrag\r\n007;Köln;1.234,50\r\n008;Gießen;3,00\r\n".encode("cp1252")
CLEAN = 'Nr,Ort,Betrag\n007,Köln,"1.234,50"\n008,Gießen,"3,00"\n'.encode()
FIELDS = [
    "file_id",
    "feed",
    "partition_date",
    "source_name",
    "size_bytes",
    "sha256",
    "registered_at",
    "loaded_at",
    "status",
    "error",
    "warnings",
    "format",
    "encoding",
    "delimiter",
    "sheet",
    "rows",
    "columns",
    "archive_path",
    "lake_path",
    "run_id",
    "format_version",
]


def table(*values):
    return "".join(f"{line}\n" for line in ["id,name", *(f"{value},x" for value in values)])


def at(lake, *moment):
    lake.clock = lambda: datetime(*moment, tzinfo=UTC)


def test_a_file_is_archived_converted_recorded_and_deleted(any_lake):
    lake = any_lake.configure({"big_orders": {}})
    lake.drop("big_orders", {"north/Köln.csv": GERMAN})
    lake.load("big_orders")

    [delivery] = lake.deliveries("big_orders")
    guid, day = delivery.file_id, lake.today
    assert lake.waiting("big_orders") == []
    assert lake.archived("big_orders") == [("north/Köln.csv", GERMAN)]
    assert re.fullmatch(rf"big-orders/{day}/\d{{8}}T[\d.]+Z_{guid}/north/Köln.csv", delivery.archive_path)
    assert lake.files("big_orders") == {f"big_orders/partition_date={day}/{guid}.csv": CLEAN}
    record = json.loads(lake.files("metadata/files")[f"metadata/files/big_orders/partition_date={day}/{guid}.json"])
    assert list(record) == FIELDS
    assert record["sha256"] == hashlib.sha256(GERMAN).hexdigest()
    assert [record[name] for name in ("status", "encoding", "delimiter", "rows")] == ["loaded", "cp1252", ";", 2]


def test_a_broken_file_stops_only_itself_and_loads_once_the_feed_is_mended(any_lake):
    lake = any_lake.configure({"f": {"columns": {"id": "int"}}})
    lake.drop("f", {"good.csv": table(1), "bad.csv": table("A7")})
    lake.load("f")
    bad, good = lake.deliveries("f")
    assert (bad.status, bad.lake_path, good.status) == ("rejected", None, "loaded")
    assert "A7" in bad.error
    assert lake.waiting("f") == []

    lake.configure({"f": {}}).backfill("f")
    assert [(d.status, d.error) for d in lake.deliveries("f")] == [("loaded", None)] * 2
    assert len(lake.files("f")) == 2


def test_the_same_file_is_one_delivery_and_another_under_its_name_is_a_second(lake):
    lake.configure({"f": {}})
    for content in (table(1), table(1), table(2), table(1)):
        lake.drop("f", {"a.csv": content})
        lake.load("f")
    assert [content.decode() for _, content in lake.archived("f")] == [table(1), table(2)]
    assert sorted(lake.files("f").values()) == [table(1).encode(), table(2).encode()]
    assert lake.waiting("f") == []


def test_a_deleted_lake_comes_back_byte_for_byte(any_lake):
    lake = any_lake
    views = {"v": {"spec": lake.write("v.json", shift({"id": "key"})), "route_by": "key"}}
    lake.configure({"f": {"views": views, "resend": "replace"}})
    for content in (table(1), table(2), table(1)):
        lake.drop("f", {"a.csv": content, "b.json": [{"id": 1.5}], "c.xml": "<a><id>1</id>", "d.csv": GERMAN})
        lake.load("f")
    before = lake.files("f") | lake.files("views")
    statuses = [(d.file_id, d.status, d.archive_path, d.registered_at) for d in lake.deliveries("f")]

    store = lake.catalog("f").lake
    store.delete(sorted(store.walk("")))
    lake.backfill("f")
    assert lake.files("f") | lake.files("views") == before
    assert [(d.file_id, d.status, d.archive_path, d.registered_at) for d in lake.deliveries("f")] == statuses


@pytest.mark.parametrize("lost", ["f", "views", "metadata/files", "metadata/table", "_state"])
def test_a_backfill_makes_what_is_missing(lake, lost):
    lake.configure({"f": {"views": {"v": {"spec": lake.write("v.json", shift({"id": "key"}))}}}})
    lake.drop("f", {"a.csv": table(1), "b.csv": table(2)})
    lake.load("f")
    before = lake.files("")
    lake.catalog("f").lake.delete(list(lake.files(lost)))
    lake.backfill("f")
    assert lake.files("").keys() == before.keys()


def test_a_backfill_with_nothing_stale_writes_nothing_unless_forced(lake):
    lake.configure({"f": {"views": {"v": {"spec": lake.write("v.json", shift({"id": "key"}))}}}})
    lake.drop("f", {"a.csv": table(1), "bad.json": "{"})
    lake.load("f")

    def written():
        files = (path for path in (lake.folder / "data").rglob("*.*") if path.is_file())
        return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in files}

    before = written()
    lake.backfill("f")
    assert written() == before
    lake.backfill("f", force=True)
    rewritten = {path.relative_to(lake.folder).parts[1:3] for path, mark in written().items() if before[path] != mark}
    assert rewritten >= {("lake", "f"), ("lake", "views"), ("lake", "metadata")}
    assert not any(place == "archive" for place, _ in rewritten)


def test_another_lake_format_leaves_no_old_files(lake):
    lake.configure({"f": {}}).drop("f", {"a.csv": table(1)})
    lake.load("f")
    lake.configure({"f": {"lake_format": "parquet"}}).backfill("f")
    assert [path.rpartition(".")[2] for path in lake.files("f")] == ["parquet"]


def test_a_corrected_file_supersedes_and_the_last_one_sent_wins(any_lake):
    lake = any_lake
    lake.configure({"f": {"resend": "replace", "views": {"v": {"spec": lake.write("v.json", shift({"id": "key"}))}}}})
    for value in "ABA":
        lake.drop("f", {"a.csv": table(value)})
        lake.load("f")
        assert list(lake.files("f").values()) == [table(value).encode()]
        assert lake.records("views") == [{"key": value}]
    assert [delivery.status for delivery in lake.deliveries("f")] == ["superseded", "loaded"]
    assert {content.decode() for _, content in lake.archived("f")} == {table("A"), table("B")}


def test_a_broken_correction_does_not_take_the_good_file_away(lake):
    lake.configure({"f": {"resend": "replace"}})
    for content in ('{"id": 1}', '{"id": '):
        lake.drop("f", {"a.json": content})
        lake.load("f")
    assert [delivery.status for delivery in lake.deliveries("f")] == ["loaded", "rejected"]
    assert lake.records("f") == [{"id": 1}]


def test_files_go_to_the_day_in_their_name_or_to_today_with_a_warning(lake):
    lake.configure({"f": {"date_from_name": "o_%Y%m%d*"}})
    at(lake, 2026, 3, 1, 12)
    names = ["o_20250704.csv", "O_20250705_b.CSV", "o_20250231.csv", "o_19990101.csv", "o_20260302.csv", "x.csv"]
    lake.drop("f", dict.fromkeys(names, table(1)))
    lake.load("f")
    found = {d.source_name: (str(d.partition_date), len(d.warnings)) for d in lake.deliveries("f")}
    assert found == dict(zip(names, [("2025-07-04", 0), ("2025-07-05", 0), *[("2026-03-01", 1)] * 4], strict=True))


@pytest.mark.parametrize(
    ("moment", "day"),
    [
        ((2026, 3, 28, 23, 0), date(2026, 3, 29)),
        ((2026, 3, 29, 21, 59), date(2026, 3, 29)),
        ((2026, 3, 29, 22, 0), date(2026, 3, 30)),
        ((2026, 10, 25, 22, 59), date(2026, 10, 25)),
        ((2026, 10, 25, 23, 0), date(2026, 10, 26)),
    ],
)
def test_days_follow_the_time_zone_when_clocks_change(lake, moment, day):
    lake.configure({"f": {}}, timezone="Europe/Berlin").drop("f", {"a.csv": table(1)})
    at(lake, *moment)
    lake.load("f")
    assert [delivery.partition_date for delivery in lake.deliveries("f")] == [day]


def test_unfinished_and_unwanted_files_stay_in_the_input(lake):
    left = [".a.csv", "a.csv.part", "a.csv.tmp", "notes.txt", "~$a.csv"]
    lake.configure({"f": {"pattern": "*.csv*"}}).drop("f", dict.fromkeys([*left, "B.CSV"], table(1)))
    with open(lake.folder / "data/input/f/open.csv", "w") as writer:
        print("id,name", file=writer, flush=True)
        lake.load("f")
    assert lake.waiting("f") == sorted([*left, "open.csv"])
    assert [name for name, _ in lake.archived("f")] == ["B.CSV"]


def test_a_fresh_file_is_left_to_settle(lake):
    lake.configure({"f": {"settle_seconds": 60}}).drop("f", {"a.csv": table(1)})
    lake.load("f")
    assert (lake.waiting("f"), lake.archived("f")) == (["a.csv"], [])


def test_no_name_is_lost_or_leaves_its_folder(any_lake):
    lake = any_lake.configure({"f": {"format": "csv"}})
    names = ["a%2F#?.csv", "a../b", "ü" * 125 + ".csv", "a b.csv ", "new\nline.csv"]
    if not lake.storage:
        names += ["..\\..\\up.csv", "latin\udce9.csv", "latin\udce8.csv"]
    else:
        names.remove("new\nline.csv")
    folder = lake.folder / "data/input/f"
    for number, name in enumerate(names):
        if lake.storage:
            lake.drop("f", {name: table(number)})
        else:
            lake.write(folder / name, table(number))
    lake.load("f")
    assert lake.waiting("f") == []
    assert sorted(lake.files("f").values()) == sorted(table(number).encode() for number in range(len(names)))
    assert len({delivery.source_name for delivery in lake.deliveries("f")}) == len(names)


def test_other_tools_read_each_folder_as_one_table(lake):
    lake.configure({"f": {"date_from_name": "%Y%m%d*", "lake_format": "parquet", "columns": {"id": "int"}}})
    lake.drop("f", {"20250101.csv": table(1, 2), "20250102.csv": table(3), "20250102b.csv": table("x")})
    lake.load("f")
    root = lake.folder / "data/lake"

    assert sorted(pd.read_parquet(root / "f")["id"]) == [1, 2, 3]
    metadata = pyarrow.dataset.dataset(root / "metadata/table", partitioning="hive").to_table()
    assert sorted(metadata.column_names) == sorted(FIELDS)
    joined = duckdb.sql(f"""
        select m.source_name, sum(d.id) from read_parquet('{root}/f/*/*', filename = true) d
        join read_parquet('{root}/metadata/table/*/*/*') m on ends_with(d.filename, m.lake_path) group by 1 order by 1
    """)
    assert joined.fetchall() == [("20250101.csv", 3), ("20250102.csv", 3)]


def test_a_column_named_like_the_folders_keeps_its_values(lake):
    view = {"spec": lake.write("v.json", shift({"*": "&"})), "format": "parquet"}
    lake.configure({"f": {"lake_format": "parquet", "views": {"v": view}}})
    lake.drop("f", {"a.csv": "id,partition_date\n1,2020-02-02\n"})
    lake.load("f")
    for folder in ("f", "views/f/v"):
        assert list(pd.read_parquet(lake.folder / "data/lake" / folder)["partition_date_2"]) == ["2020-02-02"]
    assert lake.deliveries("f")[0].warnings
