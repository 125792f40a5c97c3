import pytest

from lake_pipeline.catalog.compact import shelf, tape
from lake_pipeline.ingest.workers import Workers
from tests.support.lake import Lake

pytest_plugins = ["tests.support.azurite", "tests.support.browser"]


@pytest.fixture(scope="session")
def workers():
    with Workers() as shared:
        yield shared


@pytest.fixture(autouse=True)
def small_shelves(monkeypatch):
    """Two files are then kept as thousands are. Commands that a test starts have the usual size."""
    monkeypatch.setattr(shelf, "_ENTRIES_IN_MEMORY", 1)
    monkeypatch.setattr(tape, "_ENTRIES_IN_MEMORY", 1)


@pytest.fixture
def lake(tmp_path, workers):
    return Lake(tmp_path, workers)


@pytest.fixture
def azure_lake(tmp_path, workers, azurite):
    azurite.clear()
    return Lake(tmp_path, workers, azurite.storage_config())


@pytest.fixture(params=["lake", "azure_lake"])
def any_lake(request):
    return request.getfixturevalue(request.param)
