"""Trials run in a process of their own, since nothing can stop a thread that is deep in a regular expression."""

import faulthandler
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection

from lake_pipeline import jolt
from lake_pipeline.workbench.playground.trial import Fault, Result, Trial, run
from lake_pipeline.workbench.project import NoContext, Project

_MOST_MEMORY = 4 << 30


class Worker:
    """Runs one trial at a time, and is replaced when one ends it."""

    def __init__(self, project: Project, seconds: float) -> None:
        self._project, self._seconds = project, seconds
        self._turn = threading.Lock()
        self._start()

    def run(self, trial: Trial) -> Result:
        with self._turn:
            if not self._process.is_alive():
                self._start()
            started = time.monotonic()
            try:
                self._pipe.send(trial)
                result: Result = self._pipe.recv()
                return result
            except (EOFError, OSError):
                was_slow = time.monotonic() - started >= self._seconds
                self.stop()
            if was_slow:
                return _failure(f"Stopped after {self._seconds:g} s. Try a smaller input, or raise --timeout.")
            return _failure(f"The run ended its process, with status {self._process.exitcode}.")

    def stop(self) -> None:
        self._process.kill()
        self._process.join()

    def _start(self) -> None:
        spawn = multiprocessing.get_context("spawn")
        self._pipe, theirs = spawn.Pipe()
        self._process = spawn.Process(target=_serve, args=(theirs, self._project, self._seconds), daemon=True)
        with theirs:
            self._process.start()


def _serve(pipe: Connection, project: Project, seconds: float) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server
    with suppress(EOFError, ConnectionError):
        while True:
            pipe.send(_answer(pipe.recv(), project, seconds))


def _answer(trial: Trial, project: Project, seconds: float) -> Result:
    try:
        jolt.load_plugins(project.folder, project.config.plugins if project.config else ())
        lookups = project.lookups(trial.view)
        with _time_limit(seconds), _memory_limit():
            return run(trial, lookups)
    except NoContext as error:
        return Result([Fault("context", str(error))])
    except (jolt.SpecError, jolt.TransformError) as error:
        return _failure(str(error))
    except MemoryError:
        return _failure("The run ran out of memory. Try a smaller input.")


@contextmanager
def _time_limit(seconds: float) -> Iterator[None]:
    """The process ends itself, so a slow trial does not outlive a killed server. This timer needs no GIL."""
    with open(os.devnull, "w") as nowhere:
        faulthandler.dump_traceback_later(seconds, file=nowhere, exit=True)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()


@contextmanager
def _memory_limit() -> Iterator[None]:
    if sys.platform != "linux":
        yield
        return
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_DATA)
    resource.setrlimit(resource.RLIMIT_DATA, (_MOST_MEMORY if soft == resource.RLIM_INFINITY else soft, hard))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_DATA, (soft, hard))


def _failure(message: str) -> Result:
    return Result([Fault("output", message)])
