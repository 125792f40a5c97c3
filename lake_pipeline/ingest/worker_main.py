"""The program that a worker process runs: pickled tasks in, pickled results out."""

import gc
import os
import pickle
import signal
import sys
import threading
import time
from importlib import import_module


def _exit_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)


def serve(parent: int, modules: list[str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the run decides when its workers stop
    threading.Thread(target=_exit_with, args=(parent,), daemon=True).start()
    results = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a plugin's print must not end up among the results
    gc.set_threshold(100_000)  # records hold no cycles
    for module in ("lake_pipeline.ingest.convert", *modules):
        import_module(module)
    gc.freeze()
    outcome: object = True
    while True:
        try:
            pickle.dump(outcome, results)
            results.flush()
            function, tasks = pickle.load(sys.stdin.buffer)
        except (EOFError, BrokenPipeError):
            os._exit(0)
        try:
            outcome = [function(task) for task in tasks]
        except OSError as error:  # the machine's fault, such as a full disk; tasks report a file's own faults
            outcome = error


if __name__ == "__main__":
    serve(int(sys.argv[1]), sys.argv[2:])
