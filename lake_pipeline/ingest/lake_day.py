"""One day of a feed's lake beside its archive: which files are stale, which superseded, and what became of each."""

from collections.abc import Iterable, Iterator
from datetime import date

from msgspec.structs import replace

from lake_pipeline.catalog import paths
from lake_pipeline.catalog.compact import KeySet, Shelf, Tape
from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.catalog.state import Ledger, Made, Preview
from lake_pipeline.ingest.describe import Converted, describe
from lake_pipeline.ingest.session import Session

ALTERED = "the archive copy is not the file that was sent to this container; send the file again for its day"
_MISSING = "the copy is missing from the archive, so its day cannot be made again"
_ASSUMED_SIZE = 1 << 20  # a listing of names gives no sizes


class LakeDay:
    def __init__(self, session: Session, day: date, version: str) -> None:
        self.date = day
        self._session = session
        self._catalog = catalog = session.catalog
        self._version = version
        self._replaces = catalog.feed.resend == "replace"
        self._outranked = KeySet()  # names of which a later sending has loaded
        self._listing = catalog.listing(catalog.paths.data_folder(day))
        self._present = KeySet(self._listing)
        self._ledger = catalog.ledger(day)
        self._files = Shelf(Made, Made.rank).update(self._ledger.files.items())
        self._edits_in_ledger = self._files.edits
        self._made_by = Shelf(str)  # the fingerprints that `invalidate` took away
        self._unjudged = copies = Shelf(Archived, Archived.rank)
        archived = KeySet()
        for copy in catalog.archived(day):
            # A delivery that was sent again has two copies; the later one counts.
            copies[copy.file_id] = max(copy, copies.get(copy.file_id) or copy) if copy.file_id in archived else copy
            archived.add(copy.file_id)
        lost = [file for file in self._ledger.deliveries() if file.file_id not in archived]
        self.has_news = self._note_lost(copies.values(), lost)
        lost_copies = (Archived.parse(catalog.path_in_archive(delivery)) for delivery in lost)
        self.files = len(copies.update((copy.file_id, copy) for copy in lost_copies if copy))

    def ledger(self) -> Ledger:
        if self._edits_in_ledger != self._files.edits:
            self._ledger.files, self._edits_in_ledger = Tape(Made).update(self._files.items()), self._files.edits
        return self._ledger

    def show(self, preview: Preview) -> None:
        self._ledger.preview = preview

    def next_copies(self) -> Shelf[Archived]:
        """The copies whose standing is now known. An older one of a name waits until the newer has loaded, or not."""
        copies, self._unjudged = self._unjudged, Shelf(Archived)
        if self._replaces:
            newest = Shelf(str).update((copy.name, guid) for guid, copy in copies.items())
            for guid, copy in copies.items():
                if newest[copy.name] != guid and copy.name not in self._outranked:
                    self._unjudged[guid] = copy
                    copies.discard(guid)
        return copies

    def stale_among(self, copies: Shelf[Archived]) -> Tape[Archived]:
        return Tape(Archived).update((guid, copy) for guid, copy in copies.items() if self._is_stale(copy))

    def _is_stale(self, copy: Archived) -> bool:
        made = self._files.get(copy.file_id)
        if made is None or made.fingerprint != self._version or self._session.run.force:
            return True
        delivery = made.delivery
        return (
            (delivery.status == "superseded") != (copy.name in self._outranked)
            or delivery.registered_at != copy.registered_at
            or (delivery.lake_path is not None and delivery.lake_path not in self._present)
        )

    def invalidate(self, stale: Iterable[str]) -> bool:
        """Mark what is to be made again, and return whether the ledger had any of it.

        Without the mark a crash, then the old configuration again, would pass new files as old.
        """
        edits = self._files.edits
        for made in filter(None, map(self._files.get, stale)):
            self._made_by[made.delivery.file_id] = made.fingerprint
            self._enter(replace(made, fingerprint=""))
        return self._files.edits != edits

    def size_of(self, copy: Archived) -> int:
        if made := self._files.get(copy.file_id):
            return made.delivery.size_bytes
        claim = self._session.queue.claim_on(copy.name, copy.file_id)
        return claim.size if claim else _ASSUMED_SIZE

    def outrank_with(self, copies: Shelf[Archived]) -> None:
        """Let these files supersede the earlier ones of their names, unless they were rejected."""
        for copy in copies.values() if self._replaces else ():
            made = self._files.get(copy.file_id)
            if made is None or made.delivery.status != "rejected":
                self._outranked.add(copy.name)

    def unwanted(self) -> Iterator[str]:
        """Lake files that have been replaced. Those that the ledger does not know are not ours to delete."""
        wanted = KeySet(file.lake_path for file in self.ledger().deliveries() if file.lake_path)
        return (path for path in self._listing if path not in wanted and paths.file_id_of(path) in self._files)

    def record(self, copy: Archived, result: Converted) -> str | None:
        """Enter a conversion in the ledger. Returns where its file belongs, if it belongs in the lake."""
        if not self._catalog.is_as_sent(copy, result.sha256):
            self.cannot_read(copy, ALTERED)
            return None
        delivery = describe(self._session, copy, result, superseded=copy.name in self._outranked)
        self._enter(Made(delivery, self._version, checksum=result.detected.checksum if result.detected else None))
        self._ledger.unreadable.pop(delivery.archive_path, None)
        return delivery.lake_path

    def cannot_read(self, copy: Archived, reason: str) -> None:
        """What was made from the copy stays as it is, unless a later file supersedes it."""
        self._ledger.unreadable.setdefault(self._catalog.archive_path(copy), reason)
        if made := self._files.get(copy.file_id):
            if copy.name in self._outranked and made.delivery.status != "superseded":
                delivery = replace(made.delivery, status="superseded", lake_path=None, loaded_at=None)
                self._enter(Made(delivery, self._version))
            else:
                self._enter(replace(made, fingerprint=self._made_by[copy.file_id]))
        if claim := self._session.queue.claim_on(copy.name, copy.file_id):
            problem = f"its archive copy is of no use: {reason}"
            self._session.queue.stuck(copy.name, claim, problem, self._session.run.clock())

    def _enter(self, made: Made) -> None:
        self._files[made.delivery.file_id] = made

    def _note_lost(self, copies: Iterable[Archived], lost: list[Delivery]) -> bool:
        """Bring the list of unreadable copies up to date with the archive, and return whether that changed it."""
        before = self._ledger.unreadable
        listed = before.keys() & map(self._catalog.archive_path, copies) if before else set()
        self._ledger.unreadable = {path: why for path, why in before.items() if path in listed and why != _MISSING}
        self._ledger.unreadable |= {delivery.archive_path: _MISSING for delivery in lost}
        return self._ledger.unreadable != before
