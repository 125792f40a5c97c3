import pytest

from lake_pipeline import jolt
from tests.jolt.outcomes import modify, step

NAMES = ["orders.csv", "*", "&1|a[0].@(1,x)", "=toUpper", "it's,\\", "${uuid}", "007"]


@pytest.mark.parametrize("name", NAMES)
@pytest.mark.parametrize(
    ("spec", "document", "expected"),
    [
        ({"a": "${filename}.v"}, lambda n: {"a": 1}, lambda n: {n: {"v": 1}}),
        ({"${filename}": "v", "*": None}, lambda n: {"z": 0, n: 1}, lambda n: {"v": 1}),
        ({"#from ${filename}": "v"}, lambda n: {}, lambda n: {"v": f"from {n}"}),
        ({"${filename}-*": "&(0,1)"}, lambda n: {f"{n}-k": 1, "z-y": 2}, lambda n: {"k": 1}),
        ({"*-${filename}-*": "&(0,2)"}, lambda n: {f"j-{n}-k": 1, "z-y-x": 2}, lambda n: {"k": 1}),
        ({"@(0,${filename})": "v"}, lambda n: {n: 1}, lambda n: {"v": 1}),
        (step("default", {"${filename}": ["${filename}"]}), lambda n: {}, lambda n: {n: [n]}),
        (step("remove", {"${filename}": ""}), lambda n: {n: 1, "z": 2}, lambda n: {"z": 2}),
        (step("cardinality", {"${filename}": "MANY"}), lambda n: {n: 1}, lambda n: {n: [1]}),
        (step("modify-define", {"${filename}": "${filename}"}), lambda n: {}, lambda n: {n: n}),
        (step("modify-define", {"v": "=concat(${filename},'${filename}')"}), lambda n: {}, lambda n: {"v": n + n}),
        (
            step("modify-overwrite", {"v": "=replaceAll(@0,'^${filename}','<${filename}>')"}),
            lambda n: {"v": n + "!"},
            lambda n: {"v": f"<{n}>!"},
        ),
    ],
)
def test_a_value_is_plain_text_wherever_it_stands(spec, document, expected, name):
    transform = jolt.compile(spec)
    assert transform.attributes == {"filename"}
    assert transform(document(name), attributes={"filename": name}) == expected(name)


def test_a_value_that_equals_another_key_collides_with_it():
    assert jolt.compile({"a": "x", "b": "${feed}"})({"a": 1, "b": 2}, attributes={"feed": "x"}) == {"x": [1, 2]}


def test_two_dollars_make_a_literal():
    assert jolt.compile({"$${a}": "$${uuid}"})({"${a}": 1}) == {"${uuid}": 1}
    assert modify({"v": "=replaceAll('ab','(?<x>a)','$${x}${x}')"})({}) == {"v": "aab"}


def test_a_missing_value_is_an_error():
    with pytest.raises(jolt.TransformError, match=r"\$\{feed\}"):
        modify({"v": "${feed}"}).lines(b"{}", attributes={"uuid": "u"})
