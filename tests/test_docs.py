"""The pages are complete, and their examples run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import duckdb
import pytest

from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.cli import main
from lake_pipeline.config.model import Alerts, Config, Feed, Lookup, Storage, View
from lake_pipeline.formats import ReadOptions
from lake_pipeline.storage import Account
from tests.support.lake import CHECKOUT, Lake

PAGES = [CHECKOUT / "README.md", *sorted((CHECKOUT / "docs").glob("*.md"))]


def page(name):
    return (CHECKOUT / "docs" / name).read_text(encoding="utf-8")


def blocks(name, language):
    return re.findall(rf"^```{language}\n(.*?)^```", page(name), re.MULTILINE | re.DOTALL)


def table(name, heading):
    """The other cells of each row under a heading, by each name in its first cell."""
    section = re.search(rf"^#+ {heading}\n(.*?)(?=^#|\Z)", page(name), re.MULTILINE | re.DOTALL)[1]
    rows = [line.strip("| ").split(" | ") for line in section.splitlines() if line.startswith("| `")]
    return {key: cells for first, *cells in rows for key in re.findall(r"`(\w+)", first)}


def shell(lake, script):
    environment = lake.environment | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    done = subprocess.run(["sh", "-ec", script], cwd=lake.folder, env=environment, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.mark.parametrize(
    ("heading", "model"),
    [
        ("The lake", Config),
        ("storage", Storage),
        ("An Azure account", Account),
        ("alerts", Alerts),
        ("A feed", Feed),
        ("A view", View),
        ("A lookup", Lookup),
    ],
)
def test_every_key_is_there_with_its_default(heading, model):
    inherited = ReadOptions.model_fields if issubclass(model, ReadOptions) else {}
    fields = {name: field for name, field in model.model_fields.items() if name not in inherited}
    documented = table("configuration.md", heading)
    assert documented.keys() == fields.keys()
    for name, field in fields.items():
        if isinstance(field.default, str | int | Path):
            assert documented[name][0].lower() == f"`{field.default}`".lower()


def test_every_reading_option_and_metadata_field_is_there():
    assert {*table("formats.md", "Options"), *table("formats.md", "Limits")} == set(ReadOptions.model_fields)
    assert list(table("storage.md", "Metadata")) == list(Delivery.__struct_fields__)


def test_every_command_is_there_with_its_options():
    context, documented = click.Context(main), table("configuration.md", "Commands")
    assert list(documented) == main.list_commands(context)
    for name, cells in documented.items():
        options = [param.opts[0] for param in main.get_command(context, name).params if isinstance(param, click.Option)]
        assert sorted(re.findall(r"--\w+", cells[0].partition("| ")[0])) == sorted(options)


def test_the_example_configuration_is_valid(lake):
    lake.write("lake.yaml", blocks("configuration.md", "yaml")[0])
    assert list(lake.config.feeds) == ["events", "orders"]


@pytest.mark.parametrize("path", PAGES, ids=lambda path: path.name)
def test_links_lead_somewhere(path):
    for target, anchor in re.findall(
        r"\]\((?!http)([^)#\s]*)#?([^)\s]*)\)", re.sub(r"(?s)```.*?```|`.*?`", "", path.read_text())
    ):
        file = path.parent / target if target else path
        assert file.exists(), target
        if anchor:
            headings = re.findall(r"^#+ (.*)", file.read_text(), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_example_view(lake):
    for name, content in re.findall(r"^`([^`\n]+)`:\n\n```\w+\n(.*?)^```", page("views.md"), re.MULTILINE | re.DOTALL):
        lake.write(name, content)
    [console] = blocks("views.md", "console")
    commands = re.findall(r"^\$ (.*)", console, re.MULTILINE)
    assert shell(lake, "\n".join(commands)) == re.sub(r"(?m)^\$ .*\n", "", console)


def test_the_examples_on_the_sample_lake(tmp_path, monkeypatch):
    lake = Lake(tmp_path)
    shell(lake, "lake-pipeline init; lake-pipeline load")
    assert "orders_20260105.csv" in shell(lake, blocks("operating.md", "sh")[0])
    lake.write("examples.py", "\n".join([*blocks("python.md", "python"), "print(dg.materialize([revenue]).success)"]))
    assert shell(lake, "python examples.py") == "True\n"

    monkeypatch.chdir(lake.folder)
    [(name, orders, _)] = duckdb.sql(blocks("operating.md", "sql")[0]).fetchall()
    assert (name, orders) == ("orders_20260105.csv", 12)
