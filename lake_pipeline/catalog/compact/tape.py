"""Entries that are written once and read in order, in memory that does not grow. It is quicker than a `Shelf`."""

import os
import tempfile
import weakref
from collections.abc import Iterable, Iterator
from functools import cached_property
from itertools import chain, pairwise
from pathlib import Path
from typing import IO, Generic, Self, TypeVar

import msgspec

from lake_pipeline.storage.scratch import os_errors

Value = TypeVar("Value")

_ENTRIES_IN_MEMORY = 250


class Tape(Generic[Value]):
    """The last page is in memory, and those before it are in a temporary file. No key may come twice."""

    def __init__(self, kind: type[Value]) -> None:
        self.kind = kind
        self._last: dict[str, Value] = {}
        self._ends = [0]  # of the pages in the file

    def update(self, entries: Iterable[tuple[str, Value]]) -> Self:
        for key, value in entries:
            self[key] = value
        return self

    def __setitem__(self, key: str, value: Value) -> None:
        if len(self._last) == _ENTRIES_IN_MEMORY:
            with os_errors(Path(tempfile.gettempdir())):
                self._file.write(msgspec.json.encode(self._last))
                self._file.flush()
            self._ends.append(self._file.tell())
            self._last = {}
        self._last[key] = value

    def __len__(self) -> int:
        return (len(self._ends) - 1) * _ENTRIES_IN_MEMORY + len(self._last)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._decoded())

    def values(self) -> Iterator[Value]:
        return chain.from_iterable(page.values() for page in self._decoded())

    def items(self) -> Iterator[tuple[str, Value]]:
        return chain.from_iterable(page.items() for page in self._decoded())

    def pages(self) -> Iterator[object]:
        """The entries, some at a time, for a JSON encoder."""
        return chain(map(msgspec.Raw, self._written()), filter(None, [self._last]))

    def _decoded(self) -> Iterator[dict[str, Value]]:
        for page in self._written():
            yield msgspec.json.decode(page, type=dict[str, self.kind])  # type: ignore[name-defined]
        yield self._last

    def _written(self) -> Iterator[bytes]:
        return (os.pread(self._file.fileno(), end - start, start) for start, end in pairwise(self._ends))

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.raw.close)
        return file
