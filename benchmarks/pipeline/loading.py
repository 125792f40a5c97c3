"""`load`, beside its peers."""

import os
import shutil
import sys
from pathlib import Path

from benchmarks.formats.inputs import german_csv
from benchmarks.pipeline import peers
from benchmarks.pipeline.measure import Cost, count_lines, measure, ours, report
from tests.support.azurite import Azurite
from tests.support.lake import Lake

SMALL_ROWS = 50
ROWS_IN_A_MEGABYTE = 9_500
READ_FEED = "import lake_pipeline; assert len(lake_pipeline.read_feed('orders')) == {rows}"
READ_WITH_PANDAS = """import glob, pandas as pd
assert len(pd.concat(pd.read_csv(path, dtype=str) for path in glob.glob('data/lake/orders/*/*'))) == {rows}"""


def small_files(folder: Path, scale: float) -> None:
    for count in (int(1_000 * scale), int(10_000 * scale)):
        lake = _race(f"{count:,} small CSV files", folder, small_csvs(folder / "sent", count), count * SMALL_ROWS)
    report(f"`status`, {count:,} files", ours(lake, "status"))
    _read_back(lake, count * SMALL_ROWS)
    costs = []
    for target in (lake, _used_lake(folder / "empty")):
        tries = []
        for number in range(3):
            german_csv(target.folder / f"data/input/orders/new{number}.csv", SMALL_ROWS)
            tries.append(ours(target, "load"))
        costs.append(min(tries))
    report("one file on an empty day", costs[1])
    report(f"one file on a day of {count:,}", costs[0], f"{costs[0].seconds / costs[1].seconds:.2f} times as long")


def many_files(folder: Path, scale: float) -> None:
    sent = small_csvs(folder / "sent", each := int(1_000 * scale))
    for copies in (1, 10, 100):
        lake = _used_lake(folder / str(copies))
        for number in range(copies):
            shutil.copytree(sent, lake.folder / f"data/input/orders/{number}")
        cost, count = ours(lake, "load"), copies * each
        assert count_lines((lake.folder / "data/lake/orders").rglob("*.csv")) == count * (SMALL_ROWS + 1)
        assert not lake.waiting("orders")
        report(f"{count:,} files on one day", cost, f"{cost.seconds / count * 1000:.2f} ms a file")


def large_csv(folder: Path, scale: float) -> None:
    for megabytes in (50 * scale, 500 * scale):
        sent, rows = folder / "sent", int(megabytes * ROWS_IN_A_MEGABYTE)
        sent.mkdir(exist_ok=True)
        german_csv(sent / "orders.csv", rows)
        lake = _race(f"one {(sent / 'orders.csv').stat().st_size / 1e6:.0f} MB CSV", folder, sent, rows)
    _read_back(lake, rows)


def azurite(folder: Path, scale: float) -> None:
    count = int(1_000 * scale)
    files = {path.name: path.read_bytes() for path in small_csvs(folder / "sent", count).iterdir()}
    with Azurite() as server:
        os.environ.update(server.environment)
        lake = Lake(folder, storage=server.storage_config()).configure({"orders": {}})
        lake.drop("orders", files)
        with server.count_requests() as requests:
            cost = ours(lake, "load")
        assert (len(lake.deliveries("orders")), lake.waiting("orders")) == (count, [])
    rate = f"{count / cost.seconds:.0f} files a second, {requests.total() / count:.1f} requests a file"
    report(f"{count:,} small CSV files on Azurite", cost, rate)


def small_csvs(folder: Path, count: int) -> Path:
    folder.mkdir(exist_ok=True)
    for number in range(count):
        german_csv(folder / f"orders_{number}.csv", SMALL_ROWS, seed=number)
    return folder


def _used_lake(folder: Path) -> Lake:
    """A lake whose Dagster instance exists, as it does on every day but the first."""
    lake = Lake(folder).configure({"orders": {}})
    (folder / "data/input/orders").mkdir(parents=True)
    lake.cli("backfill", "--from", lake.today, "--to", lake.today)
    return lake


def _race(what: str, folder: Path, sent: Path, rows: int) -> Lake:
    """Each contender gets its own copy of the files, and must write all their rows."""
    shutil.rmtree(folder / "race", ignore_errors=True)
    lake = _used_lake(folder / "race")
    inbox = lake.folder / "data/input/orders"
    costs: dict[str, Cost] = {}
    for name in ("ours", *peers.PEERS):
        shutil.copytree(sent, inbox, dirs_exist_ok=True)
        if name == "ours":
            costs[name] = ours(lake, "load")
            written = list((lake.folder / "data/lake/orders").rglob("*.csv"))
        else:
            costs[name] = measure([sys.executable, peers.__file__, name, inbox, lake.folder / name], lake)
            written = list((lake.folder / name).glob("**/lake/*.csv"))
        assert count_lines(written) - len(written) == rows, f"{name} wrote other rows"
    for leftover in inbox.iterdir():
        leftover.unlink()
    our_cost = costs.pop("ours")
    report(what, our_cost, f"{min(costs.values()).seconds / our_cost.seconds:.1f} times as fast as the faster peer")
    for name, cost in costs.items():
        report(f"... {name}", cost)
    return lake


def _read_back(lake: Lake, rows: int) -> None:
    api, peer = (
        measure([sys.executable, "-c", code.format(rows=rows)], lake) for code in (READ_FEED, READ_WITH_PANDAS)
    )
    report("... `read_feed` of them", api, f"{peer.seconds / api.seconds:.1f} times as fast as `pandas.read_csv`")
