"""Places that hold files, behind one protocol: local folders and Azure Blob containers."""

from pathlib import Path

from lake_pipeline.storage.account import Account
from lake_pipeline.storage.local import LocalStore
from lake_pipeline.storage.store import Entry, FileChanged, FileProblem, Lock, LockLost, StorageError, Store

__all__ = ["Account", "Entry", "FileChanged", "FileProblem", "Lock", "LockLost", "StorageError", "Store", "open_store"]


def open_store(place: Path | Account, container: str | None) -> Store:
    """The store for `container` in a folder or an account, or for the place itself. Makes no request."""
    if isinstance(place, Path):
        return LocalStore(place if container is None else place / container)

    from lake_pipeline.storage.azure import AzureStore  # the SDK and Dagster take seconds to import

    return AzureStore(place, container or place.container)
