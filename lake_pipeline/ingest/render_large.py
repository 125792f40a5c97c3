"""In the run: a large delivery shared among the workers, first to be transformed and then to be exported."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any

from lake_pipeline.formats.export import Unfit, export_in_parts
from lake_pipeline.ingest.render import Render, Rendered, finish, join, recording_faults, review, transform
from lake_pipeline.ingest.workers import Crashed, Workers


def render_large(workers: Workers, task: Render, spans: list[Render] | Rendered | Crashed) -> Rendered:
    if not isinstance(spans, list):
        return survived(spans)
    whole = join(task, map(survived, workers.map(transform, spans, largest_chunk=1)))
    whole = survived(next(workers.map(review, [(task, whole)])))
    try:
        return finish(whole, task.recipe.view, partial(export_in_parts, run=partial(_on_workers, workers)))
    except Unfit as error:
        return Rendered(error=str(error))


def survived(result: Rendered | Crashed) -> Rendered:
    return Rendered(error=result.reason) if isinstance(result, Crashed) else result


def _on_workers(workers: Workers, function: Callable[[Any], Any], tasks: Sequence[Any]) -> Iterator[Any]:
    for result in workers.map(partial(_result_or_failure, function), tasks, largest_chunk=1):
        if isinstance(result, Rendered | Crashed):
            raise Unfit(survived(result).error)
        yield result


def _result_or_failure(function: Callable[[Any], Any], task: Any) -> Any:
    failure = Rendered()
    with recording_faults(failure):
        return function(task)
    return failure
