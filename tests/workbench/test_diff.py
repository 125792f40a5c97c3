from decimal import Decimal

import pytest

from lake_pipeline.workbench.diff import diff


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (1, 1.0),
        (1, True),
        (1, "1"),
        (None, {}),
        ({}, []),
        ({"a": None}, {}),
        ([1, 2], [2, 1]),
        (["a,"], ["a"]),
        ([[1], [2]], [[1, 2]]),
        (Decimal("0.10000000000000000001"), 0.1),
        (2**70, 2**70 + 1),
    ],
)
def test_values_that_differ(expected, actual):
    assert diff(expected, actual)
    assert diff({"in": [actual]}, {"in": [expected]})
    assert diff(expected, expected) == []


def test_the_order_of_keys_counts_only_on_request():
    one, other = [{"a": 1, "b": 2}], [{"b": 2, "a": 1}]
    assert diff(one, other) == []
    assert diff(one, other, ordered=True)


def test_each_change_is_headed_by_its_path():
    expected = {"rows": [{"n": n, "tags": ["x"]} for n in range(300)]}
    actual = {"rows": [{"n": n, "tags": ["x", "y"] if n == 250 else ["x"]} for n in range(300)], "z": 1}
    assert diff(expected, actual, context=0) == ["@ rows[250].tags", '+         "y"', "@ the top level", '+   "z": 1']


def test_a_long_diff_is_cut_and_says_so():
    lines = diff(list(range(20_000)), [n if n < 9000 or n % 10 else str(n) for n in range(20_000)])
    assert '+   "9000"' in lines
    assert len(lines) < 2000
    assert lines[-1] == "@ more differences follow"


def test_invisible_differences_are_shown():
    assert diff("a b", "a\u00a0b") == ["@ the top level", '- "a b"', '+ "a\\u00a0b"']
