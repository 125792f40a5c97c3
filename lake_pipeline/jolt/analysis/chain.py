"""What holds across the steps of a chain: shared containers, and what is read of the input."""

from typing import NamedTuple

from lake_pipeline.jolt.analysis.reads import EVERYTHING, Need, Read, reads_of
from lake_pipeline.jolt.analysis.shift import ShiftPlan
from lake_pipeline.jolt.syntax.expressions import Current, passed_on
from lake_pipeline.jolt.syntax.rules import Rule, Step


class Analysis(NamedTuple):
    plans: dict[int, ShiftPlan]  # by step number
    reads: list[Read]


def analyse(steps: list[Step]) -> Analysis:
    plans, shared = {}, False
    for step in steps:
        if step.kind == "shift":
            plans[step.place.step] = plan = ShiftPlan(step, shared)
            shared = plan.shares
        elif step.kind == "modify":
            shared = shared or _copies_containers(step.rules)
        elif step.kind in ("sort", "custom"):
            shared = False
    return Analysis(plans, _input_reads(steps, plans))


def _copies_containers(rules: list[Rule]) -> bool:
    return any(
        _copies_containers(rule.children)
        if rule.children is not None
        else any(source != Current() for option in rule.value for source in passed_on(option))
        for rule in rules
    )


def _input_reads(steps: list[Step], plans: dict[int, ShiftPlan]) -> list[Read]:
    """The first shift drops all that it does not read. Without one, every field goes on to the output."""
    reads = [reads_of(step) for step in steps]
    first = min(plans, default=None)
    if first is None:
        return [Read((None,), Need.TEXT), *(read for step in reads for read in step)]
    before, after = ([read for step in part for read in step] for part in (reads[: first - 1], reads[first:]))
    return [EVERYTHING] if EVERYTHING in before else before + plans[first].reads(after)
