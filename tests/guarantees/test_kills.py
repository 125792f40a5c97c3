"""kill -9 at random moments while two `load` commands race."""

import random
import subprocess
import sys
import time

import psutil
import pytest

from tests.guarantees.witness import assert_nothing_is_lost
from tests.support import lake as support
from tests.support.lake import shift
from tests.support.servers import eventually, kill_tree

TOO_EAGER = """
from contextlib import contextmanager
from lake_pipeline.cli import main
from lake_pipeline.ingest import archive

@contextmanager
def archive_and_delete(session, archives, batch, archive_only=archive._archiving):
    with archive_only(session, archives, batch):
        yield
    session.catalog.input.delete_unchanged([file.entry() for file in batch])

archive._archiving = archive_and_delete
main()
"""
STAGES = ["lake/feed", "archive/feed", "lake/views", "lake/metadata/files"]


def race_and_kill(lake, seed):
    chance, sent = random.Random(seed), {}
    lake.configure({"feed": {"views": {"v": {"spec": lake.write("v.json", shift({"id": "id"}))}}}})

    def files_in(stage):
        return sum(1 for _ in (lake.folder / "data" / stage).glob("*/**/*.*"))

    for turn, stage in enumerate(STAGES):
        files = {f"{turn}-{number}.csv": f"id,n\n{turn}-{number},1\n".encode() for number in range(100)}
        lake.drop("feed", files)
        sent |= files
        before = files_in(stage)
        loads = [lake.start("load", stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL) for _ in range(2)]
        try:
            while files_in(stage) == before and any(load.poll() is None for load in loads):
                time.sleep(0.005)
            chance.shuffle(loads)
            for load in loads:
                time.sleep(chance.uniform(0, 0.02))
                workers = psutil.Process(load.pid).children() if load.poll() is None else []
                load.kill()  # its workers must end by themselves
                load.wait()
            eventually(lambda: not any(map(is_running, workers)), 10)  # noqa: B023
        finally:
            for load in loads:
                kill_tree(load)
        assert_nothing_is_lost(lake, "feed", sent.items())
    return sent


def is_running(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_every_file_ends_up_once(lake):
    sent = race_and_kill(lake, seed=5)
    lake.cli("load")

    assert lake.waiting("feed") == []
    assert sorted(lake.archived("feed")) == sorted(sent.items())
    assert sorted(lake.files("feed").values()) == sorted(sent.values())
    assert sorted(delivery.source_name for delivery in lake.deliveries("feed")) == sorted(sent)
    assert sorted(f"{record['id']}.csv" for record in lake.records("views")) == sorted(sent)
    with lake.dagster() as instance:
        statuses = {run.status.value for run in instance.get_runs()}
    assert statuses - {"SUCCESS"} == {"FAILURE"}


def test_the_race_notices_an_input_that_is_deleted_too_early(lake, monkeypatch):
    monkeypatch.setattr(support, "COMMAND", [sys.executable, "-c", TOO_EAGER])
    with pytest.raises(AssertionError, match="left the input too early"):
        race_and_kill(lake, seed=5)
