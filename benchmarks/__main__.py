"""Runs the named groups of benchmarks, or all of them."""

import subprocess
import sys

for group in sys.argv[1:] or ["pipeline", "formats", "jolt"]:
    print(f"\n# {group}\n", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{group}"], check=True)
