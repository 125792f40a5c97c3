import json
import random

import pytest

from lake_pipeline import jolt
from lake_pipeline.jolt.runtime.flatten import MODES
from tests.jolt import generate
from tests.jolt.outcomes import as_text, modify, outcomes, step

PIECES = [*"*&@$#[]().,|\\'\"=^?+~_{}\n\r\0%01a é\ud800", "${", "${uuid}", "=concat(", "@(1,", "'''", "__import__"]


@pytest.mark.parametrize("seed", range(4))
def test_optimised_code_agrees_with_plain_code_and_changes_no_argument(seed):
    """`explain` runs the code that leaves no check out."""
    r = random.Random(seed)
    for _ in range(150):
        spec = generate.chain(r)
        try:
            transform = jolt.compile(spec)
        except jolt.SpecError:
            continue
        for document in [generate.document(r) for _ in range(5)]:
            context = {"a": [1, None, {"a": None}], "b": {"a": []}}
            before = json.dumps([spec, document, context])
            assert len(set(outcomes(transform, document, context).values())) == 1, before
            assert json.dumps([spec, document, context]) == before


def test_a_result_depends_only_on_the_fields_that_the_spec_names():
    r, narrowed = random.Random(5), 0
    for _ in range(600):
        try:
            transform = jolt.compile(spec := generate.chain(r))
        except jolt.SpecError:
            continue
        for document in [generate.document(r) for _ in range(5)] if transform.fields else ():
            if isinstance(document, dict) and document.keys() - transform.fields:
                narrow = {name: value for name, value in document.items() if name in transform.fields}
                assert outcomes(transform, narrow) == outcomes(transform, document), (spec, document)
                narrowed += 1
    assert narrowed > 40


def test_a_spec_string_compiles_or_is_a_spec_error():
    r, compiled = random.Random(0), 0
    for _ in range(400):
        text = "".join(r.choices(PIECES, k=r.randint(0, 5)))
        for spec in (
            {text: "a"},
            {"*": text},
            *(step(name, {text: value}) for name, value in [("default", text), ("remove", ""), ("cardinality", "ONE")]),
            step("modify-overwrite", {text: 1}),
            step("modify-overwrite", {"a": text}),
            step(
                "modify-overwrite", {"a": f"={r.choice(['concat', 'join', 'split', 'replaceAll'])}({text},@0,'{text}')"}
            ),
            step("modify-overwrite", {"a": f"=fromEpochMilli(1,'{text}','UTC')"}),
            step("flatten", {"separator": text}),
        ):
            try:
                transform = jolt.compile(spec)
            except jolt.SpecError:
                continue
            compiled += 1
            jolt.encode(transform({"a": "b"}, attributes={"uuid": "u"}))
    assert compiled > 1500


@pytest.mark.parametrize("text", ["'", '"', "'''", "a\nb", "{a}", "%s", "');raise SystemExit;('", "value_1"])
def test_spec_text_stays_text(text):
    assert jolt.compile({text: text})({text: 1}) == {text: 1}
    assert modify({text: text})({}) == {text: text}
    assert jolt.compile(step("default", {text: [text]}))({}) == {text: [text]}


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize("separator", [".", "_", "__", "a."])
def test_unflatten_restores_what_flatten_made(mode, separator):
    r = random.Random(mode + separator)

    def value(depth):
        roll = r.random()
        if depth and roll < 0.5:
            return {
                "".join(r.choices('a._[]0"\\\n', k=r.randint(0, 3))): value(depth - 1) for _ in range(r.randint(0, 3))
            }
        return [value(depth - 1) for _ in range(r.randint(0, 3))] if depth and roll < 0.8 else r.choice([None, 1, "x"])

    options = {"mode": mode, "separator": separator}
    there_and_back = jolt.compile(step("flatten", options) + step("unflatten", options))
    for document in [value(4) for _ in range(300)]:
        assert as_text(there_and_back(document)) == as_text(document)


@pytest.mark.parametrize("name", ["divideAndRound", "multiplyAndRound", "divide", "multiply", "doubleSum", "intSum"])
def test_arithmetic_in_place_agrees_with_the_function(name):
    r = random.Random(name)
    transform = modify({"c": f"={name}({'2,' * name.endswith('Round')}@(1,a),@(1,b))"})
    for _ in range(500):
        a = r.choice([r.randint(-9999, 9999) / 1000, r.uniform(-1, 1) * 10.0 ** r.randint(-20, 308), -0.0, 10**400, 7])
        document = {"a": a, "b": r.choice([0, 1, 2, -4, 0.5, 1e300, True, "2"])}
        assert len(set(outcomes(transform, document).values())) == 1, document
