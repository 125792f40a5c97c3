import json
import subprocess
import sys

import pytest

COMMAND = [sys.executable, "-m", "lake_pipeline", "jolt", "transform", "spec.json"]


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("LAKE_CONFIG", raising=False)

    def run(spec, *arguments, text=""):
        (tmp_path / "spec.json").write_text(json.dumps(spec))
        done = subprocess.run([*COMMAND, *arguments], input=text, capture_output=True, encoding="utf-8")
        assert "Traceback" not in done.stderr
        return done.returncode, done.stdout, done.stderr

    return run


def test_a_file_with_context_attributes_and_a_plugin(run, tmp_path):
    (tmp_path / "lake.yaml").write_text("plugins: [mine]")
    (tmp_path / "mine.py").write_text("from lake_pipeline import jolt\njolt.function('flip')(lambda text: text[::-1])")
    (tmp_path / "in.json").write_text('\ufeff{\n"a": "ab"}', encoding="utf-8")
    (tmp_path / "context.json").write_text('{"n": 1}')
    spec = [{"operation": "modify-overwrite", "spec": {"a": "=flip", "n": "^n", "from": "${feed}/${filename}"}}]
    result = run(spec, "in.json", "--context", "context.json", "--attribute", "feed=x=y")
    assert result == (0, '{"a":"ba","n":1,"from":"x=y/in.json"}\n', "")


def test_lines_stop_at_a_bad_one_and_name_it(run):
    status, output, error = run({"a": "b"}, "--lines", text="\ufeff" + '{"a":"é"}\n\n' * 10_000 + "{oops\n{}\n")
    assert (status, output) == (1, '{"b":"é"}\n' * 10_000)
    assert "line 20001: not valid JSON" in error


@pytest.mark.parametrize(
    ("spec", "arguments", "text", "status", "words"),
    [
        ({"a": 1}, [], "{}", 1, "spec.json:1:2: step 1 (shift), at a"),
        ({"a": "b"}, [], "{}\n{}\n", 1, "add --lines"),
        ({"a": "${filename}"}, [], "{}", 2, "add --attribute filename=VALUE"),
        ({"a": "b"}, ["--attribute", "name=x"], "{}", 2, "NAME is one of"),
    ],
)
def test_mistakes(run, spec, arguments, text, status, words):
    found, output, error = run(spec, *arguments, text=text)
    assert (found, output) == (status, "")
    assert words in error


def test_a_line_is_answered_before_the_input_ends(run):
    run({"a": "b"}, "--lines")
    with subprocess.Popen([*COMMAND, "--lines"], stdin=subprocess.PIPE, stdout=subprocess.PIPE, bufsize=0) as process:
        process.stdin.write(b'{"a":1}\n')
        assert process.stdout.readline() == b'{"b":1}\n'
