"""A lake as each format version stored it. These folders are never made again: later releases must open them."""

import shutil
from datetime import date
from pathlib import Path

import pytest

from lake_pipeline import read_feed, read_metadata, read_view
from lake_pipeline.catalog.delivery import FORMAT_VERSION


@pytest.mark.parametrize("version", range(1, FORMAT_VERSION + 1))
def test_a_stored_lake_opens_whole_and_is_rebuilt_under_its_names(lake, version):
    shutil.copytree(Path(__file__).with_name(f"format_{version}"), lake.folder, dirs_exist_ok=True)
    assert sorted(read_metadata(config=lake.config)["status"]) == ["loaded", "rejected", "superseded"]
    assert list(read_feed("orders", config=lake.config)["town"]) == ["Köln"]
    assert list(read_view("orders", "v", config=lake.config)["key"]) == ["2"]

    stored = lake.files("orders") | lake.files("views")
    lake.backfill("orders", date(2026, 1, 5))
    assert lake.files("orders") | lake.files("views") == stored
    shutil.rmtree(lake.folder / "data/lake")
    lake.backfill("orders", date(2026, 1, 5))
    assert lake.files("orders") | lake.files("views") == stored
