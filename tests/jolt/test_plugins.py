import sys

import pytest

from lake_pipeline import jolt
from lake_pipeline.jolt.functions import FUNCTIONS
from lake_pipeline.jolt.syntax.chain import CUSTOM
from tests.jolt.outcomes import modify, step

PLUGIN = """
from lake_pipeline import jolt

KEPT = {"tags": []}

@jolt.function
def halve(number):
    return jolt.MISSING if number is None else number / 2

@jolt.function("kept")
def _kept():
    return KEPT

@jolt.operation("wrap-in")
def wrap(document, spec):
    return {spec.pop("key"): document}
"""


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path[:])
    (tmp_path / "jolt_test_plugin.py").write_text(PLUGIN)
    jolt.load_plugins(tmp_path, ["jolt_test_plugin"])
    yield tmp_path
    del sys.modules["jolt_test_plugin"], FUNCTIONS["halve"], FUNCTIONS["kept"], CUSTOM["wrap-in"]


def test_registered_names_can_be_used(folder):
    jolt.load_plugins(folder, ["jolt_test_plugin"])
    spec = step("modify-overwrite", {"a": "=toString(halve(@0))", "b": "=halve"}) + step("wrap-in", {"key": "k"})
    assert jolt.compile(spec).lines(b'{"a":3}\n{"b":1}') == [{"k": {"a": "1.5"}}, {"k": {"b": 0.5}}]


def test_later_steps_do_not_change_what_a_plugin_keeps(folder):
    spec = step("modify-overwrite", {"a": "=kept()"}) + step("remove", {"a": {"tags": ""}})
    assert jolt.compile(spec)({}) == {"a": {}}
    assert sys.modules["jolt_test_plugin"].KEPT == {"tags": []}


def test_an_exception_fails_the_record(folder):
    with pytest.raises(jolt.TransformError, match="at a: halve failed: TypeError") as raised:
        modify({"a": "=halve"}).lines(b'{"a":1}\n{"a":"x"}')
    assert raised.value.record == 1


@pytest.mark.parametrize(
    ("name", "code", "words"),
    [
        ("absent_plugin", None, "Put it in"),
        ("broken_plugin", "def f(:", "SyntaxError"),
        ("json", "", "has the name of another module"),
        ("greedy_plugin", "from lake_pipeline import jolt\njolt.function('trim')(str)", "cannot be named 'trim'"),
    ],
)
def test_a_plugin_that_cannot_load_is_a_spec_error(folder, name, code, words):
    if code is not None:
        (folder / f"{name}.py").write_text(code)
    with pytest.raises(jolt.SpecError, match=words):
        jolt.load_plugins(folder, [name])
