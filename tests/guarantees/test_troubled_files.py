import errno
import os
import shutil

import pytest

from lake_pipeline.ingest import load
from lake_pipeline.ingest.convert import convert
from lake_pipeline.ingest.workers import Workers
from lake_pipeline.monitor.health import health_of
from tests.support.lake import CHECKOUT, shift

ONE, TWO = b"id,n\n1,1\n", b"id,n\n2,2\n"


def convert_with_accidents(task):
    if task.name == "crash.csv":
        os.abort()
    if task.name == "full.csv":
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
    return convert(task)


@pytest.fixture
def unlucky_lake(lake, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", str(CHECKOUT))
    monkeypatch.setattr(load, "convert", convert_with_accidents)
    with Workers() as lake.workers:
        yield lake.configure({"feed": {}})


def test_a_file_that_always_kills_its_worker_is_rejected_alone(unlucky_lake):
    unlucky_lake.drop("feed", {f"{number}.csv": ONE for number in range(30)} | {"crash.csv": ONE})
    unlucky_lake.load("feed")
    [rejected] = [delivery for delivery in unlucky_lake.deliveries("feed") if delivery.status != "loaded"]
    assert (rejected.source_name, rejected.status) == ("crash.csv", "rejected")
    assert "worker process" in rejected.error
    assert (len(unlucky_lake.files("feed")), unlucky_lake.waiting("feed")) == (30, [])


def test_a_full_disk_fails_the_run_and_rejects_nothing(unlucky_lake, monkeypatch):
    unlucky_lake.drop("feed", {"full.csv": ONE})
    with pytest.raises(Exception, match="No space left"):
        unlucky_lake.load("feed")
    assert (unlucky_lake.deliveries("feed"), unlucky_lake.waiting("feed")) == ([], ["full.csv"])

    monkeypatch.undo()
    unlucky_lake.load("feed")
    assert [delivery.status for delivery in unlucky_lake.deliveries("feed")] == ["loaded"]


def test_a_file_replaced_during_its_load_is_not_deleted(any_lake, monkeypatch):
    lake = any_lake.configure({"feed": {}})
    lake.drop("feed", {"a.csv": ONE})
    with monkeypatch.context() as patch:
        version = load.reading_version
        patch.setattr(load, "reading_version", lambda feed: lake.drop("feed", {"a.csv": TWO}) or version(feed))
        lake.load("feed")
    assert lake.waiting("feed") == ["a.csv"]

    for _ in range(2):  # the first load finds that it is not the old file with new tags
        lake.load("feed")
    assert lake.archived("feed") == [("a.csv", ONE), ("a.csv", TWO)]
    assert (sorted(lake.files("feed").values()), lake.waiting("feed")) == ([ONE, TWO], [])


def test_a_leased_blob_is_loaded_once_and_reported_by_name(azure_lake, azurite):
    lake = azure_lake.configure({"feed": {}})
    lake.drop("feed", {"held.csv": ONE, "free.csv": TWO})
    lease = azurite.client("input").get_blob_client("feed", "held.csv").acquire_lease()
    lake.load("feed")
    assert lake.waiting("feed") == ["held.csv"]
    assert "lease" in health_of(lake.catalog("feed"), lake.clock()).left_waiting["held.csv"]

    lease.release()
    lake.load("feed")
    assert (len(lake.archived("feed")), len(lake.files("feed")), lake.waiting("feed")) == (2, 2, [])


def test_an_altered_archive_copy_reaches_neither_lake_nor_view_and_is_mended_by_sending_again(lake):
    views = {"v": {"spec": lake.write("v.json", shift({"id": "id"}))}}
    lake.configure({"feed": {"views": views}}).drop("feed", {"a.csv": ONE})
    lake.load("feed")
    [delivery] = lake.deliveries("feed")
    lake.write(f"data/archive/{delivery.archive_path}", TWO)
    lake.backfill("feed", force=True)
    assert (list(lake.files("feed").values()), lake.records("views")) == ([ONE], [{"id": "1"}])
    assert list(lake.catalog("feed").ledger(lake.today).unreadable) == [delivery.archive_path]

    shutil.rmtree(lake.folder / "data/lake")
    lake.backfill("feed")
    assert lake.files("feed") == {}

    lake.drop("feed", {"a.csv": ONE})
    lake.load("feed")
    assert (lake.archived("feed")[-1], list(lake.files("feed").values())) == (("a.csv", ONE), [ONE])
    assert lake.catalog("feed").ledger(lake.today).unreadable == {}


def test_a_lost_archive_is_reported_and_its_files_can_still_be_superseded(lake):
    lake.configure({"feed": {"resend": "replace"}}).drop("feed", {"a.csv": ONE})
    lake.load("feed")
    shutil.rmtree(lake.folder / "data/archive")
    assert "missing from the archive" in lake.cli("backfill", "--from", lake.today, "--to", lake.today, exits=1).stderr
    assert list(lake.files("feed").values()) == [ONE]

    lake.drop("feed", {"a.csv": TWO})
    lake.load("feed")
    assert list(lake.files("feed").values()) == [TWO]


def test_a_renamed_feed_that_keeps_its_container_keeps_its_deliveries(lake):
    lake.configure({"old": {}}).drop("old", {"a.csv": ONE})
    lake.load("old")
    lake.configure({"new": {"container": "old"}}).drop("new", {"a.csv": ONE})
    lake.load("new")
    assert list(lake.files("new").values()) == [ONE]


def test_a_damaged_metadata_table_is_made_again(lake):
    lake.configure({"feed": {}}).drop("feed", {"a.csv": ONE})
    lake.load("feed")
    lake.write(f"data/lake/{next(iter(lake.files('metadata/table')))}", "damaged")
    shutil.rmtree(lake.folder / "data/lake/_state")
    lake.backfill("feed")
    assert len(lake.deliveries("feed")) == 1


def test_a_value_that_cannot_be_shown_stops_nothing(lake):
    lake.configure({"feed": {}}).drop("feed", {"a.json": '{"a": ' + "1" * 5000 + "}"})
    lake.load("feed")
    assert lake.waiting("feed") == []


def test_hard_links_are_all_loaded_and_symbolic_links_are_reported(lake):
    lake.configure({"feed": {}}).drop("feed", {"0.csv": ONE})
    folder = lake.folder / "data/input/feed"
    for number in range(1, 5):
        os.link(folder / "0.csv", folder / f"{number}.csv")
    os.symlink(lake.folder / "lake.yaml", folder / "link.csv")
    lake.load("feed")
    assert (len(lake.files("feed")), lake.waiting("feed")) == (5, [])
    assert list(health_of(lake.catalog("feed"), lake.clock()).left_waiting) == ["link.csv"]


def test_a_read_only_input_is_loaded_with_its_views_and_reported(lake, monkeypatch):
    lake.configure({"feed": {"views": {"v": {"spec": lake.write("v.json", shift({"id": "id"}))}}}})
    lake.drop("feed", {"a.csv": ONE})
    monkeypatch.setattr(os, "access", lambda path, mode: mode != os.W_OK)  # root may write anywhere
    lake.load("feed")
    assert lake.records("views") == [{"id": "1"}]
    assert "read-only" in health_of(lake.catalog("feed"), lake.clock()).left_waiting["a.csv"]
