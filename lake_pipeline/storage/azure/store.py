"""The Store protocol on an Azure Blob container."""

import io
import re
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, contextmanager
from functools import cached_property
from pathlib import Path
from typing import IO

from azure.storage.blob import BlobClient, BlobProperties, ContainerClient

from lake_pipeline.storage.account import Account
from lake_pipeline.storage.azure.client import container_client
from lake_pipeline.storage.azure.errors import CHANGED, LEASED, MISSING, Refused, Result, guarded
from lake_pipeline.storage.azure.lease import hold_lease
from lake_pipeline.storage.azure.transfers import CHUNK_BYTES, download, only_if, overlapped, upload
from lake_pipeline.storage.names import copy_path, split_path, storable_name
from lake_pipeline.storage.scratch import claimed_folder, clean_abandoned
from lake_pipeline.storage.store import Entry, FileProblem, Lock

# Azure refuses these characters, turns a backslash into a slash, and drops a segment's closing dot.
_PLANE_ENDS = "".join(chr(plane << 16 | end) for plane in range(1, 17) for end in (0xFFFE, 0xFFFF))
_FORBIDDEN = re.compile(rf"[\x00-\x1f\x7f-\x9f\\\ud800-\uf8ff\ufdd0-\ufdef\ufff0-\uffff{_PLANE_ENDS}]|\.(?=/|\Z)")
# In an address these would lead to another blob, or another container.
_DOT_SEGMENT = re.compile(r"(\A|[/\\])\.\.?([/\\]|\Z)")
_UNREACHABLE_NAME = "no request can reach a blob with . or .. as a part of its name; send it under another name"
_BLOBS_ON_A_PAGE = 1000  # the SDK takes several kilobytes for each

PROBE_SECONDS = 3.0
"""How long a delete waits for a lease to end: whoever probes a lock holds it for a moment."""


class AzureStore:
    empty_file_grace = 600.0  # SFTP and Data Lake uploads show an empty blob until they end

    def __init__(self, account: Account, container: str) -> None:
        self.passed_over: dict[str, str] = {}  # a pending copy ends by itself, and a directory marker is no file
        self.account = account
        self.container = container
        self._place = f"{account.account_url}/{container}"

    def __repr__(self) -> str:
        return f"AzureStore({self._place!r})"

    def prepare(self) -> None:
        if self.exists():  # asked first, since a container's own SAS or role may not create one
            return
        try:
            guarded(f"{self._place}, which is missing and must be created", self._client.create_container)
        except Refused as refusal:
            if refusal.code != "ContainerAlreadyExists":
                raise

    def check(self) -> None:
        self.exists()

    def exists(self) -> bool:
        try:  # by listing, since a container's own SAS may not read its properties
            guarded(self._place, lambda: next(self._client.list_blobs(results_per_page=1).by_page()))
        except Refused as refusal:
            if refusal.code in MISSING:
                return False
            raise
        return True

    def scan(self) -> Iterator[Entry]:
        for blob in self._files(None, ["metadata", "copy"]):
            if blob.copy.status != "pending":
                yield Entry(blob.name, blob.size, blob.etag.strip('"'), blob.last_modified.timestamp())

    def is_being_written(self, entry: Entry) -> bool:
        return False  # blocks are invisible until they are committed

    def walk(self, folder: str) -> Iterator[str]:
        prefix = _inside(folder.removesuffix("/")) + "/" if folder else None
        return (blob.name for blob in self._files(prefix, ["metadata"]))

    def read(self, path: str) -> bytes | None:
        content = io.BytesIO()
        return content.getvalue() if self._read_into(content, path) else None

    def lines(self, path: str) -> Iterator[bytes]:
        with tempfile.SpooledTemporaryFile(CHUNK_BYTES) as file:
            if self._read_into(file, path):
                file.seek(0)
                yield from file

    def snapshot(self, entries: Sequence[Entry], scratch: Path) -> Sequence[Path | FileProblem]:
        return overlapped(lambda entry: self._download(entry.path, entry.version, scratch), entries)

    def fetch(self, paths: Sequence[str], scratch: Path) -> Sequence[Path | FileProblem]:
        return overlapped(lambda path: self._download(path, None, scratch), [*map(_inside, paths)])

    def put(self, files: Mapping[str, bytes | Path]) -> None:
        def put_one(path: str) -> None:
            self._ask(path, lambda blob: upload(blob, files[path]))

        paths = [*map(_inside, files)]
        try:
            overlapped(put_one, paths)
        except Refused as refusal:
            if refusal.code != "ContainerNotFound":
                raise
            self.prepare()
            overlapped(put_one, paths)

    def delete(self, paths: Sequence[str]) -> None:
        overlapped(self._delete_ours, [*map(_inside, paths)])

    def delete_unchanged(self, entries: Sequence[Entry]) -> Sequence[FileProblem | None]:
        return overlapped(self._delete_version, entries)

    def storable_name(self, name: str) -> str:
        return storable_name(name, _FORBIDDEN)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        parent = Path(tempfile.gettempdir())
        clean_abandoned(parent)
        with claimed_folder(parent, mode=0o700) as folder:
            yield folder

    def lock(self, path: str, *, wait: bool = True) -> AbstractContextManager[Lock | None]:
        blob = self._client.get_blob_client(_inside(path))
        return hold_lease(blob, f"{self._place}/{path}", self.prepare, wait=wait)

    @cached_property
    def _client(self) -> ContainerClient:
        return guarded(self._place, lambda: container_client(self.account, self.container))

    def _ask(self, path: str, request: Callable[[BlobClient], Result]) -> Result:
        return guarded(f"{self._place}/{path}", lambda: request(self._client.get_blob_client(path)))

    def _files(self, prefix: str | None, details: Sequence[str]) -> Iterator[BlobProperties]:
        blobs = self._client.list_blobs(prefix, [*details], results_per_page=_BLOBS_ON_A_PAGE)
        try:
            while (blob := guarded(self._place, lambda: next(blobs, None))) is not None:
                if not _is_folder(blob):
                    yield blob
        except Refused as refusal:
            if refusal.code not in MISSING:
                raise

    def _read_into(self, file: IO[bytes], path: str) -> bool:
        """Returns whether the blob exists."""
        try:
            self._ask(_inside(path), lambda blob: blob.download_blob(decompress=False).readinto(file))
        except Refused as refusal:
            if refusal.code in MISSING:
                return False
            raise
        return True

    def _download(self, path: str, version: str | None, scratch: Path) -> Path | FileProblem:
        if _DOT_SEGMENT.search(path):
            return FileProblem(_UNREACHABLE_NAME)
        target = copy_path(scratch, path)
        try:
            self._ask(path, lambda blob: download(blob, target, version))
        except Refused as refusal:
            target.unlink(missing_ok=True)
            return refusal.of_one_file("read")
        return target

    def _delete_ours(self, path: str) -> None:
        deadline = time.monotonic() + PROBE_SECONDS
        snapshots = None
        while True:
            try:
                return self._ask(path, lambda blob: blob.delete_blob(snapshots))  # noqa: B023
            except Refused as refusal:
                if refusal.code in MISSING:
                    return None
                if refusal.code == "SnapshotsPresent" and not snapshots:
                    snapshots = "include"  # the archive can make the file again, and left here it would be read
                elif refusal.code == LEASED and time.monotonic() < deadline:
                    time.sleep(0.1)
                else:
                    raise

    def _delete_version(self, entry: Entry) -> FileProblem | None:
        if _DOT_SEGMENT.search(entry.path):
            return FileProblem(_UNREACHABLE_NAME)
        try:
            self._ask(entry.path, lambda blob: blob.delete_blob(**only_if(entry.version)))
        except Refused as refusal:
            # A missing blob may fail the condition too.
            if refusal.code in MISSING or (refusal.code == CHANGED and not self._ask(entry.path, BlobClient.exists)):
                return None
            return refusal.of_one_file("deleted")
        return None


def _inside(path: str) -> str:
    split_path(path.replace("\\", "/"))
    return path


def _is_folder(blob: BlobProperties) -> bool:
    """Data Lake marks a directory with metadata, and other tools with a closing slash."""
    metadata = {key.lower(): str(value).lower() for key, value in (blob.metadata or {}).items()}
    return not blob.size and (blob.name.endswith("/") or metadata.get("hdi_isfolder") == "true")
