"""What the pipeline needs from a place that holds files. Paths are relative and use forward slashes."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple, Protocol


class StorageError(Exception):
    """The store failed as a whole (full, unreachable, access denied); a retry may work. Holds no secret."""


class LockLost(StorageError):
    """Another writer may hold the feed, so work must stop."""


class FileProblem(Exception):
    """One file cannot be read or deleted (leased, offline, no permission); its neighbours are fine."""


class FileChanged(FileProblem):
    """The file is gone, or is no longer the version that was listed."""


class Entry(NamedTuple):
    """One version of a file that somebody else wrote."""

    path: str
    size: int
    version: str
    changed_at: float  # seconds since the epoch, by the store's clock: a sender cannot backdate it


class Lock(Protocol):
    def check(self) -> None:
        """Raise LockLost unless the lock is still held. Costs no request."""


class Store(Protocol):
    empty_file_grace: float
    """Seconds for which an empty file may be an upload that has not begun."""

    passed_over: dict[str, str]
    """What the last scan saw and left out although it will not go away, such as a link, and why."""

    def prepare(self) -> None:
        """Create the folder or container if it is missing."""

    def check(self) -> None:
        """Raise StorageError if the store cannot be used. Changes nothing; missing is fine."""

    def exists(self) -> bool:
        """Whether the folder or container is there."""

    def scan(self) -> Iterator[Entry]:
        """Every regular file, lazily and in any order. No links, directory markers or pending copies."""

    def is_being_written(self, entry: Entry) -> bool:
        """Whether a writer is known to hold the file open."""

    def walk(self, folder: str) -> Iterator[str]:
        """The paths of all files at any depth below `folder`, lazily and in any order; none if it is missing."""

    def read(self, path: str) -> bytes | None:
        """A small file's bytes, or None if it is missing."""

    def lines(self, path: str) -> Iterator[bytes]:
        """A file's lines, in memory that does not grow with its size; none if it is missing."""

    def snapshot(self, entries: Sequence[Entry], scratch: Path) -> Sequence[Path | FileProblem]:
        """A private copy in `scratch` of exactly each listed version."""

    def fetch(self, paths: Sequence[str], scratch: Path) -> Sequence[Path | FileProblem]:
        """Each of our own files as a local file to read: the file itself, or a download in `scratch`."""

    def put(self, files: Mapping[str, bytes | Path]) -> None:
        """Write each file atomically, all durable on return. A Path is used up: it may be moved into place."""

    def delete(self, paths: Sequence[str]) -> None:
        """Delete our own files; missing ones are fine."""

    def delete_unchanged(self, entries: Sequence[Entry]) -> Sequence[FileProblem | None]:
        """Delete each file only if it is still the listed version. None where it is now gone."""

    def storable_name(self, name: str) -> str:
        """`name` itself or, if no file here can have it, a close and distinct spelling with the same extension."""

    def scratch(self) -> AbstractContextManager[Path]:
        """A temporary folder from which `put` is cheap. What a killed process left in one is cleared later."""

    def lock(self, path: str, *, wait: bool = True) -> AbstractContextManager[Lock | None]:
        """Hold an exclusive lock that frees itself after a crash. None if it is taken and `wait` is off."""
