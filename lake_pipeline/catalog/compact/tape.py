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
        self._kind = kind
        self._last: dict[str, Value] = {}
        self._last_as_json: bytes | None = None
        self._count_in_file = 0
        self._ends = [0]  # of the pages in the file

    def update(self, entries: Iterable[tuple[str, Value]]) -> Self:
        for key, value in entries:
            self[key] = value
        return self

    def __setitem__(self, key: str, value: Value) -> None:
        if len(self._last) >= _ENTRIES_IN_MEMORY or self._last_as_json:
            self._turn_page()
        self._last[key] = value

    def add_page(self, page: bytes) -> None:
        """Entries as a JSON object, which then need not be encoded again."""
        self._turn_page()
        self._last, self._last_as_json = self._decode(page), page

    def __len__(self) -> int:
        return self._count_in_file + len(self._last)

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(self._decoded())

    def values(self) -> Iterator[Value]:
        return chain.from_iterable(page.values() for page in self._decoded())

    def items(self) -> Iterator[tuple[str, Value]]:
        return chain.from_iterable(page.items() for page in self._decoded())

    def pages(self) -> Iterator[object]:
        """The entries, some at a time, for a JSON encoder."""
        return chain(map(msgspec.Raw, self._written()), filter(None, [self._last]))

    def _turn_page(self) -> None:
        if self._last:
            with os_errors(Path(tempfile.gettempdir())):
                self._file.write(self._last_as_json or msgspec.json.encode(self._last))
                self._file.flush()
            self._ends.append(self._file.tell())
            self._count_in_file += len(self._last)
        self._last, self._last_as_json = {}, None

    def _decoded(self) -> Iterator[dict[str, Value]]:
        return chain(map(self._decode, self._written()), [self._last])

    def _decode(self, page: bytes) -> dict[str, Value]:
        return msgspec.json.decode(page, type=dict[str, self._kind])  # type: ignore[name-defined]

    def _written(self) -> Iterator[bytes]:
        return (os.pread(self._file.fileno(), end - start, start) for start, end in pairwise(self._ends))

    @cached_property
    def _file(self) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115
        weakref.finalize(self, file.raw.close)
        return file
