"""A year of history, many feeds, and the wait from a drop to the lake."""

import random
import shutil
import time
import timeit
from datetime import timedelta
from pathlib import Path
from statistics import median

import dagster as dg

from benchmarks.formats.inputs import german_csv
from benchmarks.pipeline.measure import Cost, ours, report
from lake_pipeline import build_definitions
from lake_pipeline.ingest.workers import Workers
from tests.support.lake import START, Lake, shift
from tests.support.servers import dev, eventually

DAYS = [START + timedelta(number) for number in range(365)]
FEEDS = [f"feed{number}" for number in range(50)]


def year(folder: Path, scale: float) -> None:
    lake = Lake(folder)
    views = {"v": {"spec": lake.write("v.json", shift({"id": "key"}))}}
    lake.configure({"orders": {"date_from_name": "%Y%m%d*", "views": views}})
    (folder / "data/input/orders").mkdir(parents=True)
    for number, day in enumerate(DAYS):
        german_csv(folder / f"data/input/orders/{day:%Y%m%d}.csv", 50, seed=number)
    backfill = ("backfill", "--from", DAYS[0], "--to", DAYS[-1])
    report("`load` of 365 days, four assets", ours(lake, "load"))
    shutil.rmtree(folder / "data/lake")
    report("`backfill` of them into an empty lake", ours(lake, *backfill))
    made = {path: path.stat().st_mtime_ns for path in (folder / "data/lake").rglob("partition_date=*/*")}
    assert len(made) == 4 * len(DAYS)
    report("`backfill` with nothing stale", ours(lake, *backfill))
    assert all(path.stat().st_mtime_ns == written for path, written in made.items())
    report("`status` of them", ours(lake, "status"))


def sensor(folder: Path, scale: float) -> None:
    lake = Lake(folder / "many").configure({feed: {"date_from_name": "%Y%m%d*"} for feed in FEEDS})
    fresh = _idle_costs(lake)
    with Workers() as lake.workers:
        for feed in FEEDS:
            lake.drop(feed, {f"{day:%Y%m%d}.json": {} for day in DAYS[: int(365 * scale)]})
            lake.load(feed)
    for what, cost in _idle_costs(lake).items():
        report(f"{what}, 50 feeds with a year each", Cost(cost), f"{cost / fresh[what]:.2f} times as long as with none")
    for feeds in (FEEDS[:4], FEEDS):
        lake = Lake(folder / str(len(feeds))).configure({feed: {"settle_seconds": 2} for feed in feeds})
        with dev(lake):
            waits = [_drop_and_wait(lake, feeds[number % 4], number) for number in range(8)]
        report(f"from a drop to the lake, {len(feeds)} feeds", Cost(median(waits)), f"at most {max(waits):.1f} s")


def _idle_costs(lake: Lake) -> dict[str, float]:
    def load() -> dg.RepositoryDefinition:
        return build_definitions(lake.folder / "lake.yaml").get_repository_def()

    def tick() -> None:
        for idle in sensors:
            assert not idle.evaluate_tick(dg.build_sensor_context()).run_requests

    sensors = [load().get_sensor_def(f"{feed}_sensor") for feed in FEEDS[:1]] * len(FEEDS)
    tasks = {"loading the definitions": load, "50 idle sensor ticks": tick}
    return {what: min(timeit.repeat(task, number=1, repeat=5)) for what, task in tasks.items()}


def _drop_and_wait(lake: Lake, feed: str, number: int) -> float:
    time.sleep(random.Random(number).uniform(0, 5))  # anywhere between two ticks
    folder = lake.folder / "data/lake" / feed
    before, start = len(list(folder.glob("*/*"))), time.perf_counter()
    german_csv(lake.folder / "data/input" / feed / f"{number}.csv", 50)
    eventually(lambda: len(list(folder.glob("*/*"))) > before)
    return time.perf_counter() - start
