"""System calls that the os module lacks or that differ between Linux and macOS."""

import ctypes
import errno
import os
import sys
from collections.abc import Collection, Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path

if sys.platform != "win32":
    import fcntl

# Up to here an fsync each is quicker than a syncfs, which also waits for what other programs wrote.
FEW_PATHS = 16


def flush(root: Path, paths: Collection[str | Path]) -> None:
    """Return once these files and folders, all on the file system of `root`, would survive a power cut."""
    if not paths:
        return
    descriptor = os.open(root, os.O_RDONLY)
    try:
        if sys.platform == "linux" and len(paths) > FEW_PATHS:
            _checked(_libc().syncfs(descriptor))
        else:
            _fsync_each(paths)
        if sys.platform == "darwin":
            with suppress(OSError):  # network volumes have no drive cache to empty
                fcntl.fcntl(descriptor, fcntl.F_FULLFSYNC)
    finally:
        os.close(descriptor)


def rename_without_replacing(name: str, source_folder: int, new_name: str, target_folder: int) -> None:
    """Rename, or raise FileExistsError."""
    call, flag = ("renameatx_np", 4) if sys.platform == "darwin" else ("renameat2", 1)  # RENAME_EXCL, RENAME_NOREPLACE
    try:
        _checked(getattr(_libc(), call)(source_folder, os.fsencode(name), target_folder, os.fsencode(new_name), flag))
    except (OSError, AttributeError):  # NFS and some C libraries cannot; any other error happens again here
        os.link(name, new_name, src_dir_fd=source_folder, dst_dir_fd=target_folder, follow_symlinks=False)
        os.unlink(name, dir_fd=source_folder)


def _fsync_each(paths: Iterable[str | Path]) -> None:
    for path in paths:
        try:
            descriptor = os.open(path, os.O_RDONLY | os.O_NONBLOCK)
            try:
                os.fsync(descriptor)
            finally:
                os.close(descriptor)
        except OSError as error:
            if error.errno == errno.ENAMETOOLONG:
                os.sync()
            # A folder may be gone by now, and some network file systems cannot sync one.
            elif error.errno not in (errno.ENOENT, errno.ENOTDIR, errno.EINVAL):
                raise


@cache
def _libc() -> ctypes.CDLL:
    return ctypes.CDLL(None, use_errno=True)


def _checked(result: int) -> None:
    if result:
        code = ctypes.get_errno()
        raise OSError(code, os.strerror(code))
