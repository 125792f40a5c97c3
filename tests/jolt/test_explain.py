from lake_pipeline import jolt
from tests.jolt.outcomes import step

ORDER = {
    "id": 7,
    "status": "open",
    "secret": "x",
    "customer": {"email": "e", "address": {"city": "c"}},
    "lines": [{"sku": "a", "qty": 1, "price": 2}],
}
SHIFT = {
    "idd": {"below": "never"},
    "id": "by.@(1,nothing)",
    "secret": None,
    "status": {"open": {"#1": "stage"}, "paid": {"#2": "stage"}},
    "lines": {"*": {"qty": "items.@(1,sku)", "@(2,customer.email)": "email"}},
}


def test_it_shows_each_step_and_what_was_left_out():
    spec = step("shift", SHIFT) + step("modify-overwrite", {"email": "=toUpper", "n": "=size(@(1,no))", "x?": 1})
    shift, modify = (explanation := jolt.explain(spec, ORDER)).steps
    assert shift.output == {"stage": "1", "email": "e", "items": {"a": 1}}
    assert shift.unmatched == [
        (("idd",), "never matched"),
        (("id",), "wrote nothing"),
        (("status", "paid"), "never matched"),
    ]
    assert shift.untaken == ["customer.address", "lines[0].price"]
    assert modify.unmatched == [(("n",), "gave no value"), (("x?",), "never matched")]
    assert explanation.output == modify.output == {"stage": "1", "email": "E", "items": {"a": 1}}


def test_a_lookup_with_rules_below_it_takes_only_what_they_take():
    (report,) = jolt.explain({"@(0,a)": {"b": "b"}}, {"a": {"b": 1, "c.d": 2}}).steps
    assert report.untaken == ["a.c\\.d"]


def test_rules_of_the_other_operations_are_followed():
    spec = step("remove", {"a": "", "b": ""}) + step("cardinality", {"c": "MANY", "d": "ONE"})
    spec += step("default", {"c": {"e": 1}, "f": 1})
    steps = jolt.explain(spec, {"a": 1, "c": 2}).steps
    assert [[rule.path for rule in report.unmatched] for report in steps] == [[("b",)], [("d",)], [("c", "e")]]


def test_a_failure_keeps_the_steps_before_it():
    explanation = jolt.explain(step("sort") + step("default", {"a": 1}), [1])
    assert [report.output for report in explanation.steps] == [[1]]
    assert explanation.error.startswith("step 2 (default): the document is a list")


def test_tracing_is_compiled_in_only_on_request():
    assert "trace." not in jolt.compile(SHIFT).source
