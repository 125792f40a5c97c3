"""State as JSON Lines, each line with some of its entries, so that a large one is never in memory as text."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

import msgspec

from lake_pipeline.catalog.state import Ledger, Queue, ViewLedger

State = TypeVar("State", Queue, Ledger, ViewLedger)

_ENTRIES_ON_A_PAGE = 250


def encode(state: State) -> Iterator[bytes]:
    entries, as_lines = iter(getattr(state, state.ENTRIES).items()), msgspec.json.Encoder().encode_lines
    yield as_lines([msgspec.structs.asdict(state) | {state.ENTRIES: {}}])
    while page := dict(islice(entries, _ENTRIES_ON_A_PAGE)):
        yield as_lines([{state.ENTRIES: page}])


def decode(lines: Iterable[bytes], kind: type[State]) -> State | None:
    pages = map(msgspec.json.Decoder(kind).decode, lines)
    if whole := next(pages, None):
        for page in pages:
            whole.extend(page)
    return whole
