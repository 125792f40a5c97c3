"""A dictionary whose memory does not grow."""

import sqlite3
import tempfile
import weakref
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import islice
from typing import Any, Generic, Self, TypeVar

import msgspec

from lake_pipeline.storage import StorageError

Value = TypeVar("Value")

_ENTRIES_IN_MEMORY = 250
_SETUP = """
    PRAGMA page_size = 16384; PRAGMA cache_size = -500; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
    BEGIN; CREATE TABLE shelf (key PRIMARY KEY, rank, value);
"""
_PUT = "INSERT INTO shelf VALUES (?, ?, ?) ON CONFLICT (key) DO UPDATE SET rank = excluded.rank, value = excluded.value"
_encode = msgspec.json.Encoder().encode


class Shelf(Generic[Value]):
    """The latest entries are in memory and the others in a temporary file, so a value that is read may be a copy.

    Entries come in the order of their `rank`, or else in the order in which they were added. A loop over them may
    delete the entries that it has reached, or replace them by ones of the same rank. Only one thread may use it at
    a time: Python's sqlite3 can mix up the rows of two.
    """

    def __init__(self, kind: type[Value], rank: Callable[[Value], str] | None = None) -> None:
        self._kind = kind
        self.edits = 0
        self._rank = rank
        self._latest: dict[str, Value] = {}
        self._file: sqlite3.Connection | None = None

    def update(self, entries: Iterable[tuple[str, Value]]) -> Self:
        entries = iter(entries)
        while some := dict(islice(entries, _ENTRIES_IN_MEMORY)):
            self._latest |= some
            self._edited()
        return self

    def add_page(self, page: bytes) -> None:
        """Entries as a JSON object."""
        self.update(msgspec.json.decode(page, type=dict[str, self._kind]).items())  # type: ignore[name-defined]

    def __setitem__(self, key: str, value: Value) -> None:
        self._latest[key] = value
        self._edited()

    def discard(self, key: str) -> None:
        self._latest.pop(key, None)
        self._ask("DELETE FROM shelf WHERE key = ?", key)
        self._edited()

    def get(self, key: str) -> Value | None:
        if key in self._latest:
            return self._latest[key]
        rows = self._ask("SELECT value FROM shelf WHERE key = ?", key)
        return self._decode(rows[0][0]) if rows else None

    def __getitem__(self, key: str) -> Value:
        if (value := self.get(key)) is None:
            raise KeyError(key)
        return value

    def __contains__(self, key: str) -> bool:
        return key in self._latest or bool(self._ask("SELECT 1 FROM shelf WHERE key = ?", key))

    def __len__(self) -> int:
        if not self._file:
            return len(self._latest)
        self._put_away()
        return int(self._ask("SELECT count(*) FROM shelf")[0][0])

    def __iter__(self) -> Iterator[str]:
        return (row[-1] for row in self._rows("key")) if self._file else (key for key, _ in self.items())

    def values(self) -> Iterator[Value]:
        if self._file:
            return map(self._decode, (row[-1] for row in self._rows("value")))
        return (value for _, value in self.items())

    def items(self) -> Iterator[tuple[str, Value]]:
        if self._file:
            return ((key, self._decode(value)) for _, key, value in self._rows("key, value"))
        return iter(sorted(self._latest.items(), key=lambda entry: self._place(*entry)))

    def pages(self) -> Iterator[dict[str, object]]:
        """The entries, some at a time, for a JSON encoder."""
        stored = ((key, msgspec.Raw(value)) for _, key, value in self._rows("key, value"))
        entries = stored if self._file else self.items()
        while page := dict(islice(entries, _ENTRIES_IN_MEMORY)):
            yield page

    def _edited(self) -> None:
        self.edits += 1
        if len(self._latest) > _ENTRIES_IN_MEMORY:
            self._put_away()

    def _place(self, key: str, value: Value) -> str:
        return f"{self._rank(value)}\0{key}" if self._rank else ""

    def _put_away(self) -> None:
        rows = [(key, self._place(key, value), _encode(value)) for key, value in self._latest.items()]
        try:
            self._file = self._file or self._new_file()
            self._file.executemany(_PUT, rows)
        except (sqlite3.Error, OSError) as error:
            raise _storage_error(error) from error
        self._latest = {}

    def _new_file(self) -> sqlite3.Connection:
        with tempfile.NamedTemporaryFile() as name:  # it goes at once, so a kill leaves no file behind
            file = sqlite3.connect(name.name, isolation_level=None, check_same_thread=False)  # days are read in threads
            file.executescript(_SETUP + ("CREATE INDEX ranks ON shelf (rank);" if self._rank else ""))
        weakref.finalize(self, file.close)
        return file

    def _rows(self, columns: str) -> Iterator[Sequence[Any]]:
        self._put_away()
        order, last = "rank" if self._rank else "rowid", 0  # to SQLite, any text comes after any number
        query = f"SELECT {order}, {columns} FROM shelf WHERE {order} > ? ORDER BY {order} LIMIT {_ENTRIES_IN_MEMORY}"
        while rows := self._ask(query, last):
            yield from rows
            last = rows[-1][0]

    def _ask(self, query: str, *parameters: object) -> Sequence[Sequence[Any]]:
        try:
            return self._file.execute(query, parameters).fetchall() if self._file else ()
        except sqlite3.Error as error:
            raise _storage_error(error) from error

    @cached_property
    def _decode(self) -> Callable[[bytes], Value]:
        return msgspec.json.Decoder(self._kind).decode


def _storage_error(error: Exception) -> StorageError:
    return StorageError(f"cannot use the folder {tempfile.gettempdir()}: {error}")
