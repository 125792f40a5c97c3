"""State of more than one page, and runs of more than one group of days."""

import tracemalloc
from datetime import timedelta

import pytest

from lake_pipeline.catalog import pages
from lake_pipeline.ingest import overlap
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
    monkeypatch.setattr(pages, "_ENTRIES_ON_A_PAGE", 2)
    monkeypatch.setattr(overlap, "_FILES_AT_ONCE", 8)
    lake_with(lake, DAYS[:5], 5)
    lake.load("f")
    catalog, loaded = lake.catalog("f"), lake.deliveries("f")
    assert (len(loaded), lake.waiting("f"), catalog.queue().claims, catalog.queue().pending) == (25, [], {}, {})
    assert sorted(record["key"] for record in lake.records("views")) == sorted([*range(5)] * 5)
    assert [file for day in DAYS[:5] for file in catalog.ledger(day).deliveries()] == loaded
    assert len(catalog.view_ledger("v", START).files) == 5
    lake.backfill("f", *DAYS[:5])
    assert lake.deliveries("f") == loaded


def test_a_backfill_of_more_days_needs_no_more_memory(lake, monkeypatch):
    monkeypatch.setattr(overlap, "_FILES_AT_ONCE", 100)
    lake_with(lake, DAYS[:20], 100)
    lake.load("f")

    def peak(days):
        tracemalloc.start()
        try:
            lake.backfill("f", *days)
            return tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    assert peak(DAYS[:20]) < 2 * peak(DAYS[:2])


def test_a_ledger_with_a_damaged_page_is_made_again(lake):
    lake_with(lake, [START], 3)
    lake.load("f")
    catalog = lake.catalog("f")
    path = catalog.paths.ledger(START)
    catalog.lake.put({path: catalog.lake.read(path)[:-40]})
    assert [made.fingerprint for made in catalog.ledger(START).files.values()] == [""] * 3
    lake.backfill("f", START)
    assert [made.published for made in catalog.ledger(START).files.values()] == [True] * 3
