"""State as JSON Lines, each line with some of its entries, so that a large one is never in memory as text."""

from collections.abc import Iterable, Iterator
from typing import TypeVar

import msgspec

from lake_pipeline.catalog.state import Ledger, Queue, ViewLedger

State = TypeVar("State", Queue, Ledger, ViewLedger)

_as_lines = msgspec.json.Encoder().encode_lines


def head(state: State) -> bytes:
    """The first line, which has all but the entries."""
    return _as_lines([msgspec.structs.asdict(state) | {state.ENTRIES: {}}])


def encode(state: State) -> Iterator[bytes]:
    yield head(state)
    for page in getattr(state, state.ENTRIES).pages():
        yield _as_lines([{state.ENTRIES: page}])


def decode(lines: Iterable[bytes], kind: type[State]) -> State | None:
    state = None
    for line in lines:
        fields = msgspec.json.decode(line, type=dict[str, msgspec.Raw])
        entries = fields.pop(kind.ENTRIES, b"{}")
        state = state or msgspec.json.decode(msgspec.json.encode(fields), type=kind)
        getattr(state, kind.ENTRIES).add_page(entries)
    return state
