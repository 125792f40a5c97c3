"""Telling one version of a sender's file from the next, and copying exactly one."""

import errno
import os
from pathlib import Path

from lake_pipeline.storage.local.tree import NOT_THERE, Tree
from lake_pipeline.storage.store import Entry, FileChanged, FileProblem

_CHUNK_BYTES = 1 << 20
_FREED_BYTES = 4 << 20  # Linux frees only whole pages, and one may be larger than a chunk
_ONE_FILES_ERRORS = frozenset(
    (errno.EACCES, errno.EPERM, errno.EIO, errno.EBUSY, errno.ETXTBSY, errno.EAGAIN, errno.EXDEV, errno.ENAMETOOLONG)
)


def version_of(status: os.stat_result) -> str:
    return f"{status.st_ino}-{status.st_size}-{status.st_mtime_ns}-{status.st_ctime_ns}"


def without_ctime(version: str) -> str:
    """The part of a version that a rename leaves alone."""
    return version.rpartition("-")[0]


def changed() -> FileChanged:
    return FileChanged("the file has changed since it was listed")


def problem_of(error: OSError, action: str) -> FileProblem:
    """`error` as one file's problem. Raises it if it is the whole store's."""
    if error.errno in NOT_THERE or error.errno == errno.ENXIO:  # a socket has taken its place
        return FileChanged("the file is gone")
    if error.errno in _ONE_FILES_ERRORS:
        return FileProblem(f"the file cannot be {action}: {error.strerror}")
    raise error


def copy_version(tree: Tree, entry: Entry, target: Path) -> Path | FileProblem:
    try:
        source = tree.open(entry.path)
    except OSError as error:
        return problem_of(error, "read")
    try:
        if version_of(os.fstat(source)) != entry.version:
            return changed()
        problem = _copy(source, entry.size, target)
        if problem is None and version_of(os.fstat(source)) == entry.version:
            return target
        target.unlink()
        return problem or changed()
    finally:
        os.close(source)


def _copy(source: int, size: int, target: Path) -> FileProblem | None:
    """A failure to read is the file's; a failure to write is raised."""
    with open(target, "xb", buffering=4096) as copy:
        while size:
            try:
                chunk = os.read(source, min(size, _CHUNK_BYTES))
            except OSError as error:
                return problem_of(error, "read")
            if not chunk:
                return changed()
            size -= copy.write(chunk)
            if size and hasattr(os, "posix_fadvise"):  # an input is read once, so its memory can hold the copy
                os.posix_fadvise(source, max(0, copy.tell() - _FREED_BYTES), _FREED_BYTES, os.POSIX_FADV_DONTNEED)
    return None
