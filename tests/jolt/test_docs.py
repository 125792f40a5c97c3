"""Runs the examples in docs/jolt.md."""

import json
import re
import subprocess
import sys
from pathlib import Path

import pytest

from lake_pipeline import jolt
from lake_pipeline.jolt.functions import FUNCTIONS
from lake_pipeline.jolt.syntax.chain import BUILT_IN
from tests.jolt.outcomes import as_text, modify

PAGE = (Path(__file__).parents[2] / "docs" / "jolt.md").read_text(encoding="utf-8")
EXAMPLES = re.findall(r"```jsonc\n(.*?)```", PAGE, re.DOTALL)
CALLS = re.findall(r"^\| `(=(\w+).*?)` \| `?(.*?)`? \|", PAGE, re.MULTILINE)
assert EXAMPLES and CALLS


@pytest.mark.parametrize("example", EXAMPLES, ids=range(len(EXAMPLES)))
def test_example(example):
    _, *pieces = re.split(r"^// (\w+)\n", example, flags=re.MULTILINE)
    parts = dict(zip(pieces[::2], map(json.loads, pieces[1::2]), strict=True))
    result = jolt.compile(parts["spec"])(parts["input"], parts.get("context"), parts.get("attributes"))
    assert as_text(result) == as_text(parts["output"])


@pytest.mark.parametrize(("call", "_", "expected"), CALLS)
def test_function(call, _, expected):
    result = modify({"v": call})({"rows": [{"n": 2}, {"n": 1}]})
    assert ("v" in result) == (expected != "no value")
    if expected not in ("no value", "varies"):
        assert as_text(result["v"]) == expected


def test_everything_is_documented():
    assert {name for _, name, _ in CALLS} == {name for name, function in FUNCTIONS.items() if not function.custom}
    headings = {name for line in re.findall("^### (.*)", PAGE, re.MULTILINE) for name in line.split(", ")}
    assert headings == {name.removesuffix("-beta") for name in BUILT_IN}


def test_the_plugin_example():
    (code,) = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)
    subprocess.run([sys.executable, "-c", code], check=True)
