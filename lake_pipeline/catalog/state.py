"""The pipeline's private state. Without it the next run makes everything again, and loses nothing."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime, timedelta
from heapq import nlargest
from itertools import groupby
from typing import ClassVar

import msgspec

from lake_pipeline.catalog.compact import Shelf, Tape
from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.paths import in_order_of_arrival

Preview = list[dict[str, str | None]]
_ARRIVALS_KEPT = 500
FAILURES_KEPT = 50  # for each day and step


class Claim(msgspec.Struct, frozen=True, gc=False):
    """An input file whose day is fixed. It stays until the file has left the input."""

    path: bytes  # a local name need not be valid text
    version: str
    size: int
    day: date
    seen_at: datetime
    file_id: str | None = None  # set once it is archived
    problem: str | None = None  # why it cannot be read or deleted
    tried_at: datetime | None = None


class Failure(msgspec.Struct, gc=False):
    """A file that was rejected, or that failed in a view."""

    day: date
    step: str
    source_name: str
    reason: str
    registered_at: datetime

    def is_recent(self, now: datetime) -> bool:
        return now - self.registered_at < timedelta(days=3)  # so that Friday's shows on Monday


class Queue(msgspec.Struct):
    """A feed's unfinished work and its recent past: all that a sensor reads, however long the history is."""

    ENTRIES: ClassVar = "claims"

    claims: Shelf[Claim] = msgspec.field(default_factory=lambda: Shelf(Claim))  # by name
    pending: dict[date, list[str]] = {}  # the steps that a day still needs
    arrivals: list[datetime] = []
    failures: list[Failure] = []

    def arrived(self, moments: Iterable[datetime]) -> None:
        latest = nlargest(_ARRIVALS_KEPT, (moment for moment, _ in groupby(moments)))
        self.arrivals = sorted({*self.arrivals, *latest})[-_ARRIVALS_KEPT:]

    def claim_on(self, name: str, file_id: str) -> Claim | None:
        claim = self.claims.get(name)
        return claim if claim and claim.file_id == file_id else None

    def stuck(self, name: str, claim: Claim, problem: str, now: datetime) -> None:
        self.claims[name] = msgspec.structs.replace(claim, problem=problem, tried_at=now)

    def needs(self, day: date, steps: Iterable[str]) -> None:
        self.pending[day] = sorted({*self.pending.get(day, ()), *steps})


class Made(msgspec.Struct, frozen=True, gc=False):
    delivery: Delivery
    fingerprint: str = ""  # of what made the lake file; empty while it is being made again
    published: bool = False  # whether its metadata file and table row are up to date
    checksum: int | None = None  # of a lake file that views can read

    def rank(self) -> str:
        return in_order_of_arrival(self.delivery.registered_at, self.delivery.source_name)


class Ledger(msgspec.Struct):
    """A day's deliveries in one file, so that a run need not open a metadata file for each."""

    ENTRIES: ClassVar = "files"

    files: Tape[Made] = msgspec.field(default_factory=lambda: Tape(Made))  # oldest first
    unreadable: dict[str, str] = {}  # archive copies that could not be read, and why
    preview: Preview = []

    def deliveries(self) -> Iterator[Delivery]:
        return (made.delivery for made in self.files.values())


class ViewResult(msgspec.Struct, frozen=True, gc=False):
    """What a view made of one delivery."""

    source_name: str
    fingerprint: str = ""
    paths: list[str] = []
    rows: int = 0
    size_bytes: int = 0
    dropped: int = 0
    error: str | None = None
    warning: str | None = None


class ViewLedger(msgspec.Struct):
    ENTRIES: ClassVar = "files"

    files: Shelf[ViewResult] = msgspec.field(default_factory=lambda: Shelf(ViewResult))
    preview: Preview = []
