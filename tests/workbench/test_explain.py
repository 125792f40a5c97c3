"""`jolt explain`. docs/workbench.md pins its full text."""

import json
import re

import pytest

from tests.support.lake import shift
from tests.workbench.playing import COUNTRIES, COUNTRY, modify, stocked_lake


def test_json_holds_steps_findings_and_every_digit(lake, jolt):
    lake.write("spec.json", shift({"a": "b", "c": {"d": "e"}}))
    done = jolt("explain", "spec.json", "--json", input='{"a": 123456789012345678901234567890, "x": [1]}')
    output = {"b": 123456789012345678901234567890}
    findings = {"unmatched": [{"path": ["c"], "reason": "never matched"}], "untaken": ["x"]}
    step = {"step": 1, "operation": "shift", "output": output} | findings
    assert json.loads(done.stdout) == {"steps": [step], "output": output, "error": None}


def test_a_failure_comes_after_the_steps_before_it(tmp_path):
    lake = stocked_lake(tmp_path)
    lake.write("spec.json", modify({"a": "=shout"}) + modify({"a": "=fail"}))
    done = lake.cli("jolt", "explain", "spec.json", lake.write("in.json", {"a": "no"}), exits=1)
    assert '"a": "NO!"' in done.stdout
    assert "Step 2" not in done.stdout
    assert "step 2 (modify-overwrite), at a: fail failed: ValueError: NO!" in done.stderr


def test_one_line_of_json_lines(lake, jolt):
    lake.write("spec.json", shift({"a": "${filename}"}))
    lake.write("in.jsonl", '{"a": 1}\n{"a": 2}\n{"a"\n')
    assert '"in.jsonl": 2' in jolt("explain", "spec.json", "in.jsonl", "--line", "2").stdout
    assert "add --line N" in jolt("explain", "spec.json", "in.jsonl", exits=1).stderr
    assert "line 3: not valid JSON" in jolt("explain", "spec.json", "in.jsonl", "--line", "3", exits=1).stderr
    assert "has no line 4" in jolt("explain", "spec.json", "in.jsonl", "--line", "4", exits=2).stderr


def test_mistakes_name_their_place(lake, jolt):
    lake.write("bad.json", '{\n  "a": "&7"}')
    lake.write("spec.json", shift({"a": "${feed}"}))
    assert "bad.json:2:3" in jolt("explain", "bad.json", input="{}", exits=1).stderr
    assert "--attribute feed=VALUE" in jolt("explain", "spec.json", input="{}", exits=2).stderr
    assert "line 2, column 6" in jolt("explain", "spec.json", "--attribute=feed=f", input='{\n"a": x}', exits=1).stderr


def test_keys_cannot_steer_the_terminal(lake, jolt):
    lake.write("spec.json", shift({"a": "b"}))
    output = jolt("explain", "spec.json", input=json.dumps({"a": "\x9b2J", "\x1b]0;x\x07\n": 1})).stdout
    assert "\\u009b2J" in output
    assert "\\u001b]0;x\\u0007\\n" in output


def test_a_long_list_of_findings_is_cut(lake, jolt):
    lake.write("spec.json", shift({"*": {"a": "b"}}))
    document = json.dumps([{"a": 1, "x": 1}] * 60)
    assert jolt("explain", "spec.json", input=document).stdout.endswith("and 10 more; --json lists them all\n")
    assert len(json.loads(jolt("explain", "spec.json", "--json", input=document).stdout)["steps"][0]["untaken"]) == 60


def test_the_context_is_the_views_lookups_unless_given(lake, jolt):
    lookups = {"countries": lake.write("countries.csv", COUNTRIES)}
    lake.configure({"orders": {"views": {"named": {"spec": lake.write("spec.json", COUNTRY), "lookups": lookups}}}})
    lake.write("copy.json", COUNTRY)
    lake.write("context.json", {"countries": {"AT": {"name": "Autriche"}}})
    document = '{"code": "AT"}'
    done = jolt("explain", "spec.json", input=document)
    assert "Austria" in done.stdout
    assert "lookups of orders/named" in done.stderr
    assert "Autriche" in jolt("explain", "spec.json", "--context", "context.json", input=document).stdout
    assert "country: gave no value" in jolt("explain", "copy.json", input=document).stdout
    assert "Austria" in jolt("explain", "copy.json", "--view", "orders/named", input=document).stdout
    assert "orders/named" in jolt("explain", "copy.json", "--view", "named", input=document, exits=2).stderr


@pytest.mark.parametrize(("scope", "is_hinted"), [("record", True), ("document", False)])
def test_a_whole_file_for_a_record_view_gets_a_hint(lake, jolt, scope, is_hinted):
    lake.configure({"orders": {"views": {"v": {"spec": lake.write("spec.json", {"a": "b"}), "scope": scope}}}})
    assert ("one record at a time" in jolt("explain", "spec.json", input='[{"a": 1}]').stderr) == is_hinted


@pytest.mark.parametrize(
    "arguments",
    [["--help"], ["test", "jolt_specs/country.json"], ["explain", "jolt_specs/country.json", "in.json"]],
    ids=lambda arguments: arguments[0],
)
def test_no_heavy_imports_even_with_lookups_and_plugins(tmp_path, arguments):
    lake = stocked_lake(tmp_path)
    lake.write("in.json", {"code": "AT"})
    lake.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    imported = set(re.findall(r"\| +(\w+)", lake.cli("jolt", *arguments).stderr))
    assert "click" in imported
    assert not imported & {"dagster", "pandas", "azure"}
