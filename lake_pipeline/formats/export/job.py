"""One file to export. The layout of its first batch usually suits the rest, and then it is read once."""

from collections import deque
from collections.abc import Callable, Collection, Iterator
from functools import partial
from importlib import import_module
from itertools import chain, islice
from pathlib import Path
from types import ModuleType
from typing import Literal, NamedTuple

from lake_pipeline.formats.export.records import Batch, Fraction, Unfit, read_batches
from lake_pipeline.formats.export.survey import Layout, Survey
from lake_pipeline.formats.lake_files import Span


class Export(NamedTuple):
    lines: Path
    target: Path
    format: Literal["csv", "parquet", "xlsx"]
    omit: Collection[str] = ()
    fraction: Fraction | None = None  # reads a number with a fraction; of a Decimal, every digit is written

    @property
    def writer(self) -> ModuleType:
        """Has `write`, and for a format that can be made in parts `write_part` and `assemble`."""
        return import_module(f"{__package__}.to_{self.format}")

    def write(self) -> None:
        self.write_from(*self.begin())

    def begin(self) -> tuple[Survey, Iterator[Batch]]:
        """A survey of the first batch, and all batches. It sees the others as they are taken."""
        survey = self.survey()
        batches = survey.seeing(self.batches(survey))
        return survey, chain(list(islice(batches, 1)), batches)

    def write_from(self, survey: Survey, batches: Iterator[Batch]) -> None:
        if not try_writing(partial(self.writer.write, self.target), survey, batches):
            self.write_surveyed(survey)

    def write_surveyed(self, survey: Survey) -> None:
        """`survey` has seen all the records."""
        if not survey.names:
            raise Unfit("the records have no fields to make columns of; use format: jsonl")
        self.writer.write(self.target, survey.layout(), self.batches(survey))

    def survey(self) -> Survey:
        """One that has seen nothing."""
        return Survey(self.omit, typed=self.format == "parquet")

    def batches(self, survey: Survey, span: Span | None = None) -> Iterator[Batch]:
        return read_batches(self.lines, span, self.fraction, survey.names)


def try_writing(
    write: Callable[[Layout, Iterator[Batch]], None],
    survey: Survey,
    batches: Iterator[Batch],
    give_up: Callable[[], bool] = lambda: False,
) -> bool:
    """Write the batches that `survey` is seeing for as long as its present layout holds, and say whether it did.

    Either way it sees them all.
    """
    guess = survey.layout()
    held = bool(guess)

    def while_it_holds() -> Iterator[Batch]:
        nonlocal held
        for batch in batches:
            if not (held := survey.layout() == guess and not give_up()):
                return
            yield batch

    if held:
        write(guess, while_it_holds())
    deque(batches, maxlen=0)
    return held
