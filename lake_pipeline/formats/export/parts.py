"""Large files exported side by side: each is cut into spans, which become parts, which are put together.

All parts are written with the layout of the file's first batch. If one finds that it does not hold, they are all
written again with the layout of what they saw. A file of sparse or very wide records is written in one go.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from lake_pipeline.formats import lake_files
from lake_pipeline.formats.export.job import Export, try_writing
from lake_pipeline.formats.export.survey import Survey

# Calls a function on a copy of each task, as other processes do, and gives the results in order.
Map = Callable[[Callable[[Any], Any], Sequence[Any]], Iterator[Any]]

_SPAN = 4 << 20
_FEWEST_SPANS = 3  # with fewer, putting the parts together takes what they save


class _Part(NamedTuple):
    export: Export
    survey: Survey
    span: lake_files.Span

    @property
    def path(self) -> Path:
        return Path(f"{self.export.target}.{self.span[0]}")


@dataclass
class _Cut:
    export: Export
    survey: Survey
    spans: list[lake_files.Span]
    held: bool = True  # the first batch's layout, in every part

    def parts(self) -> list[_Part]:
        return [_Part(self.export, self.survey, span) for span in self.spans]

    def is_divisible(self) -> bool:
        return bool(self.survey.names) and not self.survey.is_too_wide()


def export_in_parts(exports: Sequence[Export], run: Map) -> None:
    """Give the same as each export's `write`. Only the functions that are given to `run` touch the files."""
    cuts: list[_Cut] = [cut for cut in run(_cut_or_write, exports) if cut]
    tried = run(_try_part, [part for cut in cuts for part in cut.parts()])
    for cut in cuts:
        cut.survey = cut.export.survey()  # a new one, as parts that wait still need the first batch's
        for _ in cut.spans:
            survey, held = next(tried)
            cut.survey.merge(survey)
            cut.held &= held
    list(run(_write_part, [part for cut in cuts if not cut.held and cut.is_divisible() for part in cut.parts()]))
    list(run(_finish, cuts))


def _cut_or_write(export: Export) -> _Cut | None:
    survey, batches = export.begin()
    cut = _Cut(export, survey, lake_files.spans(export.lines, _SPAN))
    if len(cut.spans) >= _FEWEST_SPANS and hasattr(export.writer, "write_part") and not survey.is_too_wide():
        return cut
    export.write_from(survey, batches)
    return None


def _try_part(part: _Part) -> tuple[Survey, bool]:
    export, survey, span = part
    write = partial(export.writer.write_part, part.path)
    return survey, try_writing(write, survey, survey.seeing(export.batches(survey, span)), give_up=survey.is_too_wide)


def _write_part(part: _Part) -> None:
    export, survey, span = part
    export.writer.write_part(part.path, survey.layout(), export.batches(survey, span))


def _finish(cut: _Cut) -> None:
    paths = [part.path for part in cut.parts()]
    if cut.held or cut.is_divisible():
        cut.export.writer.assemble(cut.export.target, cut.survey.layout(), paths)
    else:
        cut.export.write_surveyed(cut.survey)
    for path in paths:  # only now, since a task is run again if its worker dies
        path.unlink(missing_ok=True)
