"""The store for a folder on Linux or macOS."""

from lake_pipeline.storage.local.store import LocalStore

__all__ = ["LocalStore"]
