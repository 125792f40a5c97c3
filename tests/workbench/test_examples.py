"""`jolt test`."""

import pytest

from tests.support.lake import CHECKOUT, shift
from tests.workbench.playing import COUNTRIES, COUNTRY

GOOD = {"input": {"a": 1}, "expected": {"b": 1}}
AUSTRIA = {"input": {"code": "AT"}, "expected": {"code": "AT", "country": "Austria"}}


def write_spec(lake, name, examples, spec=None):
    lake.write(f"{name}.json", spec or shift({"a": "b"}))
    lake.write(f"{name}.examples.json", examples)


def test_every_shipped_spec_has_examples_that_pass(jolt, monkeypatch):
    monkeypatch.chdir(CHECKOUT)
    assert jolt("test").stdout.endswith(" passed, 0 failed\n")


def test_a_starter_lake_passes(lake, jolt):
    lake.cli("init")
    assert "ok    jolt_specs/orders_by_country.json" in jolt("test").stdout


def test_a_difference_fails_and_the_rest_still_run(lake, jolt):
    write_spec(lake, "jolt_specs/deep/one", [{"input": {"a": 1.0}, "expected": {"b": 1}}, GOOD])
    lines = jolt("test", exits=1).stdout.splitlines()
    assert lines[0] == "FAIL  jolt_specs/deep/one.json: example 1"
    assert lines[5:7] == ['      -   "b": 1', '      +   "b": 1.0']
    assert lines[-2:] == ["ok    jolt_specs/deep/one.json: example 2", "1 passed, 1 failed"]


def test_no_example_is_no_pass(lake, jolt):
    assert "No examples were found" in jolt("test", exits=1).stderr
    lake.write("jolt_specs/bare.json", shift({"a": "b"}))
    done = jolt("test", exits=1)
    assert "No examples were found" in done.stderr
    assert "passed" not in done.output


def test_a_spec_without_examples_is_listed_and_fails_if_named(lake, jolt):
    write_spec(lake, "jolt_specs/one", [GOOD])
    lake.write("jolt_specs/bare.json", shift({"a": "b"}))
    lake.write("jolt_specs/.checkpoints/one.examples.json", "an editor's copy")
    assert jolt("test").stdout.endswith("1 passed, 0 failed, 1 without examples\n")
    assert "bare.examples.json" in jolt("test", "jolt_specs/one.json", "jolt_specs/bare.json", exits=1).stdout


@pytest.mark.parametrize("path", ["elsewhere", "elsewhere/two.json", "elsewhere/../elsewhere/two.examples.json"])
def test_a_path_picks_what_runs(lake, jolt, path):
    write_spec(lake, "jolt_specs/one", "not even JSON")
    write_spec(lake, "elsewhere/two", [GOOD])
    assert jolt("test", path).stdout == "ok    elsewhere/two.json: example 1\n1 passed, 0 failed\n"


@pytest.mark.parametrize(
    "examples",
    [
        GOOD,
        b'\xef\xbb\xbf[{"input": {"a": 1},\r\n "expected": {"b": 1}}]\r\n',
        [{"input": None, "expected": None}],
        '[{"input": {"a": 0.10000000000000000001}, "expected": {"b": 0.10000000000000000001}}]',
    ],
)
def test_examples_as_people_save_them(lake, jolt, examples):
    write_spec(lake, "jolt_specs/one", examples)
    assert jolt("test").stdout.endswith("1 passed, 0 failed\n")


@pytest.mark.parametrize(
    ("examples", "reason"),
    [
        ([], "holds no example"),
        ("", "line 1, column 1"),
        ('[\n  {"input": 1 "expected": 1}]', "line 2, column 15"),
        (b'[{"input": "\xe4", "expected": 1}]', "not valid JSON"),
        ([{"input": 1}], "missing required field `expected`"),
        ([GOOD | {"contxt": {}}], "unknown field `contxt`"),
        ([GOOD | {"attributes": {"file": "a"}}], "no attribute 'file'"),
        ([GOOD | {"attributes": {"feed": 1}}], "Expected `str`"),
        ([GOOD | {"view": "a/b"}], "no view 'a/b'"),
        ([GOOD | {"view": "a/b", "context": {}}], "not both"),
        pytest.param('[{"expected": 1, "input": ' + "[" * 5000 + "]" * 5000 + "}]", "levels deep", id="deep"),
    ],
)
def test_bad_examples_fail_with_their_reason(lake, jolt, examples, reason):
    write_spec(lake, "jolt_specs/one", examples)
    write_spec(lake, "jolt_specs/two", [GOOD])
    output = jolt("test", exits=1).stdout
    assert reason in output
    assert output.endswith("1 passed, 1 failed\n")


def test_a_broken_or_missing_spec_fails(lake, jolt):
    write_spec(lake, "jolt_specs/broken", [GOOD], '{\n  "a": "&7"}')
    lake.write("jolt_specs/gone.examples.json", [GOOD])
    output = jolt("test", exits=1).stdout
    assert "broken.json:2:3" in output
    assert "FAIL  jolt_specs/gone.json\n      it has examples, but cannot be read" in output


def test_attributes_context_and_order(lake, jolt):
    spec = [{"operation": "modify-overwrite", "spec": {"from": "${filename}", "rate": "^rate"}}]
    given = {"input": {}, "attributes": {"filename": "a.csv"}, "context": {"rate": 2}}
    given["expected"] = {"rate": 2, "from": "a.csv"}
    write_spec(lake, "jolt_specs/one", [given, given | {"ordered": True}, given | {"attributes": {}}], spec)
    output = jolt("test", exits=1).stdout
    assert [line[:4] for line in output.splitlines() if "example" in line] == ["ok  ", "FAIL", "FAIL"]
    assert 'add "attributes": {"filename": "..."}' in output


def test_a_view_brings_its_spec_and_its_lookups(lake, jolt):
    write_spec(lake, "elsewhere/country", [AUSTRIA], COUNTRY)
    lookups = {"countries": lake.write("jolt_specs/countries.json", {"AT": {"name": "Austria"}})}
    lake.configure({"orders": {"views": {"named": {"spec": "elsewhere/country.json", "lookups": lookups}}}})
    assert jolt("test").stdout == "ok    elsewhere/country.json: example 1\n1 passed, 0 failed\n"
    lake.write("jolt_specs/countries.json", {"AT": {"name": "Österreich"}})
    assert '+   "country": "Österreich"' in jolt("test", exits=1).stdout
    (lake.folder / "jolt_specs/countries.json").unlink()
    assert "the lookups of orders/named" in jolt("test", exits=1).stdout


def test_views_with_different_lookups_are_not_guessed_between(lake, jolt):
    write_spec(lake, "jolt_specs/country", [AUSTRIA, AUSTRIA | {"view": "orders/english"}], COUNTRY)
    files = {"german": lake.write("de.json", {}), "english": lake.write("en.csv", COUNTRIES)}
    views = {name: {"spec": "jolt_specs/country.json", "lookups": {"countries": file}} for name, file in files.items()}
    lake.configure({"orders": {"views": views}})
    output = jolt("test", exits=1).stdout
    assert "orders/german, orders/english give this spec different lookups" in output
    assert "ok    jolt_specs/country.json: example 2" in output


def test_a_wrong_or_missing_lake_yaml_is_not_passed_over(lake, jolt, monkeypatch):
    write_spec(lake, "jolt_specs/one", [GOOD])
    lake.write("lake.yaml", "feds: {}")
    assert "Did you mean feeds?" in jolt("test", exits=2).stderr
    monkeypatch.setenv("LAKE_CONFIG", "other.yaml")
    assert "other.yaml does not exist" in jolt("test", exits=2).stderr
