"""In a worker: one archived file to its lake form."""

import os
from pathlib import Path
from typing import NamedTuple

from lake_pipeline import formats
from lake_pipeline.catalog.delivery import sha256_of
from lake_pipeline.catalog.state import Preview
from lake_pipeline.formats.options import LakeFormat
from lake_pipeline.formats.preview import preview


class Conversion(NamedTuple):
    source: str
    name: str
    options: formats.ReadOptions
    lake_format: LakeFormat
    target: str


class Converted(NamedTuple):
    size: int
    sha256: str
    detected: formats.Detected | None = None
    error: str | None = None


def convert(task: Conversion) -> Converted:
    try:
        detected = formats.convert(Path(task.source), task.name, task.options, task.lake_format, Path(task.target))
    except OSError:
        raise
    except formats.Rejected as rejection:
        return rejected(task, str(rejection))
    except Exception as error:
        return rejected(task, f"{task.name}: cannot be read: {error!r}")
    return Converted(os.path.getsize(task.source), sha256_of(Path(task.source)), detected)


def rejected(task: Conversion, reason: str) -> Converted:
    return Converted(os.path.getsize(task.source), sha256_of(Path(task.source)), error=printable(reason))


def preview_of(lake_file: tuple[str, str]) -> Preview:
    path, suffix = lake_file
    return preview(Path(path), suffix)


def printable(text: str) -> str:
    """Text that JSON and Parquet can hold, of a length that a table can show."""
    return text[:2000].encode(errors="backslashreplace").decode()
