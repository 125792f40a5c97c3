"""One day of a view beside the lake: which files are stale, and what the view made of each."""

from collections import deque
from collections.abc import Iterator
from datetime import date
from functools import cache

from msgspec.structs import replace

from lake_pipeline.catalog import paths
from lake_pipeline.catalog.compact import KeySet, Tape
from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.listing import Listing
from lake_pipeline.catalog.state import Made, ViewResult
from lake_pipeline.ingest.load import types_version
from lake_pipeline.ingest.recipe import Recipe
from lake_pipeline.ingest.render import Rendered


class ViewDay:
    def __init__(self, catalog: FeedCatalog, view: str, recipe: Recipe, day: date, force: bool) -> None:
        self.date = day
        self._paths, self._view, self._format = catalog.paths, view, recipe.view.format
        self._route_by, self._scope = recipe.view.route_by, recipe.view.scope
        self._types = types_version(catalog.feed)
        self._lake_files = catalog.ledger(day).files
        self.files = len(self._lake_files)
        self._present = Listing(catalog.lake, catalog.paths.view_folder(view, day))
        self.ledger = catalog.view_ledger(view, day)
        self._version_on = cache(recipe.version_on)  # nearly all lake files share one fingerprint
        self.stale, self.gone = Tape(Made), Tape(bool)
        for guid, made in self._lake_files.items():
            if not made.delivery.lake_path:
                if guid in self.ledger.files:
                    self.gone[guid] = True
            elif made.fingerprint and (force or self._is_stale(made)):
                self.stale[guid] = made
        self.previewed = deque(self.stale, maxlen=3)
        self.altered: set[str] = set()  # deliveries whose lake file has turned out to be changed

    def invalidate(self) -> bool:
        """Forget what is gone and mark what is stale, as the lake step does. Returns whether that changed anything."""
        results, edits = self.ledger.files, self.ledger.files.edits
        for guid in self.stale:
            if result := results.get(guid):
                results[guid] = replace(result, fingerprint="")
        for guid in self.gone:
            results.discard(guid)
        return results.edits != edits

    def can_read_lake(self, made: Made) -> bool:
        """Whether the view can take the delivery's records from its lake file, in place of its archive copy."""
        return made.checksum is not None and self._scope == "record" and made.fingerprint.startswith(self._types)

    def record(self, made: Made, done: Rendered) -> dict[str, str]:
        """Enter a rendering in the ledger. Returns its scratch files by their places in the lake."""
        delivery = made.delivery
        files = {
            self._paths.view_file(self._view, self.date, route, delivery.file_id, self._format): scratch_file
            for route, scratch_file in done.files.items()
        }
        version, warning = self._version_on(made.fingerprint), self._warning(delivery, done)
        self.ledger.files[delivery.file_id] = ViewResult(
            delivery.source_name, version, list(files), done.rows, done.size, done.dropped, done.error, warning
        )
        self.ledger.preview = done.preview or self.ledger.preview
        return files

    def postpone(self, delivery: Delivery, reason: str) -> None:
        """The view could not even be tried: what it made before stays, and the next run tries again."""
        before = self.ledger.files.get(delivery.file_id) or ViewResult(delivery.source_name)
        self.ledger.files[delivery.file_id] = replace(before, error=reason)

    def unwanted(self) -> Iterator[str]:
        wanted = KeySet(path for result in self.ledger.files.values() for path in result.paths)
        # A lake file that has no fingerprint is being made again, and is left alone.
        settled = KeySet(guid for guid, made in self._lake_files.items() if made.fingerprint)
        return self._present.other_than(wanted, settled)

    def failures(self) -> Iterator[tuple[Delivery, str]]:
        errors = {guid: result.error for guid, result in self.ledger.files.items() if result.error}
        return ((made.delivery, errors[guid]) for guid, made in self._lake_files.items() if guid in errors)

    def _warning(self, delivery: Delivery, done: Rendered) -> str | None:
        if delivery.file_id in self.altered:
            return "the lake file is not as it was written, so the archive was read; `backfill --force` mends it"
        if delivery.rows and not done.rows and not done.error:
            return "the spec gave nothing for this file"
        if self._route_by and list(done.files) == [paths.route_folder(self._route_by, None)]:
            return f"route_by: no record has a value for {self._route_by}"
        return None

    def _is_stale(self, made: Made) -> bool:
        result, version = self.ledger.files.get(made.delivery.file_id), self._version_on(made.fingerprint)
        return not (result and result.fingerprint == version and all(path in self._present for path in result.paths))
