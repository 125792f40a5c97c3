"""An explanation as lines for a terminal, or as JSON for a program."""

from collections.abc import Iterator
from typing import Any

from lake_pipeline import jolt
from lake_pipeline.workbench.text import pretty, visible

MOST_FINDINGS = 50  # of a kind, in a step: a long list repeats one mistake for every item


def step_lines(step: jolt.StepReport) -> Iterator[tuple[str, bool]]:
    """Each line below a step's heading, and whether it is a finding."""
    yield from ((f"  {visible(line)}", False) for line in pretty(step.output).split("\n"))
    rules = [f"{' > '.join(rule.path)}: {rule.reason}" for rule in step.unmatched]
    paths = [path or "(all of it)" for path in step.untaken]
    for heading, findings in (("Rules that did nothing:", rules), ("Input that no rule took:", paths)):
        if findings:
            yield f"  {heading}", True
        yield from ((f"    {visible(finding)}", True) for finding in findings[:MOST_FINDINGS])
        if len(findings) > MOST_FINDINGS:
            yield f"    and {len(findings) - MOST_FINDINGS} more; --json lists them all", True


def as_json(explanation: jolt.Explanation) -> dict[str, Any]:
    steps = [step._asdict() | {"unmatched": [rule._asdict() for rule in step.unmatched]} for step in explanation.steps]
    return {"steps": steps, "output": explanation.output, "error": explanation.error}
