"""Times the whole product: wall-clock seconds, and the peak memory of all its processes together."""

import argparse
import os
import tempfile
from pathlib import Path

from benchmarks.pipeline import loading, operating, views

SCENARIOS = {
    "small": loading.small_files,
    "many": loading.many_files,
    "large": loading.large_csv,
    "azure": loading.azurite,
    "view": views.large_view,
    "documents": views.large_documents,
    "year": operating.year,
    "sensor": operating.sensor,
}

parser = argparse.ArgumentParser(prog="python -m benchmarks.pipeline", description=__doc__)
parser.add_argument("scenarios", nargs="*", metavar="SCENARIO", help=f"default: all of {', '.join(SCENARIOS)}")
parser.add_argument("--scale", type=float, default=1, help="multiplies the size of the inputs")
arguments = parser.parse_args()
if unknown := set(arguments.scenarios) - set(SCENARIOS):
    parser.error(f"no such scenario: {', '.join(sorted(unknown))}")

os.environ["RUNTIME__DLTHUB_TELEMETRY"] = "false"
print("| what | seconds | peak MB | compared |\n|---|--:|--:|---|")
for name in arguments.scenarios or SCENARIOS:
    with tempfile.TemporaryDirectory(prefix="lake-bench-") as folder:
        SCENARIOS[name](Path(folder), arguments.scale)
