"""One command's time and memory, as a row of a table."""

import os
import subprocess
import threading
import time
from contextlib import suppress
from itertools import count, takewhile
from typing import NamedTuple

import psutil

from tests.support.lake import COMMAND, Lake


class Cost(NamedTuple):
    seconds: float
    peak_mb: float = 0


def measure(command: list, lake: Lake, stdout=subprocess.DEVNULL) -> Cost:
    os.sync()  # or whoever syncs first pays for writing the inputs
    peak, ended = 0, threading.Event()

    def sample(process: psutil.Process) -> None:
        nonlocal peak
        members = [process]
        for turn in takewhile(lambda _: not ended.wait(0.025), count()):
            with suppress(psutil.Error):
                if turn % 8 == 0:  # finding the children takes longer than measuring them
                    members = [process, *process.children()]
                peak = max(peak, sum(member.memory_info().rss for member in members))

    start = time.perf_counter()
    running = subprocess.Popen(list(map(str, command)), cwd=lake.folder, env=lake.environment, stdout=stdout)
    threading.Thread(target=sample, args=[psutil.Process(running.pid)], daemon=True).start()
    status = running.wait()
    seconds = time.perf_counter() - start
    ended.set()
    assert status == 0, f"{command} ended with status {status}"
    return Cost(seconds, peak / 1e6)


def ours(lake: Lake, *arguments, stdout=subprocess.DEVNULL) -> Cost:
    return measure([*COMMAND, *arguments], lake, stdout)


def report(what: str, cost: Cost, compared: str = "") -> None:
    print(f"| {what} | {cost.seconds:.2f} | {f'{cost.peak_mb:.0f}' if cost.peak_mb else ''} | {compared} |", flush=True)


def count_lines(files) -> int:
    total = 0
    for path in files:
        with open(path, "rb") as file:
            while block := file.read(1 << 20):
                total += block.count(b"\n")
    return total
