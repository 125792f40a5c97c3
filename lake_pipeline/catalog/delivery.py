"""A delivery: one file that was sent, and what became of it."""

import hashlib
import uuid
from datetime import date, datetime
from pathlib import Path
from typing import Literal

import msgspec

FORMAT_VERSION = 1
_NAMESPACE = uuid.UUID("6c616b65-7069-5065-8c69-6e6566696c65")

Status = Literal["loaded", "rejected", "superseded"]


class Delivery(msgspec.Struct, kw_only=True, gc=False):
    """A row of the metadata table."""

    file_id: str
    feed: str
    partition_date: date
    source_name: str
    size_bytes: int
    sha256: str
    registered_at: datetime
    loaded_at: datetime | None = None
    status: Status
    error: str | None = None
    warnings: list[str] = []
    format: str | None = None
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    rows: int | None = None
    columns: list[str] = []
    archive_path: str
    lake_path: str | None = None
    run_id: str
    format_version: int = FORMAT_VERSION

    def note(self) -> str:
        """What went wrong or is worth knowing, for a place that names the file already."""
        return "; ".join(filter(None, [(self.error or "").removeprefix(f"{self.source_name}: "), *self.warnings]))


def file_id(container: str, day: date, name: str, sha256: str) -> str:
    """The container stands for the feed, as it does in the archive, so that a feed can be renamed."""
    return str(uuid.uuid5(_NAMESPACE, f"{container}/{day}/{name}/{sha256}"))


def sha256_of(path: Path | str) -> str:
    digest = hashlib.sha256()
    with open(path, "rb", buffering=0) as file:
        while block := file.read(1 << 16):  # hashlib.file_digest zeroes 256 KB for each small file
            digest.update(block)
    return digest.hexdigest()


def fingerprint(*ingredients: object) -> str:
    return hashlib.sha256(msgspec.json.encode(ingredients)).hexdigest()[:16]
