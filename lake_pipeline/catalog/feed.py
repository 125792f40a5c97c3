"""One feed's three stores, and reading what they hold. Nothing here writes."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property

import msgspec

from lake_pipeline.catalog import pages, paths
from lake_pipeline.catalog.delivery import Delivery, file_id
from lake_pipeline.catalog.paths import Archived, FeedPaths
from lake_pipeline.catalog.state import Ledger, Made, Queue, ViewLedger
from lake_pipeline.config.model import Config
from lake_pipeline.storage import StorageError, Store, open_store


class DamagedTable(StorageError):
    pass


class FeedCatalog:
    def __init__(self, config: Config, name: str) -> None:
        self.config = config
        self.name = name
        self.feed = config.feeds[name]
        self.container = config.container(name)
        self.paths = FeedPaths(name)

    @cached_property
    def input(self) -> Store:
        return open_store(self.config.storage.input, self.container)

    @cached_property
    def archive(self) -> Store:
        return open_store(self.config.storage.archive, self.container)

    @cached_property
    def lake(self) -> Store:
        return open_store(self.config.storage.lake, None)

    def archived(self, day: date) -> Iterator[Archived]:
        """The day's archive copies, in any order."""
        return filter(None, map(Archived.parse, self.archive.walk(paths.archive_folder(day))))

    def archive_path(self, copy: Archived) -> str:
        return f"{self.container}/{copy.path}"

    def is_as_sent(self, copy: Archived, sha256: str) -> bool:
        return file_id(self.container, copy.day, copy.name, sha256) == copy.file_id

    def path_in_archive(self, delivery: Delivery) -> str:
        return delivery.archive_path.partition("/")[2]

    def queue(self) -> Queue:
        return self._read_state(self.paths.queue(), Queue) or Queue()

    def ledger(self, day: date) -> Ledger:
        if not (ledger := self._read_state(self.paths.ledger(day), Ledger)):
            ledger = Ledger()
            with suppress(DamagedTable):
                ledger.files.update((row.file_id, Made(row)) for row in self.table(day))
        return ledger

    def view_ledger(self, view: str, day: date) -> ViewLedger:
        return self._read_state(self.paths.view_ledger(view, day), ViewLedger) or ViewLedger()

    def days(self, first: date | None = None, last: date | None = None) -> list[date]:
        """The days that have deliveries."""
        found = filter(None, map(paths.day_of, self.lake.walk(self.paths.tables())))
        return sorted({day for day in found if (first or date.min) <= day <= (last or date.max)})

    def ledger_days(self) -> list[date]:
        """Unlike `days`, also those on which no archive copy could be read."""
        return sorted(map(paths.day_of_ledger, self.lake.walk(self.paths.ledgers())))

    def table(self, day: date) -> Iterator[Delivery]:
        file = self.lake.read(self.paths.table(day))
        if file is None:
            return
        from lake_pipeline.catalog import table  # Arrow is slow to import, and a sensor never needs it

        try:
            yield from table.decode(file, self.name, day)
        except (ValueError, OSError):
            raise DamagedTable(f"{self.paths.table(day)} is damaged; `backfill --force` makes it again") from None

    def _read_state(self, path: str, kind: type[pages.State]) -> pages.State | None:
        try:
            return pages.decode(self.lake.lines(path), kind)
        except msgspec.DecodeError:
            return None  # as good as missing: it is made again
