"""Whether some process holds a file open for writing. Only Linux can tell."""

import os
import signal
import stat
import sys
import time
from contextlib import suppress
from pathlib import Path

from lake_pipeline.storage.local.tree import Tree

if sys.platform == "linux":
    import fcntl

_NETWORK_FILE_SYSTEMS = frozenset(("nfs", "nfs4", "cifs", "smb3"))
_SURVEY_SECONDS = 0.5


class Writers:
    def __init__(self) -> None:
        self._open_files: set[tuple[int, int]] = set()
        self._network_devices: set[int] = set()
        self._fresh_until = 0.0

    def hold(self, tree: Tree, path: str) -> bool:
        """Whether the file is known to have a writer."""
        try:
            descriptor = tree.open(path)
        except OSError as error:
            return isinstance(error, BlockingIOError)  # a file server has lent it to a writer
        try:
            return self._hold_open_file(descriptor)
        finally:
            os.close(descriptor)

    def _hold_open_file(self, descriptor: int) -> bool:
        if sys.platform != "linux":
            return False
        # The kernel refuses a read lease exactly when there is a writer, whichever user or container it is in.
        try:
            # A writer that turns up during the lease signals us, and the default SIGIO would be fatal.
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
        except OSError as error:
            # Leases are for a file's owner, and network file systems refuse them for reasons of their own.
            self._survey()
            status = os.fstat(descriptor)
            refused = isinstance(error, BlockingIOError) and status.st_dev not in self._network_devices
            return refused or (status.st_dev, status.st_ino) in self._open_files
        return False

    def _survey(self) -> None:
        if time.monotonic() > self._fresh_until:
            self._open_files, self._network_devices = _files_open_for_writing(), _network_devices()
            self._fresh_until = time.monotonic() + _SURVEY_SECONDS


def _files_open_for_writing() -> set[tuple[int, int]]:
    """The device and inode of each, among the processes that we may look into."""
    files = set()
    for process in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError), os.scandir(f"/proc/{process}/fd") as links:
            for link in links:
                with suppress(OSError):
                    if link.stat(follow_symlinks=False).st_mode & stat.S_IWUSR:  # the link shows the open mode
                        status = link.stat()
                        files.add((status.st_dev, status.st_ino))
    return files


def _network_devices() -> set[int]:
    mounts = [line.split() for line in Path("/proc/self/mountinfo").read_text(errors="replace").splitlines()]
    return {
        os.makedev(*map(int, fields[2].split(":")))
        for fields in mounts
        if fields[fields.index("-") + 1] in _NETWORK_FILE_SYSTEMS
    }
