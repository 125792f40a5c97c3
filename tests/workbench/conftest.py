import pytest
from click.testing import CliRunner

from lake_pipeline.cli import main
from tests.support.lake import Lake
from tests.workbench.playing import playground, stocked_lake


@pytest.fixture
def lake(tmp_path):
    """An empty folder, with no lake.yaml until a test configures one."""
    return Lake(tmp_path)


@pytest.fixture
def jolt(lake, monkeypatch):
    """Runs a jolt command in the lake's folder, in this process."""
    monkeypatch.chdir(lake.folder)
    monkeypatch.delenv("LAKE_CONFIG", raising=False)

    def run(*arguments, exits=0, input=None):
        done = CliRunner().invoke(main, ["jolt", *arguments], input=input, catch_exceptions=False)
        assert done.exit_code == exits, done.output
        return done

    return run


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with playground(stocked_lake(tmp_path_factory.mktemp("playground")), "--timeout", 2) as running:
        yield running
