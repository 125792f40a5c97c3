"""The last step: a view's files for each loaded delivery that has none, or stale ones."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date
from pathlib import Path

from lake_pipeline.catalog.delivery import Delivery, sha256_of
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.state import Made, ViewLedger
from lake_pipeline.formats import TABLES
from lake_pipeline.formats.checksum import checksum_of
from lake_pipeline.ingest.lake_day import ALTERED
from lake_pipeline.ingest.origin import Form, Origin
from lake_pipeline.ingest.overlap import day_groups, one_ahead
from lake_pipeline.ingest.recipe import BadRecipe, Recipe, prepare
from lake_pipeline.ingest.render import Render, render, split
from lake_pipeline.ingest.render_large import render_large, survived
from lake_pipeline.ingest.session import Session, view_step
from lake_pipeline.ingest.view_day import ViewDay
from lake_pipeline.storage import FileProblem

_LARGE_BYTES = 8 << 20
_LARGE_ROWS = 100_000

Stale = tuple[ViewDay, Made]


def build_view(session: Session, name: str, days: Sequence[date]) -> Iterator[tuple[date, ViewLedger]]:
    catalog, force = session.catalog, session.run.force
    recipe = Recipe.of(catalog.config, catalog.feed.views[name])
    for group in day_groups(days, lambda day: ViewDay(catalog, name, recipe, day, force), lambda day: day.files):
        _build(session, name, recipe, group.values())
        yield from ((day.date, day.ledger) for day in group.values())


def _build(session: Session, name: str, recipe: Recipe, view_days: Collection[ViewDay]) -> None:
    catalog, step = session.catalog, view_step(name)
    if changing := [day for day in view_days if day.stale or day.gone]:
        session.begin([day.date for day in changing], [step])
        _save(session, name, [day for day in changing if day.invalidate()])
        _remake(session, step, recipe, changing)
        _save(session, name, changing)
    session.delete(path for day in view_days for path in day.unwanted())
    for day in view_days:
        session.run.observer.touched(catalog.name, day.date, day.stale)
        session.note_failures(day.date, step, day.failures())
        session.finish(day.date, step)


def _save(session: Session, name: str, days: Iterable[ViewDay]) -> None:
    session.save({session.catalog.paths.view_ledger(name, day.date): day.ledger for day in days})


def _remake(session: Session, step: str, recipe: Recipe, days: list[ViewDay]) -> None:
    if any(_is_large(recipe, made) for _, made in _stale(days)):
        session.run.workers.warm_up_for_views()
    try:
        prepare(recipe)
    except BadRecipe as error:
        for day, made in _stale(days):
            day.postpone(made.delivery, str(error))
        return
    count = sum(len(day.stale) for day in days)
    batches = session.batches(step, _stale(days), count, lambda item: item[1].delivery.size_bytes)
    for _ in one_ahead(batches, lambda batch: _rendering(session, recipe, batch)):
        pass


def _stale(days: list[ViewDay]) -> Iterator[Stale]:
    return ((day, made) for day in days for made in day.stale.values())


def _tasks(catalog: FeedCatalog, recipe: Recipe, batch: Sequence[Stale], scratch: Path) -> list[tuple[Stale, Render]]:
    options, tasks = catalog.feed.reading(), []
    for (day, made), source, form in _sources(catalog, batch, scratch):
        delivery = made.delivery
        task = Render(
            recipe,
            Origin(str(source), form, delivery.source_name, options),
            _attributes(delivery),
            f"{scratch}/view-{delivery.file_id}",
            wants_preview=delivery.file_id in day.previewed,
        )
        tasks.append(((day, made), task))
    return tasks


def _sources(catalog: FeedCatalog, batch: Sequence[Stale], scratch: Path) -> Iterator[tuple[Stale, Path, Form]]:
    """A sound file for each delivery: its lake file, which is the quicker to read, or else its archive copy."""
    from_lake = [(day, made) for day, made in batch if day.can_read_lake(made)]
    from_archive = [(day, made) for day, made in batch if not day.can_read_lake(made)]
    files = catalog.lake.fetch([str(made.delivery.lake_path) for _, made in from_lake], scratch)
    for (day, made), file in zip(from_lake, files, strict=True):
        if isinstance(file, FileProblem):
            day.postpone(made.delivery, str(file))
        elif checksum_of(file) == made.checksum:
            yield (day, made), file, "csv" if made.delivery.format in TABLES else "jsonl"
        else:
            day.altered.add(made.delivery.file_id)
            from_archive.append((day, made))
    copies = catalog.archive.fetch([catalog.path_in_archive(made.delivery) for _, made in from_archive], scratch)
    for (day, made), copy in zip(from_archive, copies, strict=True):
        if isinstance(copy, FileProblem):
            day.postpone(made.delivery, str(copy))
        elif sha256_of(copy) == made.delivery.sha256:
            yield (day, made), copy, "sent"
        else:
            day.postpone(made.delivery, ALTERED)


@contextmanager
def _rendering(session: Session, recipe: Recipe, batch: Sequence[Stale]) -> Iterator[None]:
    """Workers render the batch during the block, and its files are stored at the end."""
    workers = session.run.workers
    with session.catalog.lake.scratch() as scratch:
        tasks = _tasks(session.catalog, recipe, batch, scratch)
        small = workers.map(render, [task for (_, made), task in tasks if not _is_large(recipe, made)])
        spans = workers.map(split, [task for (_, made), task in tasks if _is_large(recipe, made)], largest_chunk=1)
        yield
        files: dict[str, Path] = {}
        for (day, made), task in tasks:
            done = render_large(workers, task, next(spans)) if _is_large(recipe, made) else survived(next(small))
            files |= {path: Path(scratch_file) for path, scratch_file in day.record(made, done).items()}
        session.put(session.catalog.lake, files)


def _is_large(recipe: Recipe, made: Made) -> bool:
    large = made.delivery.size_bytes > _LARGE_BYTES or (made.delivery.rows or 0) > _LARGE_ROWS
    return large and recipe.view.scope == "record"


def _attributes(delivery: Delivery) -> dict[str, str]:
    return {
        "filename": delivery.source_name.rpartition("/")[2],
        "uuid": delivery.file_id,
        "feed": delivery.feed,
        "partition_date": delivery.partition_date.isoformat(),
    }
