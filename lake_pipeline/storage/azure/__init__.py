"""The store for a container in an Azure storage account."""

from lake_pipeline.storage.azure.store import AzureStore

__all__ = ["AzureStore"]
