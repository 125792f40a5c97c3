"""Several feeds on two Celery workers, one of which is killed in mid-run."""

import hashlib
import io
import json
from collections import defaultdict

import dagster as dg
import pyarrow.parquet
import pytest

from lake_pipeline.runs.failures import reason_of
from lake_pipeline.runs.liveness import UNFINISHED
from lake_pipeline.runs.requests import FEED_TAG
from tests.cluster.deployment import deployed
from tests.support.lake import Lake, shift
from tests.support.servers import eventually

pytestmark = pytest.mark.cluster

FEEDS = ["orders", "returns", "stock"]
WORKERS = ["first", "second"]
PATIENCE = 240  # seconds; less than any timeout of Dagster's own


@pytest.fixture
def lake(tmp_path, azurite):
    azurite.clear()
    lake = Lake(tmp_path / "lake", storage=azurite.storage_config())
    return configure(lake, "items.json", {"id": "item"})


@pytest.fixture
def cluster(lake, tmp_path, monkeypatch):
    with deployed(lake, tmp_path / "cluster") as cluster:
        for name, address in cluster.addresses.items():
            monkeypatch.setenv(name, address)
        yield cluster


def configure(lake, spec_name, fields):
    spec = lake.write(spec_name, shift(fields))
    return lake.configure({feed: {"views": {"items": {"spec": spec}}} for feed in FEEDS})


class Sender:
    """Drops numbered files, each with one row that no other file has."""

    def __init__(self, lake):
        self.lake = lake
        self.rows = defaultdict(list)

    def send(self, feed, count):
        rows = [f"{feed}-{len(self.rows[feed]) + number}" for number in range(count)]
        self.rows[feed] += rows
        self.lake.drop(feed, files_of(rows))


def files_of(rows):
    return {f"{row}.csv": f"id,amount\n{row},1\n".encode() for row in rows}


def test_every_file_is_loaded_once_though_a_worker_is_killed(cluster, lake, azurite):
    sender = Sender(lake)
    for feed in FEEDS:
        sender.send(feed, 5)
    cluster.start(WORKERS)
    with cluster.dagster() as dagster:
        wait_until_idle(lake, dagster)
        assert failures(dagster) == {}
        assert {cluster.worker_of(run_id) for run_id in dagster.get_run_ids()} == set(WORKERS)

        configure(lake, "items_with_amount.json", {"id": "item", "amount": "amount"})
        cluster.hand_out_configuration()

        # The first of many new lake files is there: their metadata, deletes and views are still to come.
        sender.send("orders", 200)
        eventually(lambda: len(sorted(lake.catalog("orders").lake.walk("orders"))) > 5, PATIENCE)
        [doomed] = dagster.get_run_ids(dg.RunsFilter(tags={FEED_TAG: "orders"}, statuses=[dg.DagsterRunStatus.STARTED]))
        cluster.workers[cluster.worker_of(doomed)].kill()
        assert lake.waiting("orders"), "the kill came too late to prove anything"
        for feed in FEEDS:
            sender.send(feed, 5)

        eventually(lambda: dagster.get_run_by_id(doomed).is_failure, PATIENCE)
        wait_until_idle(lake, dagster)
        assert failures(dagster) == {doomed: "run: The run's process has died. The next run finishes its work."}

        for feed in FEEDS:
            assert_each_is_there_once(lake, feed, sender.rows[feed])
            newest = {"item": sender.rows[feed][-1], "amount": "1"}
            assert newest in lake.records(f"views/{feed}/items"), "the workers kept the old lake.yaml"
        assert_no_secret_shows(cluster, dagster, [*cluster.passwords, *azurite.keys.values()])


def failures(dagster):
    return {run.run_id: reason_of(dagster, run.run_id) for run in dagster.get_runs() if not run.is_success}


def wait_until_idle(lake, dagster):
    def is_idle():  # a run may begin while storage is being read, so the runs are looked at twice
        return not (
            dagster.get_run_ids(dg.RunsFilter(statuses=UNFINISHED))
            or any(lake.waiting(feed) or lake.catalog(feed).queue().pending for feed in FEEDS)
            or dagster.get_run_ids(dg.RunsFilter(statuses=UNFINISHED))
        )

    eventually(is_idle, PATIENCE)


def assert_each_is_there_once(lake, feed, rows):
    sent = files_of(rows)
    assert sorted(lake.archived(feed)) == sorted(sent.items())

    lake_files = lake.files(feed)
    assert sorted(lake_files.values()) == sorted(sent.values())

    records = [json.loads(record) for record in lake.files(f"metadata/files/{feed}").values()]
    tables = lake.files(f"metadata/table/feed={feed}").values()
    table_rows = [row for table in tables for row in pyarrow.parquet.read_table(io.BytesIO(table)).to_pylist()]
    expected = sorted((name, "loaded", hashlib.sha256(content).hexdigest(), content) for name, content in sent.items())
    for metadata in records, table_rows:
        found = [(row["source_name"], row["status"], row["sha256"], lake_files[row["lake_path"]]) for row in metadata]
        assert sorted(found) == expected

    assert sorted(record["item"] for record in lake.records(f"views/{feed}/items")) == sorted(rows)


def assert_no_secret_shows(cluster, dagster, secrets):
    settings = cluster.ui.query("{instance {info}}")["instance"]["info"]
    assert "LAKE_REDIS_URL" in settings
    history = [(run, dagster.all_logs(run.run_id)) for run in dagster.get_runs()]
    shown = {"the UI's settings page": settings, "the runs": dg.serialize_value(history), **cluster.logs()}
    assert [place for place, text in shown.items() if any(secret in text for secret in secrets)] == []
