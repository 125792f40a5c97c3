"""The cases in cases/, and those in the files that JOLT_EXTRA_CASES names. Expected outputs are Java JOLT's,
except in differences.jsonl."""

import json
import os
from pathlib import Path

import pytest

from lake_pipeline import jolt
from tests.jolt.outcomes import WAYS, as_text, outcomes

BATCH = 200
OURS = sorted((Path(__file__).parent / "cases").glob("*.jsonl"))
EXTRA = [Path(name) for name in os.environ.get("JOLT_EXTRA_CASES", "").split(os.pathsep) if name]
assert OURS, "no JOLT cases found"


def batches():
    for path in OURS + EXTRA:
        lines = path.read_bytes().splitlines()
        assert lines, f"{path} is empty"
        for start in range(0, len(lines), BATCH):
            yield pytest.param(lines[start : start + BATCH], id=f"{path.stem}-{start}")


@pytest.mark.parametrize("lines", list(batches()))
def test_cases(lines):
    for line in lines:
        case = json.loads(line)
        try:
            transform = jolt.compile(case["spec"])
        except jolt.SpecError as error:
            assert case.get("error") == "spec", f"{case['id']}: {error}"
            continue
        any_order = case.get("any_key_order", False)
        expected = f"{case['error']} error" if "error" in case else as_text(case["expected"], any_order)
        found = outcomes(transform, case["input"], case.get("context"), any_order)
        assert found == dict.fromkeys(WAYS, expected), f"{case['id']}\n{transform.source}"
        assert json.dumps(case) == json.dumps(json.loads(line)), f"{case['id']} was changed by running it"
