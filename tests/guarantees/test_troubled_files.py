import errno
import os

import pytest

from lake_pipeline.ingest import load
from lake_pipeline.ingest.convert import convert
from lake_pipeline.ingest.workers import Workers
from lake_pipeline.monitor.health import health_of
from tests.support.lake import CHECKOUT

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


def test_an_archive_copy_that_was_tampered_with_does_not_reach_the_lake(lake):
    lake.configure({"feed": {}}).drop("feed", {"a.csv": ONE})
    lake.load("feed")
    [delivery] = lake.deliveries("feed")
    lake.write(f"data/archive/{delivery.archive_path}", TWO)
    lake.backfill("feed", force=True)
    assert list(lake.files("feed").values()) == [ONE]
    assert list(lake.catalog("feed").ledger(lake.today).unreadable) == [delivery.archive_path]
