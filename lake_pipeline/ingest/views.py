"""The last step: a view's files for each loaded delivery that has none, or stale ones."""

from collections.abc import Sequence
from datetime import date
from pathlib import Path

from lake_pipeline.catalog import paths
from lake_pipeline.catalog.delivery import Delivery, fingerprint
from lake_pipeline.catalog.state import ViewLedger, ViewResult
from lake_pipeline.ingest.recipe import BadRecipe, Recipe, prepare
from lake_pipeline.ingest.render import Render, Rendered, assemble, render, split, transform
from lake_pipeline.ingest.session import Session, view_step
from lake_pipeline.ingest.workers import Crashed, Workers
from lake_pipeline.storage import FileProblem

_LARGE_BYTES = 8 << 20
_LARGE_ROWS = 100_000


def build_view(session: Session, name: str, days: Sequence[date]) -> dict[date, ViewLedger]:
    recipe = Recipe.of(session.catalog.config, session.catalog.feed.views[name])
    return {day: _DayView(session, name, recipe, day).run() for day in days}


class _DayView:
    def __init__(self, session: Session, name: str, recipe: Recipe, day: date) -> None:
        self.session = session
        self.catalog = session.catalog
        self.name = name
        self.recipe = recipe
        self.day = day
        self.lake_files = self.catalog.ledger(day).files
        self.ledger = self.catalog.view_ledger(name, day)
        # Nearly all lake files share one fingerprint. One that has none is being made again, and is left alone.
        made_by = {made.fingerprint for made in self.lake_files.values()} - {""}
        self.versions = {lake: fingerprint(recipe.version, lake) for lake in made_by}

    def run(self) -> ViewLedger:
        results = self.ledger.files
        present = set(self.catalog.lake.list(self.catalog.paths.view_folder(self.name, self.day)))
        stale = [made.delivery for guid, made in self.lake_files.items() if self._is_stale(guid, present)]
        gone = [guid for guid, made in self.lake_files.items() if guid in results and not made.delivery.lake_path]
        if stale or gone:
            self.session.begin(self.day, [view_step(self.name)])
            for guid in gone:
                del results[guid]
            self._remake(stale)
            self._save()
            self.session.run.observer.touched(self.catalog.name, self.day, [delivery.file_id for delivery in stale])
        wanted = {path for result in results.values() for path in result.paths}
        self.session.delete([path for path in present - wanted if self._is_settled(paths.file_id_of(path))])
        errors = {guid: result.error for guid, result in results.items() if result.error}
        failed = [(made.delivery, errors[guid]) for guid, made in self.lake_files.items() if guid in errors]
        self.session.note_failures(self.day, view_step(self.name), failed)
        self.session.finish(self.day, view_step(self.name))
        return self.ledger

    def _is_settled(self, guid: str) -> bool:
        return guid in self.lake_files and self.lake_files[guid].fingerprint in self.versions

    def _is_stale(self, guid: str, present: set[str]) -> bool:
        made, result = self.lake_files[guid], self.ledger.files.get(guid)
        if not made.delivery.lake_path or not self._is_settled(guid):
            return False
        fresh = result and result.fingerprint == self.versions[made.fingerprint] and present.issuperset(result.paths)
        return self.session.run.force or not fresh

    def _remake(self, stale: list[Delivery]) -> None:
        results = self.ledger.files
        if known := [results[delivery.file_id] for delivery in stale if delivery.file_id in results]:
            for result in known:
                result.fingerprint = ""  # as in the lake step
            self._save()
        try:
            prepare(self.recipe)
        except BadRecipe as error:
            for delivery in stale:
                self._postpone(delivery, str(error))
            return
        for batch in self.session.batches(view_step(self.name), stale, lambda delivery: delivery.size_bytes):
            with self.catalog.lake.scratch() as scratch:
                self._render(batch, scratch)

    def _postpone(self, delivery: Delivery, reason: str) -> None:
        """The view could not even be tried: what it made before stays, and the next run tries again."""
        self.ledger.files.setdefault(delivery.file_id, ViewResult(delivery.source_name)).error = reason

    def _render(self, batch: Sequence[Delivery], scratch: Path) -> None:
        workers, tasks = self.session.run.workers, self._tasks(batch, scratch)
        large = {delivery.file_id for delivery in batch if self._is_large(delivery)}
        small = workers.map(render, [task for delivery, task in tasks if delivery.file_id not in large])
        files: dict[str, Path] = {}
        for delivery, task in tasks:
            done = _render_large(workers, task) if delivery.file_id in large else _survived(next(small))
            outputs = {
                self.catalog.paths.view_file(
                    self.name, self.day, route, delivery.file_id, self.recipe.view.format
                ): path
                for route, path in done.files.items()
            }
            files |= {path: Path(local) for path, local in outputs.items()}
            self.ledger.preview = done.preview or self.ledger.preview
            self.ledger.files[delivery.file_id] = ViewResult(
                delivery.source_name,
                self.versions[self.lake_files[delivery.file_id].fingerprint],
                list(outputs),
                done.rows,
                done.size,
                done.dropped,
                done.error,
                "the spec gave nothing for this file" if delivery.rows and not done.rows and not done.error else None,
            )
        self.session.put(self.catalog.lake, files)

    def _tasks(self, batch: Sequence[Delivery], scratch: Path) -> list[tuple[Delivery, Render]]:
        # Tables are read from the archive, by the reader of `read`, so their types do not depend on the lake format.
        from_lake = [delivery for delivery in batch if self._reads_lake(delivery)]
        from_archive = [delivery for delivery in batch if not self._reads_lake(delivery)]
        sources = [
            *self.catalog.lake.fetch([str(delivery.lake_path) for delivery in from_lake], scratch),
            *self.catalog.archive.fetch(list(map(self.catalog.path_in_archive, from_archive)), scratch),
        ]
        options = self.catalog.feed.reading()
        tasks = []
        for delivery, source in zip(from_lake + from_archive, sources, strict=True):
            if isinstance(source, FileProblem):
                self._postpone(delivery, f"cannot be read: {source}")
                continue
            task = Render(
                self.recipe,
                str(source),
                delivery.source_name,
                None if self._reads_lake(delivery) else options,
                _attributes(delivery),
                f"{scratch}/view-{delivery.file_id}",
                wants_preview=any(delivery is last for last in batch[-3:]),
            )
            tasks.append((delivery, task))
        return tasks

    def _reads_lake(self, delivery: Delivery) -> bool:
        return self.recipe.view.scope == "record" and delivery.format in ("json", "jsonl", "xml")

    def _is_large(self, delivery: Delivery) -> bool:
        large = delivery.size_bytes > _LARGE_BYTES or (delivery.rows or 0) > _LARGE_ROWS
        return large and self.recipe.view.scope == "record"

    def _save(self) -> None:
        if not any(result.rows for result in self.ledger.files.values()):
            self.ledger.preview = []
        self.session.save(self.catalog.paths.view_ledger(self.name, self.day), self.ledger)


def _attributes(delivery: Delivery) -> dict[str, str]:
    return {
        "filename": delivery.source_name.rpartition("/")[2],
        "uuid": delivery.file_id,
        "feed": delivery.feed,
        "partition_date": delivery.partition_date.isoformat(),
    }


def _render_large(workers: Workers, task: Render) -> Rendered:
    spans = next(workers.map(split, [task]))
    if not isinstance(spans, list):
        return _survived(spans)
    parts = [_survived(part) for part in workers.map(transform, spans)]
    return _survived(next(workers.map(assemble, [(task, parts)])))


def _survived(result: Rendered | Crashed) -> Rendered:
    return Rendered(error=result.reason) if isinstance(result, Crashed) else result
