"""State of more than one page, and runs of more than one group of days."""

import os
import tracemalloc
from datetime import timedelta
from functools import partial

import pytest

from lake_pipeline.catalog.compact import shelf, tape
from lake_pipeline.ingest import overlap, session
from lake_pipeline.ingest.overlap import day_groups
from tests.support.lake import START, shift

DAYS = [START + timedelta(number) for number in range(40)]


def lake_with(lake, days, files):
    views = {"v": {"spec": lake.write("v.json", shift({"id": "key"}))}}
    lake.configure({"f": {"date_from_name": "%Y%m%d*", "views": views}})
    lake.drop("f", {f"{day:%Y%m%d}_{number}.json": {"id": number} for day in days for number in range(files)})


@pytest.mark.parametrize(
    ("files", "lengths"),
    [([0] * 40, [40]), ([5000] * 3, [1, 1, 1]), ([700] * 7, [3, 3, 1]), ([0] * 9 + [3000] * 10, [17, 1, 1])],
)
def test_days_are_grouped_by_their_files(files, lengths):
    sizes = dict(zip(DAYS, files, strict=False))
    groups = [dict(group) for group in day_groups(list(sizes), sizes.get, lambda size: size)]
    assert list(map(len, groups)) == lengths
    assert [item for group in groups for item in group.items()] == list(sizes.items())


def test_every_page_and_group_is_loaded_once(lake, monkeypatch):
    monkeypatch.setattr(overlap, "_FILES_AT_ONCE", 8)
    lake_with(lake, DAYS[:5], 5)
    lake.load("f")
    catalog, loaded = lake.catalog("f"), lake.deliveries("f")
    assert (len(loaded), lake.waiting("f"), len(catalog.queue().claims), catalog.queue().pending) == (25, [], 0, {})
    assert sorted(record["key"] for record in lake.records("views")) == sorted([*range(5)] * 5)
    assert [file for day in DAYS[:5] for file in catalog.ledger(day).deliveries()] == loaded
    assert len(catalog.view_ledger("v", START).files) == 5
    lake.backfill("f", *DAYS[:5])
    assert lake.deliveries("f") == loaded


def peak_memory(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_a_backfill_of_more_days_needs_no_more_memory(lake, monkeypatch):
    monkeypatch.setattr(overlap, "_FILES_AT_ONCE", 100)
    monkeypatch.setattr(shelf, "_ENTRIES_IN_MEMORY", 100)
    monkeypatch.setattr(tape, "_ENTRIES_IN_MEMORY", 100)
    lake_with(lake, DAYS[:20], 100)
    lake.load("f")
    few, many = (peak_memory(partial(lake.backfill, "f", *DAYS[:count])) for count in (2, 20))
    assert many < 2 * few


def test_a_day_of_more_files_needs_no_more_memory(lake, monkeypatch):
    monkeypatch.setattr(session, "_BATCH_FILES", 50)
    monkeypatch.setattr(shelf, "_ENTRIES_IN_MEMORY", 20)
    monkeypatch.setattr(tape, "_ENTRIES_IN_MEMORY", 20)
    peaks = []
    for day, files in zip(DAYS, (1, 150, 1500), strict=False):  # the first load also imports
        lake_with(lake, [day], files)
        peaks.append(peak_memory(partial(lake.load, "f")))
    assert len(lake.records("views")) == 1651
    assert (peaks[2] - peaks[1]) / 1350 < 500, peaks  # bytes a file; kept as objects, each takes 3,000


def test_a_stranger_with_an_odd_name_in_the_lake_or_the_archive_is_left_alone(lake):
    lake_with(lake, [START], 3)
    lake.load("f")
    loaded = lake.deliveries("f")
    ours = [lake.folder / "data/lake" / loaded[0].lake_path, lake.folder / "data/archive" / loaded[0].archive_path]
    strangers = [path.with_name(os.fsdecode(b"K\xf6ln.json")) for path in ours]
    for stranger in strangers:
        stranger.write_text("{}")
    lake.backfill("f", START)
    assert (lake.deliveries("f"), [stranger.read_text() for stranger in strangers]) == (loaded, ["{}", "{}"])


def test_two_files_that_the_archive_spells_alike_are_both_loaded(lake, monkeypatch):
    monkeypatch.setattr(overlap, "_FILES_AT_ONCE", 1)
    lake_with(lake, DAYS[:2], 1)
    odd = os.fsdecode(f"{START:%Y%m%d}_K\xf6ln.json".encode("cp1252"))
    for number, name in enumerate([odd, lake.catalog("f").archive.storable_name(odd)], 7):
        lake.write(f"data/input/f/{name}", {"id": number})
    lake.load("f")
    lake.load("f")
    assert (sorted(record["id"] for record in lake.records("f")), lake.waiting("f")) == ([0, 0, 7, 8], [])


def test_a_ledger_with_a_damaged_page_is_made_again(lake):
    lake_with(lake, [START], 3)
    lake.load("f")
    catalog = lake.catalog("f")
    path = catalog.paths.ledger(START)
    catalog.lake.put({path: catalog.lake.read(path)[:-40]})
    assert [made.fingerprint for made in catalog.ledger(START).files.values()] == [""] * 3
    lake.backfill("f", START)
    assert [made.published for made in catalog.ledger(START).files.values()] == [True] * 3
