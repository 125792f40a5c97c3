"""Temporary folders that can be told from those of a killed process: each has a lock file beside it."""

import os
import secrets
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from lake_pipeline.storage.store import StorageError

Cleaner = Callable[[Path], None]

_PREFIX = "lake-pipeline-scratch-"


@contextmanager
def os_errors(place: Path) -> Iterator[None]:
    """Report an OSError as a failure of the store in `place`."""
    try:
        yield
    except OSError as error:
        raise StorageError(f"cannot use the folder {place}: {error}") from error


def spool(scratch: Path, pieces: Iterable[bytes]) -> Path:
    """A new file in `scratch`, of pieces that need not be in memory together."""
    path = scratch / secrets.token_hex(8)
    with os_errors(scratch), open(path, "xb") as file:
        file.writelines(pieces)
    return path


def discard(folder: Path) -> None:
    shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def claimed_folder(parent: Path, clean: Cleaner = discard, mode: int = 0o777) -> Iterator[Path]:
    """A new folder in `parent`, which `clean` removes afterwards: now, or in `clean_abandoned` after a kill."""
    with os_errors(parent):
        folder, lock = _claim(parent)
    try:
        with os_errors(parent):
            folder.mkdir(mode)
        yield folder
    finally:
        with os_errors(parent):
            _give_up(folder, lock, clean)


def clean_abandoned(parent: Path, clean: Cleaner = discard) -> None:
    """Clean the folders in `parent` whose owners are dead."""
    with os_errors(parent):
        for name in {child.removesuffix(".lock") for child in _children(parent) if child.startswith(_PREFIX)}:
            try:
                lock = _lock(parent / name)
            except OSError:  # in use, another user's, or being cleaned by a neighbour
                continue
            _give_up(parent / name, lock, clean)


def _children(parent: Path) -> list[str]:
    try:
        return os.listdir(parent)
    except FileNotFoundError:
        return []


def _lock(folder: Path) -> FileLock:
    lock = FileLock(f"{folder}.lock", thread_local=False)
    lock.acquire(blocking=False)
    return lock


def _claim(parent: Path) -> tuple[Path, FileLock]:
    # Until it is locked, a neighbour may take the new file for abandoned, or remove `parent` as empty.
    for _ in range(100):
        folder = parent / (_PREFIX + secrets.token_hex(8))
        with suppress(Timeout, FileNotFoundError, FileExistsError):
            lock = _lock(folder)
            if os.path.exists(lock.lock_file):
                return folder, lock
            lock.release()
    raise StorageError(f"cannot make a temporary folder in {parent}")


def _give_up(folder: Path, lock: FileLock, clean: Cleaner) -> None:
    try:
        clean(folder)
        with suppress(OSError):
            os.unlink(lock.lock_file)
    finally:
        lock.release()
