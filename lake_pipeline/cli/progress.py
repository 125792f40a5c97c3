"""Following runs from the command line: a progress bar on a terminal, and a note of the files they handled."""

import os
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date
from typing import TYPE_CHECKING

from lake_pipeline.catalog.compact import KeySet
from lake_pipeline.ingest.session import Observer

if TYPE_CHECKING:
    from rich.progress import Progress


class Watcher(Observer):
    def __init__(self, bar: "Progress | None" = None) -> None:
        self.days: dict[str, set[date]] = defaultdict(set)  # by feed
        self.file_ids = KeySet()
        self._bar = bar

    def progress(self, task: str, done: int, total: int) -> None:
        if self._bar:
            self._bar.update(self._bar.task_ids[0], description=task, completed=done, total=total)

    def touched(self, feed: str, day: date, file_ids: Iterable[str]) -> None:
        for guid in file_ids:
            self.days[feed].add(day)
            self.file_ids.add(guid)


@contextmanager
def watching() -> Iterator[Watcher]:
    if not sys.stderr.isatty():
        yield Watcher()
        return
    from rich.console import Console
    from rich.progress import BarColumn, MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), "{task.description}", BarColumn(), MofNCompleteColumn(), TimeElapsedColumn())
    # An instance that captures a run's output takes standard error away from the terminal.
    with (
        open(os.dup(sys.stderr.fileno()), "w") as terminal,
        Progress(*columns, console=Console(file=terminal), transient=True) as bar,
    ):
        bar.add_task("starting", total=None)
        yield Watcher(bar)
