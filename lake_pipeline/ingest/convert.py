"""In a worker: one archived file to its lake form."""

from pathlib import Path
from typing import NamedTuple

from lake_pipeline import formats
from lake_pipeline.catalog.delivery import checksum_of
from lake_pipeline.formats.hive import PARTITION
from lake_pipeline.formats.options import LakeFormat


class Conversion(NamedTuple):
    source: str
    name: str
    options: formats.ReadOptions
    lake_format: LakeFormat
    target: str


class Written(NamedTuple):
    detected: formats.Detected
    checksum: int | None  # if the lake file has the very records that were sent, for views to read


def convert(task: Conversion) -> Written | str:
    """What the file turned out to be, or why it is rejected."""
    try:
        detected = formats.convert(Path(task.source), task.name, task.options, task.lake_format, Path(task.target))
    except OSError:
        raise
    except formats.Rejected as rejection:
        return printable(str(rejection))
    except Exception as error:
        return printable(f"{task.name}: cannot be read: {error!r}")
    return Written(detected, checksum_of(task.target) if _is_exact(detected) else None)


def _is_exact(detected: formats.Detected) -> bool:
    if detected.format not in formats.TABLES:
        return detected.format != "raw"
    # Parquet pads decimals and drops offsets, and a column with the folder's name is renamed.
    return detected.suffix == ".csv" and not any(name.lower().startswith(PARTITION) for name in detected.columns)


def printable(text: str) -> str:
    """Text that JSON and Parquet can hold, of a length that a table can show."""
    return text[:2000].encode(errors="backslashreplace").decode()
