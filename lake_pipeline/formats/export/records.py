"""JSON Lines seen as rows and columns."""

from collections.abc import Callable, Collection, Iterator
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import Any, NamedTuple

import msgspec

MAX_COLUMNS = 16_384  # as many as Excel has
_CELLS_AT_ONCE = 500_000
_encode = msgspec.json.Encoder(decimal_format="number").encode

Row = dict[str, Any]


class Unfit(Exception):
    """The records do not fit the format; the text says why."""


class Batch(NamedTuple):
    height: int
    columns: list[list[Any]]  # empty where no row has the field: a spec that turns values into keys leaves most so

    def padded(self) -> list[list[Any]]:
        nulls = [None] * self.height
        return [values or nulls for values in self.columns]


class Records:
    def __init__(self, path: Path, omit: Collection[str], fraction: Callable[[str], object] | None) -> None:
        self._fraction = fraction
        self._path = path
        self._omit = omit

    @cached_property
    def columns(self) -> list[str]:
        names: dict[str, None] = {}
        for rows in self._chunks():
            names |= dict.fromkeys(chain.from_iterable(rows))
            if len(names) > MAX_COLUMNS:
                raise Unfit(f"the records have over {MAX_COLUMNS:,} different fields; use format: jsonl")
        if not names:
            raise Unfit("the records have no fields to make columns of; use format: jsonl")
        return [name for name in names if name not in self._omit] or list(names)

    def batches(self) -> Iterator[Batch]:
        height = _CELLS_AT_ONCE // len(self.columns)
        for chunk in self._chunks():
            for start in range(0, len(chunk), height):
                rows = chunk[start : start + height]
                filled = set(chain.from_iterable(rows))
                yield Batch(len(rows), [[row.get(n) for row in rows] if n in filled else [] for n in self.columns])

    def _chunks(self) -> Iterator[list[Row]]:
        decoder = msgspec.json.Decoder(float_hook=self._fraction)
        with open(self._path, "rb") as file:
            while chunk := file.read(1 << 20) + file.readline():
                yield [record if type(record) is dict else {"value": record} for record in decoder.decode_lines(chunk)]


def as_text(value: object) -> str | None:
    return value if value is None or isinstance(value, str) else _encode(value).decode()
