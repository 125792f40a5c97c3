"""The second step: a lake file for each archived delivery that has none, or a stale one."""

import time
from collections import Counter, defaultdict
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from lake_pipeline import formats
from lake_pipeline.catalog import paths
from lake_pipeline.catalog.delivery import FORMAT_VERSION, Delivery, fingerprint
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.catalog.state import Ledger, Made
from lake_pipeline.config.model import Feed
from lake_pipeline.ingest.convert import Conversion, Converted, convert, preview_of, rejected
from lake_pipeline.ingest.discover import named_day
from lake_pipeline.ingest.session import LAKE, Session, all_steps
from lake_pipeline.ingest.workers import Crashed
from lake_pipeline.storage import FileProblem

_ASSUMED_SIZE = 8 << 20  # a listing of names gives no sizes
_CHECKPOINT_SECONDS = 30


def reading_version(feed: Feed) -> str:
    """Changes when the same archive would give other lake files or metadata."""
    options = feed.reading().model_dump(exclude_defaults=True, mode="json")
    return fingerprint(options, feed.lake_format, feed.date_from_name, formats.VERSION, FORMAT_VERSION)


def load_day(session: Session, day: date) -> Ledger:
    return _DayLoad(session, day).run()


class _DayLoad:
    def __init__(self, session: Session, day: date) -> None:
        self.session = session
        self.catalog = session.catalog
        self.day = day
        self.ledger = self.catalog.ledger(day)
        self.version = reading_version(self.catalog.feed)
        self.options = self.catalog.feed.reading()
        self.outranked: set[str] = set()  # names of which a later sending has loaded
        self.saved_at = time.monotonic()

    def run(self) -> Ledger:
        # A delivery that was sent again has two copies; the later one counts.
        copies = {copy.file_id: copy for copy in self.catalog.archived(self.day)}
        present = set(self.catalog.lake.list(self.catalog.paths.data_folder(self.day)))
        for generation in self._generations(sorted(copies.values(), reverse=True)):
            if stale := [copy for copy in reversed(generation) if self._is_stale(copy, present)]:
                self._remake(stale)
            if self.catalog.feed.resend == "replace":
                self.outranked |= {copy.name for copy in generation if not self._is_rejected(copy)}
        wanted = {made.delivery.lake_path for made in self.ledger.files.values()}
        # Files that the ledger does not know are not ours to delete.
        self.session.delete([path for path in present - wanted if paths.file_id_of(path) in self.ledger.files])
        rejections = [(file, file.note()) for file in self.ledger.deliveries() if file.status == "rejected"]
        self.session.note_failures(self.day, LAKE, rejections)
        self.session.finish(self.day, LAKE)
        return self.ledger

    def _generations(self, newest_first: list[Archived]) -> list[list[Archived]]:
        """Where files replace each other: the newest of every name, then the one before, and so on."""
        if self.catalog.feed.resend == "keep":
            return [newest_first]
        sendings: Counter[str] = Counter()
        generations = defaultdict(list)
        for copy in newest_first:
            generations[sendings[copy.name]].append(copy)
            sendings[copy.name] += 1
        return list(generations.values())

    def _is_rejected(self, copy: Archived) -> bool:
        made = self.ledger.files.get(copy.file_id)
        return made is not None and made.delivery.status == "rejected"

    def _is_stale(self, copy: Archived, present: set[str]) -> bool:
        made = self.ledger.files.get(copy.file_id)
        if made is None or made.fingerprint != self.version or self.session.run.force:
            return True
        delivery = made.delivery
        return (
            (delivery.status == "superseded") != (copy.name in self.outranked)
            or delivery.registered_at != copy.registered_at
            or (delivery.lake_path is not None and delivery.lake_path not in present)
        )

    def _remake(self, stale: list[Archived]) -> None:
        self.session.queue.arrived([copy.registered_at for copy in stale])
        self.session.begin(self.day, all_steps(self.catalog.feed))
        sizes = {claim.file_id: claim.size for claim in self.session.queue.claims.values()}
        if known := [self.ledger.files[copy.file_id] for copy in stale if copy.file_id in self.ledger.files]:
            for made in known:
                made.fingerprint = ""  # or a crash, then the old configuration again, would pass new files as old
                sizes[made.delivery.file_id] = made.delivery.size_bytes
            self._save()
        for batch in self.session.batches(LAKE, stale, lambda copy: sizes.get(copy.file_id, _ASSUMED_SIZE)):
            with self.catalog.lake.scratch() as scratch:
                self._convert(batch, scratch)
            if time.monotonic() - self.saved_at > _CHECKPOINT_SECONDS:
                self._save()
        self._save()

    def _convert(self, batch: Sequence[Archived], scratch: Path) -> None:
        workers, lake_format = self.session.run.workers, self.catalog.feed.lake_format
        tasks: dict[Archived, Conversion] = {}
        for copy, source in zip(batch, self.catalog.archive.fetch([c.path for c in batch], scratch), strict=True):
            if isinstance(source, FileProblem):
                self._cannot_read(copy, str(source))
            else:
                tasks[copy] = Conversion(str(source), copy.name, self.options, lake_format, f"{scratch}/{copy.file_id}")
        files: dict[str, Path] = {}
        sample = None
        for (copy, task), result in zip(tasks.items(), workers.map(convert, list(tasks.values())), strict=True):
            if isinstance(result, Crashed):
                result = rejected(task, f"{copy.name}: cannot be read: {result.reason}; `backfill --force` tries again")
            known = self.ledger.files.get(copy.file_id)
            if known and known.delivery.sha256 != result.sha256:
                self._cannot_read(copy, "it is no longer the file that was sent")
                continue
            delivery = self._describe(copy, result)
            self.ledger.files[copy.file_id] = Made(delivery, self.version)
            self.ledger.unreadable.pop(delivery.archive_path, None)
            if delivery.lake_path:
                files[delivery.lake_path] = Path(task.target)
                if delivery.rows and result.detected:
                    sample = (task.target, result.detected.suffix)
        if sample:
            rows = next(workers.map(preview_of, [sample]))
            self.ledger.preview = [] if isinstance(rows, Crashed) else rows
        self.session.put(self.catalog.lake, files)

    def _cannot_read(self, copy: Archived, reason: str) -> None:
        self.ledger.unreadable[self.catalog.archive_path(copy)] = reason
        if claim := self.session.queue.claims.get(copy.name):
            claim.problem, claim.tried_at = f"its archive copy cannot be read: {reason}", self.session.run.clock()

    def _describe(self, copy: Archived, result: Converted) -> Delivery:
        delivery = Delivery(
            file_id=copy.file_id,
            feed=self.catalog.name,
            partition_date=self.day,
            source_name=copy.name,
            size_bytes=result.size,
            sha256=result.sha256,
            registered_at=copy.registered_at,
            status="superseded" if copy.name in self.outranked else "loaded" if result.detected else "rejected",
            error=result.error,
            warnings=self._day_warnings(copy.name),
            archive_path=self.catalog.archive_path(copy),
            run_id=self.session.run.run_id,
        )
        if detected := result.detected:
            delivery.format, delivery.encoding = detected.format, detected.encoding
            delivery.delimiter, delivery.sheet = detected.delimiter, detected.sheet
            delivery.rows, delivery.columns = detected.rows, detected.columns
            delivery.warnings += detected.warnings
            if delivery.status == "loaded":
                delivery.loaded_at = self.session.run.clock()
                delivery.lake_path = self.catalog.paths.data_file(self.day, copy.file_id, detected.suffix)
        return delivery

    def _day_warnings(self, name: str) -> list[str]:
        pattern = self.catalog.feed.date_from_name
        if not pattern or (named := named_day(self.catalog, name)) == self.day:
            return []
        cause = (
            f"date in the name, {named}, was outside the partitions" if named else f"name has no date like {pattern}"
        )
        return [f"the {cause}, so the file is under the day it arrived"]

    def _save(self) -> None:
        self.session.save(self.catalog.paths.ledger(self.day), self.ledger)
        self.saved_at = time.monotonic()
