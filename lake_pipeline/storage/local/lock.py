"""The lock on a local folder: the kernel frees it when its process dies."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import BaseFileLock, FileLock, Timeout

from lake_pipeline.storage.scratch import os_errors
from lake_pipeline.storage.store import Lock, LockLost, StorageError


class _HeldFile:
    def __init__(self, file: Path) -> None:
        self._file = file
        self._status: os.stat_result | None = file.stat()

    def check(self) -> None:
        try:
            held = self._status is not None and os.path.samestat(self._status, self._file.stat())
        except OSError:
            held = False
        if not held:
            raise LockLost(f"the lock file {self._file} was deleted or released, so another writer may be at work")

    def forget(self) -> None:
        self._status = None


@contextmanager
def hold_file(file: Path, *, wait: bool) -> Iterator[Lock | None]:
    lock = FileLock(file, thread_local=False)
    held = None
    try:
        with os_errors(file.parent), suppress(Timeout):
            held = _acquire(lock, file, wait)
        yield held
    finally:
        if held:
            held.forget()
        lock.release()


def _acquire(lock: BaseFileLock, file: Path, wait: bool) -> _HeldFile:
    # A neighbour may delete the file as it is locked, or prune its folder as it is made.
    for _ in range(100):
        with suppress(FileNotFoundError, FileExistsError):
            lock.acquire(blocking=wait)
            return _HeldFile(file)
        lock.release()
    raise StorageError(f"cannot make the lock file {file}")
