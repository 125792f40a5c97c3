"""Times lake files and view exports beside the usual tool: CPU seconds and peak memory, a fresh process for each."""

import argparse
import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path

from benchmarks.formats.contenders import WORKLOADS, Workload
from benchmarks.formats.inputs import MAKERS
from lake_pipeline.ingest.workers import TUNING

ROWS_IN_A_MEGABYTE = 9_000  # of CSV; the other formats take a share of that many rows


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.formats", description=__doc__)
    parser.add_argument("workloads", nargs="*", metavar="WORKLOAD", help=f"default: all of {', '.join(WORKLOADS)}")
    parser.add_argument("--mb", type=int, default=50, help="about how large the text files are (default: 50)")
    parser.add_argument("--runs", type=int, default=3, help="the best of this many counts (default: 3)")
    parser.add_argument("--inputs", type=Path, help="a folder in which to keep the generated files for the next run")
    arguments = parser.parse_args()
    if unknown := set(arguments.workloads) - set(WORKLOADS):
        parser.error(f"no such workload: {', '.join(sorted(unknown))}")
    print("| workload | MB | records | ours, s | ours, peak MB | peer | peer, s | peer, peak MB | times as fast |")
    print("|---|--:|--:|--:|--:|---|--:|--:|--:|")
    with tempfile.TemporaryDirectory() as scratch:
        for name in arguments.workloads or WORKLOADS:
            folder = arguments.inputs or Path(scratch)
            source = _input(WORKLOADS[name], folder, arguments.mb * ROWS_IN_A_MEGABYTE)
            paths = [source, _input(WORKLOADS[name], folder, 500), Path(scratch, "lake_file")]
            _compare(name, paths, arguments.runs)


def _input(workload: Workload, folder: Path, rows: int) -> Path:
    path = folder / str(rows) / workload.file
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        MAKERS[workload.file](path, rows)
    return path


def _compare(name: str, paths: list[Path], runs: int) -> None:
    pairs = [[_measure(name, side, paths) for side in ("ours", "peer")] for _ in range(runs)]
    ours, peer = (min(results, key=lambda result: result["seconds"]) for results in zip(*pairs, strict=True))
    if ours["rows"] != peer["rows"]:
        sys.exit(f"{name}: we read {ours['rows']} records and the peer {peer['rows']}")
    megabytes = sum(file.stat().st_size for file in (paths[0].iterdir() if paths[0].is_dir() else paths[:1])) / 1e6
    print(
        f"| {name} | {megabytes:.0f} | {ours['rows']:,} | {ours['seconds']:.2f} | {ours['peak_mb']:.0f} "
        f"| {WORKLOADS[name].peer_name} | {peer['seconds']:.2f} | {peer['peak_mb']:.0f} "
        f"| {peer['seconds'] / ours['seconds']:.1f} |",
        flush=True,
    )


def _measure(name: str, side: str, paths: list[Path]) -> dict[str, float]:
    command = [sys.executable, "-m", "benchmarks.formats.contenders", name, side, *paths]
    environment = TUNING | os.environ  # a worker's, for both sides
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


main()
