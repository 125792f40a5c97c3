"""Record views of large files."""

import filecmp
import os
import shutil
from pathlib import Path

from benchmarks.formats import inputs
from benchmarks.pipeline.measure import Cost, count_lines, ours, report
from tests.support.lake import Lake, shift

SPEC = [
    *shift({"id": "order.id", "customer": "buyer.name", "town": "buyer.town", "quantity|amount": "line.&"}),
    {"operation": "default", "spec": {"line": {"currency": "EUR"}}},
]
SPECS = {
    "moves values": SPEC,
    "calls a function": [*SPEC, {"operation": "modify-overwrite", "spec": {"buyer": {"town": "=toUpper"}}}],
    "calls one and keeps every field": [{"operation": "modify-overwrite", "spec": {"town": "=toUpper"}}],
}
# What each writer's `count` must be for one megabyte.
WRITERS = {
    "orders.json": (inputs.json_array, 8_700),
    "orders.xml": (inputs.xml, 12_000),
    "orders.csv": (inputs.german_csv, 9_500),
}


def large_view(folder: Path, scale: float) -> None:
    for name in ("orders.json", "orders.csv"):
        _view_of(folder / name, name, 500 * scale)
        shutil.rmtree(folder / name)


def _view_of(folder: Path, name: str, megabytes: float) -> None:
    lake = _lake_with(folder, name, megabytes, views=False)
    with open(records := folder / "records.jsonl", "wb") as output:
        reading = ours(lake, "read", f"data/input/orders/{name}", stdout=output)
    report(f"`read` of {name}, {(folder / 'data/input/orders' / name).stat().st_size / 1e6:.0f} MB", reading)
    ours(lake, "load")
    _configure(lake, views=True)
    for does, spec in SPECS.items():
        lake.write("spec.json", spec)
        _race(lake, records, does)


def _race(lake: Lake, records: Path, does: str) -> None:
    folder = lake.folder
    alone, viewed = [], []
    for _ in range(3):  # each takes a few seconds, and varies with what the disk is doing
        with open(expected := folder / "expected.jsonl", "wb") as output:
            alone.append(ours(lake, "jolt", "transform", "--lines", "spec.json", records, stdout=output))
        whole = ours(lake, "backfill", "--from", lake.today, "--to", lake.today)
        [view] = (folder / "data/lake/views").rglob("*.jsonl")
        assert filecmp.cmp(view, expected, shallow=False), "the view differs from the command's output"
        view.unlink()
        with lake.dagster() as instance:
            [step] = instance.get_run_step_stats(instance.get_run_ids(limit=1)[0], ["orders__views__v"])
        viewed.append(Cost(step.end_time - step.start_time, whole.peak_mb))
    cores = len(os.sched_getaffinity(0))
    ratio = min(viewed).seconds * cores / min(alone).seconds
    report(f"... `jolt transform --lines`, a spec that {does}", min(alone))
    report(f"... as a view, {cores} cores", min(viewed), f"{ratio:.2f} times the time per core")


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
