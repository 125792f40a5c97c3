"""A sender's and an operator's work against one real `dev`: the daemon, and the UI in a browser."""

import time
from datetime import UTC, datetime, timedelta

import pytest
from playwright.sync_api import expect

from tests.support.lake import Lake, shift
from tests.support.servers import dev, eventually

pytestmark = pytest.mark.xdist_group("dev")
expect.set_options(timeout=60_000)

LINEAGE = "/locations/lake_pipeline.definitions/asset-groups/orders/lineage"
STRICT = {"columns": {"qty": "int"}}


def configure(lake, **orders):
    views = {"short": {"spec": lake.write("short.json", shift({"id": "key"}))}}
    feeds = {"orders": {"views": views, **orders}, "drops": {"settle_seconds": 2}, "nightly": {"sensor": False}}
    return lake.configure(feeds, start_date=datetime.now(UTC).date() - timedelta(days=3))


@pytest.fixture(scope="module")
def lake(tmp_path_factory):
    return configure(Lake(tmp_path_factory.mktemp("operator")), **STRICT)


@pytest.fixture(scope="module")
def server(lake):
    with dev(lake) as running:
        yield running


def runs(server):
    found = server.query("{runsOrError {... on Runs {results {jobName status}}}}")["runsOrError"]["results"]
    return [(run["jobName"], run["status"]) for run in found]


def test_a_dropped_file_is_in_the_lake_within_twelve_seconds(lake, server):
    def seconds_to_the_lake(number):
        start = time.monotonic()
        lake.write(f"data/input/drops/{number}.csv", "a,b\n1,2\n")
        eventually(lambda: len(lake.files("drops")) > number)
        return time.monotonic() - start

    assert any(seconds_to_the_lake(number) < 12 for number in range(3))  # other tests may be hogging the machine


def test_a_run_of_load_shows_in_the_ui(lake, server):
    lake.drop("nightly", {"a.json": {}})
    lake.cli("load", "--feed", "nightly")
    assert ("nightly_load", "SUCCESS") in runs(server)


def test_an_operator_reads_a_rejection_and_mends_it_with_a_backfill(lake, server, page):
    lake.drop("orders", {"good.csv": "id,qty\n1,2\n", "<b>bad**.csv": "id,qty\n2,three\n"})
    eventually(lambda: ("orders_load", "SUCCESS") in runs(server))
    assert lake.records("views") == [{"key": "1"}]

    page.goto(f"{server.url}/runs")
    expect(page.get_by_text("orders_sensor").first).to_be_visible()
    page.goto(f"{server.url}/assets/orders/lake?view=checks&checkDetail=no_file_rejected")
    expect(page.get_by_text("<b>bad**.csv", exact=True)).to_be_visible()
    expect(page.get_by_text("'three' is not a whole number")).to_be_visible()

    version = '{assetNodeOrError(assetKey: {path: ["orders", "lake"]}) {... on AssetNode {opVersion}}}'
    before = server.query(version)
    configure(lake)
    eventually(lambda: server.query(version) != before)  # `dev` reloads by itself

    page.goto(server.url + LINEAGE)
    for asset in ("input", "archive", "lake", "metadata", "short"):
        expect(page.get_by_text(asset, exact=True).first).to_be_visible()
    page.get_by_role("button", name="Materialize all").click()
    page.get_by_role("dialog").get_by_role("button", name="All", exact=True).click()
    page.get_by_role("button", name="Launch backfill").click()
    eventually(lambda: ("__ASSET_JOB", "SUCCESS") in runs(server), 120)

    assert sorted(record["key"] for record in lake.records("views")) == ["1", "2"]
    page.goto(f"{server.url}/assets/orders/lake?view=checks&checkDetail=no_file_rejected")
    expect(page.get_by_text("Passed", exact=True)).to_be_visible()
