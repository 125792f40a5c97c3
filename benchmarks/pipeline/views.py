"""Record views of large files."""

import filecmp
import os
from pathlib import Path

from benchmarks.formats import inputs
from benchmarks.pipeline.measure import Cost, count_lines, ours, report
from tests.support.lake import Lake, shift

SPEC = [
    *shift({"id": "order.id", "customer": "buyer.name", "town": "buyer.town", "quantity|amount": "line.&"}),
    {"operation": "default", "spec": {"line": {"currency": "EUR"}}},
]
# What each writer's `count` must be for one megabyte.
WRITERS = {"orders.json": (inputs.json_array, 8_700), "orders.xml": (inputs.xml, 12_000)}


def large_view(folder: Path, scale: float) -> None:
    lake = _lake_with(folder, "orders.json", 500 * scale, views=False)
    ours(lake, "load")
    [records] = (folder / "data/lake/orders").rglob("*.jsonl")
    with open(folder / "expected.jsonl", "wb") as expected:
        alone = ours(lake, "jolt", "transform", "--lines", "spec.json", records, stdout=expected)
    _configure(lake, views=True)
    whole = ours(lake, "backfill", "--from", lake.today, "--to", lake.today)
    [view] = (folder / "data/lake/views").rglob("*.jsonl")
    assert filecmp.cmp(view, expected.name, shallow=False), "the view differs from the command's output"
    with lake.dagster() as instance:
        [step] = instance.get_run_step_stats(instance.get_run_ids(limit=1)[0], ["orders__views__v"])
    seconds, cores = step.end_time - step.start_time, len(os.sched_getaffinity(0))
    report(f"`jolt transform --lines`, {records.stat().st_size / 1e6:.0f} MB, one core", alone)
    report(
        f"... as a view, {cores} cores", Cost(seconds), f"{seconds * cores / alone.seconds:.2f} times the time per core"
    )
    report("... the whole `backfill`", whole)


def large_documents(folder: Path, scale: float) -> None:
    for name in WRITERS:
        lake = _lake_with(folder / name, name, 500 * scale, views=True)
        cost = ours(lake, "load")
        [delivery] = lake.deliveries("orders")
        assert count_lines((lake.folder / "data/lake/views").rglob("*.jsonl")) == delivery.rows
        report(f"{delivery.size_bytes / 1e6:.0f} MB of {delivery.format.upper()} to the lake and a view", cost)


def _lake_with(folder: Path, name: str, megabytes: float, views: bool) -> Lake:
    lake = _configure(Lake(folder), views, **({"record_path": "orders.order"} if name.endswith("xml") else {}))
    write, count = WRITERS[name]
    (folder / "data/input/orders").mkdir(parents=True)
    write(folder / "data/input/orders" / name, int(count * megabytes))
    return lake


def _configure(lake: Lake, views: bool, **options: str) -> Lake:
    spec = lake.write("spec.json", SPEC)
    return lake.configure({"orders": {"views": {"v": {"spec": spec}} if views else {}, **options}})
