"""Moving raw bytes to and from blobs: many at once, in memory that does not grow with their size."""

import io
import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import BoundedSemaphore
from typing import Any, TypeVar

from azure.core import MatchConditions
from azure.storage.blob import BlobClient

Item = TypeVar("Item")
Result = TypeVar("Result")

CHUNK_BYTES = 4 << 20
CONNECT_SECONDS = 5

_FILES_AT_ONCE = 16
_LARGE_FILES_AT_ONCE = 3
_CHUNKS_AT_ONCE = 4  # of each large file
CONNECTIONS = _FILES_AT_ONCE + _LARGE_FILES_AT_ONCE * _CHUNKS_AT_ONCE + 4  # and some for leases

_SLOWEST_BYTES_PER_SECOND = 50_000
_large_files = BoundedSemaphore(_LARGE_FILES_AT_ONCE)


def overlapped(work: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
    """The result for each item, in order. An error drops the work not yet begun, and waits for the rest."""
    if len(items) < 2:
        return [work(item) for item in items]
    with ThreadPoolExecutor(_FILES_AT_ONCE, "azure-transfer") as threads:
        return list(threads.map(work, items))


def only_if(version: str | None) -> dict[str, Any]:
    """The options that tie a request to one version of a blob."""
    return {} if version is None else {"etag": f'"{version}"', "match_condition": MatchConditions.IfNotModified}


def download(blob: BlobClient, target: Path, version: str | None) -> None:
    # This fetches the first chunk, and ties the others to its version. Left alone, the SDK would unzip some blobs.
    stream = blob.download_blob(decompress=False, max_concurrency=_CHUNKS_AT_ONCE, **only_if(version))
    with _turn(stream.size), open(target, "wb") as file:
        stream.readinto(file)


def upload(blob: BlobClient, content: bytes | Path) -> None:
    """One request for a small file. A large one goes in blocks, which nobody sees until the last request."""
    with io.BytesIO(content) if isinstance(content, bytes) else open(content, "rb") as file:
        size = file.seek(0, os.SEEK_END)
        file.seek(0)
        # The time allowed for connecting also covers sending the body.
        patience = CONNECT_SECONDS + min(size, CHUNK_BYTES) // _SLOWEST_BYTES_PER_SECOND
        with _turn(size):
            blob.upload_blob(
                file, length=size, overwrite=True, max_concurrency=_CHUNKS_AT_ONCE, connection_timeout=patience
            )


@contextmanager
def _turn(size: int) -> Iterator[None]:
    """Large files take turns, since each holds several chunks in memory."""
    if size <= CHUNK_BYTES:
        yield
    else:
        with _large_files:
            yield
