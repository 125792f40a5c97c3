"""Sending large files to the disk while they are still being written, so that little is left to wait for."""

import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LARGE_BYTES = 32 << 20
_PAUSE_SECONDS = 0.1
_FEW_FILES = 32


@contextmanager
def writing_back(folder: Path) -> Iterator[None]:
    """Only a hint. It never syncs, since a sync here would use up the error that the final one must report."""
    done = threading.Event()

    def keep_up() -> None:
        sent: dict[str, int] = {}
        while not done.wait(_PAUSE_SECONDS):
            with suppress(OSError):
                names = os.listdir(folder)
                if len(names) > _FEW_FILES:
                    return
                for name in names:
                    sent[name] = _send(folder / name, sent.get(name, 0))

    if hasattr(os, "posix_fadvise"):
        threading.Thread(target=keep_up, daemon=True).start()
    try:
        yield
    finally:
        done.set()


def release(path: str) -> None:
    """Let the memory that holds a large file's beginning be used for its end. For one that we will not read again."""
    if hasattr(os, "posix_fadvise"):
        _send(Path(path), 0)


def _send(path: Path, start: int) -> int:
    """Start writing the file from `start` on, and return how far that reaches."""
    if (size := path.stat().st_size) < _LARGE_BYTES or size == start:
        return start
    with open(path, "rb", buffering=0) as file:
        # Linux begins to write the pages, and keeps them in its cache because they are not yet clean.
        os.posix_fadvise(file.fileno(), start, size - start, os.POSIX_FADV_DONTNEED)
    return size
