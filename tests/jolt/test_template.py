import random

import pytest

from lake_pipeline import jolt
from tests.jolt import generate
from tests.jolt.outcomes import step

MOVE = step("shift", {"a": "x.a", "b": "x.b"})


def test_a_template_holds_what_is_the_same_for_every_record():
    transform = jolt.compile(MOVE + step("modify-overwrite", {"from": "${feed}", "rate": "^rate"}))
    template = transform.template(["b", "a", "c"], {"rate": 2}, {"feed": "f"})
    assert template == ['{"x":{"a":', "a", ',"b":', "b", '},"from":"f","rate":2}\n']


def test_a_spec_without_a_shift_has_a_template_if_it_looks_at_no_column():
    transform = jolt.compile(step("default", {"c": 1}) + step("remove", {"b": ""}))
    assert transform.template(["a", "b"]) == ['{"a":', "a", ',"c":1}\n']


@pytest.mark.parametrize(
    "spec",
    [
        pytest.param(step("shift", {"a": {"1": {"@(2,b)": "x"}}, "b": "b"}), id="matches a value"),
        pytest.param(step("shift", {"a": "@(1,b)"}), id="makes a key of a value"),
        pytest.param(step("shift", {"a|b": "x"}), id="gathers, which skips a null"),
        pytest.param(step("shift", {"a": "[0].a", "b": "[1].b"}), id="fans out"),
        pytest.param(step("shift", {"c": "x"}), id="gives null"),
        pytest.param(step("shift", {"#k": "x"}), id="uses no field"),
        pytest.param(MOVE + step("default", {"x": {"a": 1}}), id="replaces a null"),
        pytest.param(MOVE + step("modify-overwrite", {"y": {"id": ["^none", "=uuid(1)"]}}), id="calls a function"),
        pytest.param(MOVE + step("modify-overwrite", {"y": "${uuid}"}), id="fails"),
        pytest.param(step("default", {"a": 1}), id="replaces a null in place"),
        pytest.param(step("default", {"c": 1}) + step("shift", {"a|b": "x", "*": "&"}), id="gathers after a default"),
        pytest.param(step("default", {"*": 1}), id="replaces any null"),
        pytest.param(step("modify-overwrite", {"c": "@(1,a)"}), id="copies a value, unless it is null"),
        pytest.param(MOVE + step("default", {"y": "long" * 2000}), id="adds a long text"),
    ],
)
def test_no_template(spec):
    assert jolt.compile(spec).template(["a", "b"]) is None


def flat_shift(r):
    keys = r.sample(["*", "a_*", "@", "#k", *generate.KEYS], r.randint(1, 4))
    return step("shift", {key: r.choice(["&", "x.&", generate.output_path(r, 1)]) for key in keys})


@pytest.mark.parametrize(
    "make_spec",
    [
        pytest.param(lambda r: flat_shift(r) + r.choice([[], generate.chain(r)]), id="a shift first"),
        pytest.param(lambda r: step("default", {"other": 1}) + flat_shift(r), id="a shift second"),
        pytest.param(generate.chain, id="any"),
    ],
)
def test_a_filled_template_is_what_the_spec_gives(make_spec):
    r, checked, context = random.Random(0), 0, {"a": [1], "b": {"a": []}}
    for _ in range(1000):
        try:
            transform = jolt.compile(spec := make_spec(r))
        except jolt.SpecError:
            continue
        names = r.sample(generate.KEYS, r.randint(1, 6))
        template = transform.template(names, context)
        for record in [{name: r.choice(generate.SCALARS) for name in names} for _ in range(10)] if template else ():
            line = b"".join(jolt.encode(record[part]) if at % 2 else part.encode() for at, part in enumerate(template))
            assert line == jolt.encode_lines(transform.lines(jolt.encode(record), context, raw=True)), (spec, record)
            assert line == jolt.encode_lines([transform(record, context)]), (spec, record)
            checked += 1
    assert checked > 500
