"""What a run did: collected by code that was compiled with tracing, and reported as plain data."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from lake_pipeline.jolt.codec import copy
from lake_pipeline.jolt.errors import Place, TransformError
from lake_pipeline.jolt.runtime.walking import named
from lake_pipeline.jolt.syntax.rules import Rule, Step
from lake_pipeline.jolt.values import Json

Trail = tuple[str, ...]


class IdleRule(NamedTuple):
    path: tuple[str, ...]  # the keys below the step's "spec"
    reason: str  # "never matched", "gave no value" (modify) or "wrote nothing" (shift)


class StepReport(NamedTuple):
    step: int  # from 1
    operation: str
    output: Json
    unmatched: list[IdleRule]  # only the topmost: the rules below one of them did not run either
    untaken: list[str]  # of a shift: the largest parts of its input that no rule used, as in `lines[0].price`


class Explanation(NamedTuple):
    steps: list[StepReport]  # those that finished
    output: Json
    error: str | None  # why the next step failed


class Trace:
    def __init__(self, steps: Sequence[Step], document: Json) -> None:
        self.reports: list[StepReport] = []
        self.matched: set[Place] = set()
        self.tried: set[Place] = set()  # matched, and has something to write
        self.wrote: set[Place] = set()
        self.taken: set[Trail] = set()
        self._steps, self._input = steps, document

    def finish_step(self, document: Json) -> None:
        step = self._steps[len(self.reports)]
        try:
            output = copy(document)
        except TransformError as error:  # a later step may yet undo the cycle
            if step is self._steps[-1]:
                raise
            output = f"(cannot be shown: {error})"
        untaken = []
        if step.kind == "shift":
            entered = {trail[:length] for trail in self.taken for length in range(len(trail))}
            untaken = list(self._untaken(self._input, (), "", entered | {()}))
        unmatched = list(dict.fromkeys(self._idle(step.rules, step.kind)))
        self.reports.append(StepReport(step.place.step, step.place.operation, output, unmatched, untaken))
        self._input = output
        self.taken.clear()

    def _idle(self, rules: Sequence[Rule], kind: str) -> Iterator[IdleRule]:
        for rule in rules:
            if rule.place not in self.matched:
                yield IdleRule(rule.place.path, "never matched")
            elif rule.place in self.tried and rule.place not in self.wrote:
                yield IdleRule(rule.place.path, "wrote nothing" if kind == "shift" else "gave no value")
            yield from self._idle(rule.children or () if rule.place in self.matched else (), kind)

    def _untaken(self, value: Json, trail: Trail, path: str, entered: set[Trail]) -> Iterator[str]:
        if trail in self.taken:
            return
        if trail not in entered:
            yield path
        elif isinstance(value, dict | list):
            for key, child in named(value):
                name = f"[{key}]" if isinstance(value, list) else "." * bool(trail) + key.replace(".", "\\.")
                yield from self._untaken(child, (*trail, key), path + name, entered)
