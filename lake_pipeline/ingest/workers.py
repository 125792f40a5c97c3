"""Worker processes. Every file is read in one, so a file that crashes a library takes nothing else with it.

Workers only turn local files into scratch files; the run, which holds the lock, does all the storing.
They are plain subprocesses: multiprocessing cannot say which task killed a worker, and is barred inside Celery.
"""

import math
import os
import pickle
import subprocess
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from itertools import chain, islice
from queue import PriorityQueue
from typing import Any, NamedTuple, Self, TypeVar

from lake_pipeline import formats

Task = TypeVar("Task")
Result = TypeVar("Result")

_TRIES = 3
_LARGEST_CHUNK = 50
TUNING = {
    "OPENBLAS_NUM_THREADS": "1",  # Arrow imports NumPy, which would start a thread for each core
    "ARROW_DEFAULT_MEMORY_POOL": "system",  # Arrow's own keeps tens of megabytes of what is freed
    # glibc would hand each block's buffers back to the system, and fault them in again for the next.
    "MALLOC_MMAP_THRESHOLD_": str(8 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(16 << 20),
}


class WorkerUnavailable(Exception):
    """No worker can do the work: the machine's fault, never a file's."""


class Crashed(NamedTuple):
    """In place of the result of a task that killed its worker every time."""

    reason: str


class _Died(Exception):
    pass


class _Worker:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._ready = False

    def start(self, *modules: str) -> subprocess.Popen[bytes]:
        if self._process is None:
            command = [sys.executable, "-P", "-m", "lake_pipeline.ingest.worker_main", str(os.getpid()), *modules]
            pipe = subprocess.PIPE
            self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, env=TUNING | os.environ)
        return self._process

    def call(self, function: Callable[[Any], Result], tasks: Sequence[Any]) -> list[Result]:
        process = self.start()
        assert process.stdin and process.stdout
        try:
            self._ready = self._ready or pickle.load(process.stdout)
            pickle.dump((function, tasks), process.stdin)
            process.stdin.flush()
            outcome: list[Result] | Exception = pickle.load(process.stdout)
        except (EOFError, BrokenPipeError, pickle.UnpicklingError):
            was_ready = self._ready
            self.stop()
            if not was_ready:
                raise WorkerUnavailable(f"a worker process ended at start with status {process.returncode}") from None
            raise _Died(process.returncode) from None
        if isinstance(outcome, Exception):
            raise outcome
        return outcome

    def kill(self) -> None:
        if process := self._process:
            process.kill()

    def stop(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process:
                self._process.kill()
        self._process, self._ready = None, False


class Workers:
    """Up to one process per core, each started when it is first needed."""

    def __init__(self) -> None:
        self.count = len(os.sched_getaffinity(0)) if sys.platform == "linux" else os.cpu_count() or 1
        self._all = [_Worker() for _ in range(self.count)]
        self._idle: PriorityQueue[int] = PriorityQueue()  # the first is preferred: it has imported the most
        for number in range(self.count):
            self._idle.put(number)
        self._threads = ThreadPoolExecutor(self.count)
        self._closed = False

    def warm_up(self, files: Iterable[str]) -> None:
        """Let workers import what these files will need while the run does something else."""
        names = list(islice(files, self.count * _LARGEST_CHUNK))
        modules = {module for name in names[:100] for module in formats.modules_for(name)}
        self._all[0].start(*modules, "lake_pipeline.catalog.table")
        for worker in self._all[1 : math.ceil(len(names) / _LARGEST_CHUNK)]:
            worker.start(*modules)

    def warm_up_for_views(self, at_most: int | None = None) -> None:
        for worker in self._all[:at_most]:
            worker.start("lake_pipeline.ingest.render")

    def map(
        self, function: Callable[[Task], Result], tasks: Sequence[Task], largest_chunk: int = _LARGEST_CHUNK
    ) -> Iterator[Result | Crashed]:
        """Start all the tasks now; their results come in order."""
        size = max(1, min(largest_chunk, len(tasks) // (4 * self.count)))
        chunks = [tasks[start : start + size] for start in range(0, len(tasks), size)]
        return chain.from_iterable(self._threads.map(lambda chunk: self._run(function, chunk), chunks))

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._closed = True
        for worker in self._all:
            worker.kill()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._all:
            worker.stop()

    def _run(self, function: Callable[[Task], Result], tasks: Sequence[Task]) -> Sequence[Result | Crashed]:
        for _ in range(_TRIES if len(tasks) == 1 else 1):
            if self._closed:
                raise WorkerUnavailable("the run is ending")
            number = self._idle.get()
            try:
                return self._all[number].call(function, tasks)
            except _Died as death:
                status = death.args[0]
            finally:
                self._idle.put(number)
        if len(tasks) > 1:
            return [result for task in tasks for result in self._run(function, [task])]
        how = f"signal {-status}" if status < 0 else f"status {status}"
        return [Crashed(f"it ended its worker process {_TRIES} times ({how}), perhaps for lack of memory")]
