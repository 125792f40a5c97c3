"""One run of what is typed into the page."""

from typing import Any, Literal

import msgspec

from lake_pipeline import jolt
from lake_pipeline.workbench.diff import diff
from lake_pipeline.workbench.report import MOST_FINDINGS
from lake_pipeline.workbench.text import BadJson, parse, pretty

_LONGEST_DOCUMENT = 200_000  # characters; the page shows the start of a longer one

Pane = Literal["input", "spec", "context", "output"]


class Trial(msgspec.Struct, forbid_unknown_fields=True):
    spec: str
    input: str
    context: str = ""
    view: str | None = None  # whose lookups are the context
    attributes: dict[str, str] = {}
    expected: str | None = None
    ordered: bool = False


class Fault(msgspec.Struct):
    pane: Pane
    message: str
    line: int | None = None
    column: int | None = None
    step: int | None = None  # that failed while it ran


class Step(msgspec.Struct):
    operation: str
    output: str
    is_cut: bool
    unmatched: list[dict[str, Any]]
    untaken: list[str]
    more: int  # findings left out


class Result(msgspec.Struct):
    faults: list[Fault] = []
    steps: list[Step] = []
    attributes: list[str] | None = None  # that the spec uses, if it compiles
    diff: list[str] | None = None  # from `expected`, if that was given


def run(trial: Trial, lookups: dict[str, Any] | None) -> Result:
    result = Result()
    document = _parse(trial.input, "input", result)
    context = _parse(trial.context, "context", result) if trial.context.strip() and not trial.view else lookups
    expected = _parse(trial.expected or "null", "output", result)
    try:
        transform = jolt.loads(trial.spec)
    except jolt.SpecError as error:
        line, column, error.line, error.column = error.line, error.column, None, None  # the page words the position
        result.faults.append(Fault("spec", str(error), line, column))
        return result
    result.attributes = sorted(transform.attributes)
    if result.faults:
        return result
    explanation = transform.explain(document, context, trial.attributes)
    result.steps = [_step(step) for step in explanation.steps]
    if explanation.error:
        result.faults.append(Fault("spec", explanation.error, step=len(result.steps) + 1))
    elif trial.expected:
        result.diff = diff(expected, explanation.output, trial.ordered, context=1)
    return result


def _parse(text: str, pane: Pane, result: Result) -> Any:
    try:
        return parse(text.encode())
    except BadJson as error:
        fault = Fault(pane, error.message, error.line, error.column)
        result.faults.append(fault if text.strip() else Fault(pane, "Type or paste a JSON document."))
        return None


def _step(step: jolt.StepReport) -> Step:
    output = pretty(step.output)
    unmatched, untaken = step.unmatched[:MOST_FINDINGS], step.untaken[:MOST_FINDINGS]
    return Step(
        step.operation,
        output[:_LONGEST_DOCUMENT],
        len(output) > _LONGEST_DOCUMENT,
        [rule._asdict() for rule in unmatched],
        untaken,
        len(step.unmatched) + len(step.untaken) - len(unmatched) - len(untaken),
    )
