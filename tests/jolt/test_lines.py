import pickle

import pytest

from lake_pipeline import jolt
from tests.jolt.outcomes import modify, outcomes, step

NUMBERS = ["0.1234567890123456789012", "123456789012345678901234567890", "1E+400", "1E-400", "9007199254740993.5"]


def run(spec, chunk, raw):
    return jolt.encode_lines(jolt.compile(spec).lines(chunk, raw=raw))


@pytest.fixture(params=[False, True])
def raw(request):
    return request.param


def test_each_filled_line_gives_one_result(raw):
    assert run({"a": ""}, b'{"a":1}\r\n\n  \n{"b":2}\n2.5\n{"a":[3]}', raw) == b"1\nnull\nnull\n[3]\n"
    assert run({"a": ""}, b"", raw) == b""


@pytest.mark.parametrize("bad", [b'{"a":', b"1 2", b'{"a":\n1}', b'{"b":"\xff"}', b'{"a":2000000}'])
def test_a_failure_names_its_record(bad, raw):
    with pytest.raises(jolt.TransformError) as raised:
        run({"a": "[@(1,a)]"}, b'{"a":0}\n\n\n{"a":1}\n' + bad + b'\n{"a":2}\n', raw)
    assert pickle.loads(pickle.dumps(raised.value)).record == 2


def test_a_cycle_is_found_when_it_is_encoded():
    with pytest.raises(jolt.TransformError, match="into itself") as raised:
        jolt.encode_lines(modify({"a?": "@1"}).lines(b'{}\n{"a":1}\n'))
    assert raised.value.record == 1


@pytest.mark.parametrize("number", NUMBERS)
@pytest.mark.parametrize("spec", [{"*": "&"}, {"a": "a", "b": "b"}, step("sort"), step("default", {"a": 0, "b": 0})])
@pytest.mark.parametrize("others", ["[]", "[" + ",".join(["1.5"] * 20) + "]"])
def test_numbers_keep_their_digits(number, spec, others, raw):
    text = f'{{"a":{number},"b":{others}}}\n'.encode()
    assert run(spec, text, raw) == text
    assert jolt.encode_lines([jolt.compile(spec)(jolt.decode(text))]) == text


def test_long_fractions_are_numbers_to_functions():
    transform = modify({"text": "=toString(@(1,a))", "whole": "=toLong(@(1,a))", "twice": "=multiply(@(1,a),2)"})
    (result,) = transform.lines(b'{"a":12345678901234567890.5}')
    assert result["text"] == "12345678901234567890.5"
    assert (result["whole"], result["twice"]) == (12345678901234567890, 2.4691357802469134e19)


def test_keys_are_found_however_they_are_escaped(raw):
    assert run({"a/b": "x", "é": "y"}, b'{"\\u0061\\/b":1,"\\u00e9":2}', raw) == b'{"x":1,"y":2}\n'
    assert run({"a/b": "x"}, b'{"\\u0061\\/b":1}', raw) == b'{"x":1}\n'


@pytest.mark.parametrize(
    ("spec", "document", "expected"),
    [
        ({"a": "b", "*": "&"}, {"b": None, "a": 1}, '{"b": 1}'),
        ({"a": "b", "*": "&"}, {"b": [0], "a": 1}, '{"b": [0, 1]}'),
        ({"a": "b.c", "*": "&"}, {"b": {}, "a": 1}, '{"b": {"c": 1}}'),
        ({"*": {"a": "[&1].a"}}, {"0": {"a": 1}, "00": {"a": 2}}, '[{"a": [1, 2]}]'),
        ({"*": {"$": "x[&].y", "*": {"@2": "x.x.&"}}}, {"01": 1, "1": 0}, '{"x": [null, {"y": ["01", "1"]}]}'),
        (step("shift", {"a": "b"}) + step("default", {"b": 1}), {"a": None}, '{"b": 1}'),
        (step("default", {"a": 1}), {"z": ["x" * 30], "a": None}, f'{{"z": ["{"x" * 30}"], "a": 1}}'),
        (step("sort"), [{"b": 1, "~": 2, "a": 3}, None], '[{"~": 2, "a": 3, "b": 1}, null]'),
    ],
)
def test_documents_that_disprove_a_guess(spec, document, expected):
    assert set(outcomes(jolt.compile(spec), document).values()) == {expected}


def test_raw_results_show_their_lists_and_nulls():
    assert jolt.compile({"a": ""}).lines(b'{"a":[null]}\n{"a":null}', raw=True) == [[None], None]
    assert jolt.compile({"*": "[]"}).lines(b'{"a":null}', raw=True) == [[None]]


def test_no_document_affects_the_next():
    context = {"tags": ["x"]}
    spec = step("modify-overwrite", {"a": [[]], "b": "^tags"}) + step("shift", {"a": "a", "b": "b", "n": ["a", "b"]})
    assert jolt.compile(spec).lines(b'{"n":1}\n{"n":2}', context) == [{"a": [n], "b": ["x", n]} for n in (1, 2)]
    assert context == {"tags": ["x"]}
