import pickle
from functools import reduce

import pytest

from lake_pipeline import jolt
from tests.jolt.outcomes import line, modify, step

SPEC = """\ufeff[ // "spec": {
  {"operation": "sort"},
  /* two
     lines */ {"operation": "shift", "spec": {
    "http://x": "url", "sku": ["sku"],
    "items": {"*": {"sku": "lines[&7].sku"}}
  }}
]"""


def nested(depth, leaf, key="a"):
    return reduce(lambda inner, _: {key: inner}, range(depth), leaf)


def test_an_error_names_its_place_and_survives_pickling(tmp_path):
    (path := tmp_path / "orders.json").write_text(SPEC, encoding="utf-8")
    with pytest.raises(jolt.SpecError) as raised:
        jolt.load(path)
    error = pickle.loads(pickle.dumps(raised.value))
    assert (error.file, error.step, error.path) == (str(path), 2, ("items", "*", "sku"))
    assert (error.line, error.column) == (6, 21)
    assert str(error).startswith(f"{path}:6:21: step 2 (shift), at items > * > sku: &7 reaches above the top")
    assert "levels 0 to 3" in error.hint


def test_comments_are_skipped_outside_strings():
    assert jolt.loads(SPEC.replace("&7", "&1"))({"http://x": 1}) == {"url": 1}


@pytest.mark.parametrize(
    ("text", "position", "words"),
    [
        ('{\n "a": "b\\.c"}', (2, 9), "a backslash is written twice"),
        ('[{"operation": "sort"}', (1, 23), "ends before every { and [ is closed"),
        ("{'a': 'b'}", (1, 2), "plain double quotes"),
        ('[{"operation": "modify-default", "spec":\n{"a": "=toUpper(@0) "}}]', (2, 2), "Remove the spaces"),
        ('[{"operation": "sort"},\n {"operation": "shfit"}]', (2, 3), "Did you mean shift?"),
        ('[{"operation": "shift"}]', (1, 2), 'needs an object as its "spec"'),
        ('[{"operation": "modify-default", "spec":\n{"a": "=toUper"}}]', (2, 2), "Did you mean toUpper?"),
        ('[{"operation": "modify-default", "spec":\n{"a": "=toUpper(trm(@0))"}}]', (2, 2), "Did you mean trim?"),
        ('[{"operation": "modify-default", "spec":\n{"a": "=concat(1,2"}}]', (2, 2), "close the bracket"),
        ('[{"operation": "modify-default", "spec":\n{"a": "=split(\'(?<=a+)b\',@0)"}}]', (2, 2), "one fixed width"),
        ('[{"operation": "os.system", "spec": "ls"}]', (1, 3), "there is no operation"),
        ('[{"operation": "flatten", "spec": {"mode": "flat"}}]', (1, 36), "keep-arrays, normal"),
        ('{"operation": "shift", "spec": {"a": "b"}}', (1, 1), "Put it in a list"),
        ('{"*": "&(0,1)"}', (1, 2), "A lone * has no groups"),
        ('{"a": "b[2000000]"}', (1, 2), "over the limit"),
        ('{"a": "${filenme}"}', (1, 2), "Did you mean filename?"),
        ('{"a": "${filename:toUpper()}"}', (1, 2), "NiFi expression function"),
    ],
)
def test_a_mistake_gets_a_position_and_a_fix(text, position, words):
    with pytest.raises(jolt.SpecError) as raised:
        jolt.loads(text)
    assert words in str(raised.value)
    assert (raised.value.line, raised.value.column) == position


def test_half_a_surrogate_pair_is_named():
    with pytest.raises(jolt.TransformError, match=r"\\ud83d is half of a surrogate pair"):
        jolt.decode(rb'["\ud83d\ude00", "\ud83d"]')


@pytest.mark.parametrize("key", ["a", "*"])
def test_deep_specs_compile(key):
    document = nested(150, 1)
    assert jolt.compile(nested(150, "found", key))(document) == {"found": 1}
    assert jolt.compile({key: ".".join("a" * 150)})({"a": 1}) == document
    assert modify(nested(150, "=toString", key))(document) == nested(150, "1")
    assert jolt.compile(step("remove", nested(150, "", key)))(document) == nested(149, {})
    assert jolt.compile(step("cardinality", nested(150, "MANY", key)))(document) == nested(150, [1])
    assert jolt.compile(step("default", nested(150, 1, key)))(nested(150, None)) == document


def test_wide_specs_compile():
    literals = {f"k{n}": f"out.n{n}" for n in range(1500)}
    patterns = {f"p{n}_*": f"out.p{n}" for n in range(600)}
    transform = jolt.compile({**literals, **patterns, "*": "rest.&"})
    assert transform({"k1499": 1, "p9_x": 2, "z": 3}) == {"out": {"n1499": 1, "p9": 2}, "rest": {"z": 3}}


@pytest.mark.parametrize("spec", [nested(201, "x"), nested(5000, "x"), step("default", {"a": [nested(5000, 1)]})])
def test_a_spec_past_the_limit_is_refused(spec):
    with pytest.raises(jolt.SpecError, match="nested"):
        jolt.compile(spec)


def test_alternatives_that_multiply_are_refused():
    with pytest.raises(jolt.SpecError, match="100,000 rules"):
        jolt.compile(nested(40, "x", "a|b"))


def test_documents_work_up_to_the_depth_limit_and_fail_far_past_it():
    transform = jolt.compile(step("flatten") + step("unflatten") + step("sort"))
    assert transform(nested(500, 1)) == transform.lines(line(nested(500, 1)))[0] == nested(500, 1)
    with pytest.raises(jolt.TransformError, match="500 levels"):
        transform(nested(5000, 1))
    with pytest.raises(jolt.TransformError, match="500 levels"):
        jolt.compile({"*": "&"}).lines(b'{"a":' + b"[" * 10**6, raw=True)


@pytest.mark.parametrize(
    ("spec", "document", "words"),
    [
        ({"a": "[@(1,a)]"}, {"a": 2_000_000_000}, r"step 1 \(shift\), at a: the list index 2000000000 is over"),
        ({"*": "[&]"}, {"20260105": 1}, "over the limit"),
        ({"@": "a", "*": "a"}, [1], "keeps adding"),
        (step("modify-overwrite", {"self": "@1"}), {}, "into itself"),
        (step("unflatten"), {"a": 1, "a.b": 2}, "another key has taken"),
        (step("unflatten"), {"a[999999999]": 1}, "over the limit"),
    ],
)
def test_runaway_writes_are_errors(spec, document, words):
    with pytest.raises(jolt.TransformError, match=words):
        jolt.compile(spec)(document)
