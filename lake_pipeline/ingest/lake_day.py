"""One day of a feed's lake beside its archive: which files are stale, which superseded, and what became of each."""

from collections.abc import Iterable, Iterator
from datetime import date
from heapq import merge

from msgspec.structs import replace

from lake_pipeline.catalog.compact import KeySet, Shelf, Tape
from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.listing import Listing
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.catalog.state import Ledger, Made, Preview
from lake_pipeline.ingest.archive import keep_later
from lake_pipeline.ingest.describe import Converted, describe
from lake_pipeline.ingest.session import Session

ALTERED = "the archive copy is not the file that was sent to this container; send the file again for its day"
_MISSING = "the copy is missing from the archive, so its day cannot be made again"
_ASSUMED_SIZE = 1 << 20  # a listing of names gives no sizes


class LakeDay:
    """Most deliveries are at rest: up to date, and with no other copy that bears on them. The others are judged."""

    def __init__(self, session: Session, day: date, version: str) -> None:
        self.date = day
        self._session = session
        self._catalog = catalog = session.catalog
        self._version = version
        self._replaces = catalog.feed.resend == "replace"
        self._outranked = KeySet()  # names of which a later sending has loaded
        self._present = Listing(catalog.lake, catalog.paths.data_folder(day))
        self._ledger = catalog.ledger(day)
        self._files = Shelf(Made, Made.rank)  # the ledger's entries that are not at rest
        self._made_by = Shelf(str)  # the fingerprints that `invalidate` took away
        self._unjudged = Shelf(Archived, Archived.rank)
        self.has_news = self._note_lost(self._take_up())
        self._edits_in_ledger = self._files.edits
        self.files = len(self._ledger.files) + len(self._unjudged) - len(self._files)

    def _take_up(self) -> list[Delivery]:
        """Find the entries and copies that are not at rest. Returns the deliveries that have no copy."""
        catalog, lost = self._catalog, []
        sound, contested = self._look_over_ledger()
        listed, other_copies = KeySet(), KeySet()
        for copy in catalog.archived(self.date):
            listed.add(path := catalog.archive_path(copy))
            if path not in sound:
                keep_later(self._unjudged, copy.file_id, copy)  # a delivery that was sent again has two copies
                other_copies.add(copy.file_id)
                contested.add(copy.name)
        for guid, made in self._ledger.files.items():
            file = made.delivery
            has_own, has_other = file.archive_path in listed, guid in other_copies
            if has_other or not has_own or (self._replaces and file.source_name in contested):
                self._enter(made)
                if not (has_own or has_other):
                    lost.append(file)
                if (has_own or not has_other) and (own := Archived.parse(catalog.path_in_archive(file))):
                    keep_later(self._unjudged, guid, own)
        return lost

    def _look_over_ledger(self) -> tuple[KeySet, KeySet]:
        """The archive paths of the entries that give no cause for doubt, and the names that may be superseded."""
        sound, names, repeated = KeySet(), KeySet(), KeySet()
        for made in self._ledger.files.values():
            path, name = made.delivery.archive_path, made.delivery.source_name
            if self._is_current(made) and made.delivery.status != "superseded" and path not in self._ledger.unreadable:
                sound.add(path)
            if self._replaces:
                (repeated if name in names else names).add(name)
        return sound, repeated

    def ledger(self) -> Ledger:
        if self._edits_in_ledger != self._files.edits:
            taken_up = KeySet(self._files)
            at_rest = (entry for entry in self._ledger.files.items() if entry[0] not in taken_up)
            in_order = merge(at_rest, self._files.items(), key=lambda entry: entry[1].rank())
            self._ledger.files = Tape(Made).update(in_order)
            self._edits_in_ledger = self._files.edits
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
        return (
            made is None
            or not self._is_current(made)
            or (made.delivery.status == "superseded") != (copy.name in self._outranked)
            or made.delivery.registered_at != copy.registered_at
        )

    def _is_current(self, made: Made) -> bool:
        path = made.delivery.lake_path
        return made.fingerprint == self._version and not self._session.run.force and (not path or path in self._present)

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
        known, wanted = KeySet(), KeySet()
        for file in self.ledger().deliveries():
            known.add(file.file_id)
            wanted.add(file.lake_path or "")
        return self._present.other_than(wanted, known)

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

    def _note_lost(self, lost: list[Delivery]) -> bool:
        """Bring the list of unreadable copies up to date with the archive, and return whether that changed it."""
        before = self._ledger.unreadable
        listed = before.keys() & map(self._catalog.archive_path, self._unjudged.values()) if before else set()
        self._ledger.unreadable = {path: why for path, why in before.items() if path in listed and why != _MISSING}
        self._ledger.unreadable |= {delivery.archive_path: _MISSING for delivery in lost}
        return self._ledger.unreadable != before
