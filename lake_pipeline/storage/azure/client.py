"""Signing in to an account, once for each process."""

import os
import random
import re
from functools import lru_cache
from typing import Any

import requests
from azure.storage.blob import BlobServiceClient, ContainerClient, ExponentialRetry
from dagster_azure.blob import (
    AzureBlobStorageDefaultCredential,
    AzureBlobStorageKeyCredential,
    AzureBlobStorageResource,
    AzureBlobStorageSASTokenCredential,
)

from lake_pipeline.storage.account import Account
from lake_pipeline.storage.azure.transfers import CHUNK_BYTES, CONNECT_SECONDS, CONNECTIONS
from lake_pipeline.storage.store import StorageError

READ_SECONDS = 30


def container_client(account: Account, container: str) -> ContainerClient:
    # A forked process must not share its parent's connections.
    return _service(account, _secret(account), os.getpid()).get_container_client(container)


def _secret(account: Account) -> str:
    variable = account.key_env or account.sas_env
    if variable is None:
        return ""
    if secret := os.environ.get(variable, "").strip():
        return secret
    raise StorageError(f"cannot sign in to {account.account_url}: the environment variable {variable} is not set")


def _resource(account: Account, secret: str) -> AzureBlobStorageResource:
    url = account.account_url
    if account.identity:
        return AzureBlobStorageResource(account_url=url, credential=AzureBlobStorageDefaultCredential())
    if account.sas_env:
        return AzureBlobStorageResource(account_url=url, credential=AzureBlobStorageSASTokenCredential(token=secret))
    return AzureBlobStorageResource(account_url=url, credential=AzureBlobStorageKeyCredential(key=secret))


@lru_cache(maxsize=32)
def _service(account: Account, secret: str, _process: int) -> BlobServiceClient:
    if account.key_env and not re.fullmatch(r"[A-Za-z0-9+/]+=*", secret):
        raise StorageError(f"{account.key_env} must hold an account key alone, not a connection string or a SAS")
    with _resource(account, secret).get_client() as signed_in:
        if account.sas_env and "sig=" not in signed_in.url:
            raise StorageError(f"{account.sas_env} must hold a SAS token: the part of a SAS address after the `?`")
        # The resource takes no client options, and the SDK's defaults hold 64 MB for a file and retry for minutes.
        return BlobServiceClient(
            signed_in.url,
            signed_in.credential,
            max_single_put_size=CHUNK_BYTES,
            max_block_size=CHUNK_BYTES,
            max_single_get_size=CHUNK_BYTES,
            max_chunk_get_size=CHUNK_BYTES,
            retry_policy=_BriefRetry(retry_total=4, retry_status=4, retry_read=2, retry_connect=1),
            connection_timeout=CONNECT_SECONDS,
            read_timeout=READ_SECONDS,
            **_connection_options(account.account_url),
        )


def _connection_options(url: str) -> dict[str, Any]:
    """A pool wide enough for all transfers, with the environment's proxy and certificates looked up only once."""
    session = requests.Session()
    session.mount(url.partition(":")[0] + "://", requests.adapters.HTTPAdapter(pool_maxsize=CONNECTIONS))
    settings = session.merge_environment_settings(url, {}, None, None, None)
    session.proxies, session.trust_env = settings["proxies"], False
    return {"session": session, "connection_verify": settings["verify"]}


class _BriefRetry(ExponentialRetry):
    """Rides out a hiccup. A longer outage fails the run, which is tried again later."""

    def increment(self, settings: dict[str, Any], request: Any, response: Any = None, error: Any = None) -> bool:
        waited_in_vain = isinstance(getattr(error, "inner_exception", None), requests.ReadTimeout)
        return not waited_in_vain and super().increment(settings, request, response, error)

    def get_backoff_time(self, settings: dict[str, Any]) -> float:
        return random.uniform(0.05, 0.1) * 3.0 ** int(settings["count"])
