import pytest

from tests.storage.relay import Relay
from tests.storage.sites import AzureSite, LocalSite


@pytest.fixture
def local(tmp_path):
    (tmp_path / "input").mkdir()
    return LocalSite(tmp_path / "input")


@pytest.fixture
def azure(azurite, monkeypatch):
    from lake_pipeline.storage.azure import client

    client._service.cache_clear()  # a port may come round again, with other settings
    monkeypatch.setattr(
        "dagster_azure.blob.resources.DefaultAzureCredential",
        lambda: pytest.fail("Entra ID was tried without identity: true"),
    )
    site = AzureSite(azurite)
    yield site
    if site.client.exists():
        site.client.delete_container()


@pytest.fixture(params=["local", "azure"])
def site(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def store(site):
    return site.store


@pytest.fixture
def scratch(tmp_path):
    (tmp_path / "scratch").mkdir()
    return tmp_path / "scratch"


@pytest.fixture
def relay(azurite):
    with Relay(azurite.port).running() as running:
        yield running


@pytest.fixture
def no_backoff(azure, monkeypatch):
    monkeypatch.setattr("lake_pipeline.storage.azure.client._BriefRetry.get_backoff_time", lambda *_: 0)
