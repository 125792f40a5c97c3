"""One day of a view beside the lake: which files are stale, and what the view made of each."""

from datetime import date

from lake_pipeline.catalog import paths
from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.state import ViewResult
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
        self._present = set(catalog.lake.list(catalog.paths.view_folder(view, day)))
        self.ledger = catalog.view_ledger(view, day)
        # Nearly all lake files share one fingerprint. One that has none is being made again, and is left alone.
        made_by = {made.fingerprint for made in self._lake_files.values()} - {""}
        self._versions = {lake: recipe.version_on(lake) for lake in made_by}
        in_lake = {guid: made.delivery for guid, made in self._lake_files.items() if made.delivery.lake_path}
        self.stale = [
            file for guid, file in in_lake.items() if self._is_settled(guid) and (force or self._is_stale(guid))
        ]
        self.gone = (self._lake_files.keys() - in_lake.keys()) & self.ledger.files.keys()
        self.altered: set[str] = set()  # deliveries whose lake file has turned out to be changed

    def invalidate(self) -> bool:
        """Forget what is gone and mark what is stale, as the lake step does. Returns whether that changed anything."""
        known = [self.ledger.files[file.file_id] for file in self.stale if file.file_id in self.ledger.files]
        for result in known:
            result.fingerprint = ""
        for guid in self.gone:
            del self.ledger.files[guid]
        return bool(known or self.gone)

    def lake_checksum(self, delivery: Delivery) -> int | None:
        """That of the delivery's lake file, if the view can read that in place of the archive copy."""
        made = self._lake_files[delivery.file_id]
        return made.checksum if self._scope == "record" and made.fingerprint.startswith(self._types) else None

    def record(self, delivery: Delivery, done: Rendered) -> dict[str, str]:
        """Enter a rendering in the ledger. Returns its scratch files by their places in the lake."""
        guid = delivery.file_id
        files = {
            self._paths.view_file(self._view, self.date, route, guid, self._format): scratch_file
            for route, scratch_file in done.files.items()
        }
        version, warning = self._versions[self._lake_files[guid].fingerprint], self._warning(delivery, done)
        self.ledger.files[guid] = ViewResult(
            delivery.source_name, version, list(files), done.rows, done.size, done.dropped, done.error, warning
        )
        self.ledger.preview = done.preview or self.ledger.preview
        return files

    def postpone(self, delivery: Delivery, reason: str) -> None:
        """The view could not even be tried: what it made before stays, and the next run tries again."""
        self.ledger.files.setdefault(delivery.file_id, ViewResult(delivery.source_name)).error = reason

    def unwanted(self) -> list[str]:
        wanted = {path for result in self.ledger.files.values() for path in result.paths}
        return [path for path in self._present - wanted if self._is_settled(paths.file_id_of(path))]

    def failures(self) -> list[tuple[Delivery, str]]:
        errors = {guid: result.error for guid, result in self.ledger.files.items() if result.error}
        return [(made.delivery, errors[guid]) for guid, made in self._lake_files.items() if guid in errors]

    def _warning(self, delivery: Delivery, done: Rendered) -> str | None:
        if delivery.file_id in self.altered:
            return "the lake file is not as it was written, so the archive was read; `backfill --force` mends it"
        if delivery.rows and not done.rows and not done.error:
            return "the spec gave nothing for this file"
        if self._route_by and list(done.files) == [paths.route_folder(self._route_by, None)]:
            return f"route_by: no record has a value for {self._route_by}"
        return None

    def _is_settled(self, guid: str) -> bool:
        return guid in self._lake_files and self._lake_files[guid].fingerprint in self._versions

    def _is_stale(self, guid: str) -> bool:
        result, version = self.ledger.files.get(guid), self._versions[self._lake_files[guid].fingerprint]
        return not (result and result.fingerprint == version and self._present.issuperset(result.paths))
