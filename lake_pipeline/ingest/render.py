"""In a worker: one delivery through one view. A large one is cut into spans that are transformed side by side."""

import os
import shutil
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lake_pipeline import formats, jolt
from lake_pipeline.catalog.paths import route_folder
from lake_pipeline.catalog.state import Preview
from lake_pipeline.config.model import View
from lake_pipeline.formats.export import Export, Unfit
from lake_pipeline.formats.lake_files import Filled
from lake_pipeline.formats.preview import preview
from lake_pipeline.ingest.convert import printable
from lake_pipeline.ingest.origin import Origin
from lake_pipeline.ingest.recipe import BadRecipe, Recipe, document_limit, prepare
from lake_pipeline.storage.local.writeback import release

_BUFFER = 2 << 20
_LONGEST_FOLDER = 250


class Render(NamedTuple):
    recipe: Recipe
    origin: Origin
    attributes: dict[str, str]
    target: str  # the start of the names of its scratch files
    wants_preview: bool = False


@dataclass
class Rendered:
    files: dict[str, str] = field(default_factory=dict)  # by route folder
    records: int = 0  # read; after a failure, those before the one that failed
    rows: int = 0
    dropped: int = 0
    size: int = 0
    preview: Preview = field(default_factory=list)
    error: str | None = None
    failed_in_record: bool = False


class _Unwritten:
    """Output for any number of files, with only one open at a time."""

    def __init__(self) -> None:
        self._pieces: dict[str, list[bytes]] = defaultdict(list)
        self._size = 0

    def add(self, path: str, lines: bytes) -> None:
        self._pieces[path].append(lines)
        self._size += len(lines)
        if self._size > _BUFFER:
            self.flush()

    def flush(self) -> None:
        for path, pieces in self._pieces.items():
            with open(path, "ab") as file:
                file.writelines(pieces)
        self._pieces.clear()
        self._size = 0


def render(task: Render) -> Rendered:
    whole = review((task, join(task, [transform(task)])))
    with recording_faults(whole):
        return finish(whole, task.recipe.view, lambda exports: [export.write() for export in exports])
    return Rendered(error=whole.error)


def split(task: Render) -> list[Render] | Rendered:
    """The task as spans, or its failure."""
    failure = Rendered()
    with recording_faults(failure):
        spans = task.origin.spans(f"{task.target}.in", prepare(task.recipe).transform.fields)
        return [task._replace(origin=span, target=f"{task.target}.{at}") for at, span in enumerate(spans)]
    return failure


def transform(task: Render) -> Rendered:
    """Run the spec, and write its results as JSON Lines, a file for each route."""
    done, view, unwritten = Rendered(), task.recipe.view, _Unwritten()
    with recording_faults(done):
        spec, context = prepare(task.recipe)
        if view.scope == "document":
            origin, limit = task.origin, document_limit(view)
            document = formats.read_document(Path(origin.path), origin.name, origin.options, limit, jolt.read_fraction)
            _write([spec(document, context, task.attributes)], task, done, unwritten)
        else:
            template_for = partial(spec.template, context=context, attributes=task.attributes)
            for chunk in task.origin.chunks(spec.fields, None if view.route_by else template_for):
                if isinstance(chunk, Filled):
                    unwritten.add(_file_for("", task, done), chunk.lines)
                    done.rows += chunk.records
                    done.records += chunk.records
                else:
                    results = spec.lines(chunk, context, task.attributes, raw=not view.route_by, sound=True)
                    _write(results, task, done, unwritten)
                    done.records += len(results)
        unwritten.flush()
    return done


def join(task: Render, parts: Iterable[Rendered]) -> Rendered:
    """Append each span's files to those before it, as it comes."""
    whole, view = Rendered(), task.recipe.view
    for part in parts:
        whole.records += part.records
        if part.error:
            in_record = part.failed_in_record and view.scope == "record"
            return Rendered(error=f"record {whole.records + 1}: {part.error}" if in_record else part.error)
        whole.rows += part.rows
        whole.dropped += part.dropped
        for route, path in part.files.items():
            if (first := whole.files.setdefault(route, path)) != path:
                _append(first, path)
                if view.format == "jsonl":
                    release(first)
    return whole


def review(work: tuple[Render, Rendered]) -> Rendered:
    """Count the joined files' routes, and take the preview."""
    task, whole = work
    with recording_faults(whole):
        _check_routes(len(whole.files), task.recipe.view)
        for lines in whole.files.values():
            if task.wants_preview and not whole.preview:
                whole.preview = preview(Path(lines), ".jsonl")
        return whole
    return Rendered(error=whole.error)


def finish(whole: Rendered, view: View, write: Callable[[list[Export]], object]) -> Rendered:
    """Have `write` give the joined files the view's format."""
    if view.format != "jsonl":
        # Arrow refuses a Parquet column that is also in the folder's name.
        omit = [view.route_by] if view.route_by and view.format == "parquet" else []
        exports = {
            route: Export(Path(lines), Path(f"{lines}.{view.format}"), view.format, omit, jolt.read_fraction)
            for route, lines in whole.files.items()
        }
        write(list(exports.values()))
        whole.files = {route: str(export.target) for route, export in exports.items()}
    whole.size = sum(map(os.path.getsize, whole.files.values()))
    return whole


@contextmanager
def recording_faults(result: Rendered) -> Iterator[None]:
    try:
        yield
    except OSError:
        raise
    except jolt.TransformError as error:
        result.records += error.record or 0
        result.error, result.failed_in_record = printable(str(error)), True
    except formats.TooLarge:
        result.error = "it is too large to be one document: use scope: record, or raise max_document_mb"
    except (formats.Rejected, BadRecipe, Unfit) as error:
        result.error = printable(str(error))
    except Exception as error:
        result.error = printable(repr(error))


def _write(results: list[Any], task: Render, done: Rendered, unwritten: _Unwritten) -> None:
    view = task.recipe.view
    records = results
    if not {list, type(None)}.isdisjoint(map(type, results)):
        fanned = _fanned(results)
        records = [record for record in fanned if record is not None]
        done.dropped += len(fanned) - len(records)
    done.rows += len(records)
    for route, group in (_routed(records, view.route_by, results) if view.route_by else {"": records}).items():
        if group:
            unwritten.add(_file_for(route, task, done), _encoded(group, results))


def _file_for(route: str, task: Render, done: Rendered) -> str:
    path = done.files.setdefault(route, f"{task.target}.{len(done.files)}.jsonl")
    _check_routes(len(done.files), task.recipe.view)
    return path


def _encoded(records: list[Any], results: list[Any]) -> bytes:
    try:
        return jolt.encode_lines(records)
    except jolt.TransformError:
        jolt.encode_lines(results)  # raises too, with the index that the record had in its chunk
        raise


def _routed(records: list[Any], name: str, results: list[Any]) -> dict[str, list[Any]]:
    groups: dict[str | None, list[Any]] = defaultdict(list)
    for record in records:
        value = record.get(name) if type(record) is dict else None
        if value is not None and type(value) is not str:
            if isinstance(value, dict | list):
                raise _unroutable(f"{name} holds a list or an object, which cannot name a folder", record, results)
            value = jolt.encode(value).decode()
        groups[value].append(record)
    routes: dict[str, list[Any]] = defaultdict(list)
    for value, group in groups.items():
        if len((folder := route_folder(name, value)).encode()) > _LONGEST_FOLDER:
            reason = f"the value {str(value)[:40]!r}... of {name} is too long to name a folder"
            raise _unroutable(reason, group[0], results)
        routes[folder] += group
    return routes


def _unroutable(reason: str, record: Any, results: list[Any]) -> jolt.TransformError:
    index = next(at for at, result in enumerate(results) if record in _fanned([result]))
    return jolt.TransformError(f"route_by: {reason}", index)


def _fanned(results: list[Any]) -> list[Any]:
    return [record for result in results for record in (result if type(result) is list else [result])]


def _check_routes(count: int, view: View) -> None:
    if count > view.max_routes:
        raise Unfit(f"route_by: {view.route_by} has over {view.max_routes} values; pick another or raise max_routes")


def _append(first: str, piece: str) -> None:
    with open(first, "ab") as whole, open(piece, "rb") as source:
        shutil.copyfileobj(source, whole, _BUFFER)
    os.unlink(piece)
