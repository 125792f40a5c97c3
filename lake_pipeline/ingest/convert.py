"""In a worker: one archived file to its lake form."""

from pathlib import Path
from typing import NamedTuple

from lake_pipeline import formats
from lake_pipeline.formats.options import LakeFormat


class Conversion(NamedTuple):
    source: str
    name: str
    options: formats.ReadOptions
    lake_format: LakeFormat
    target: str


def convert(task: Conversion) -> formats.Detected | str:
    """What the file turned out to be, or why it is rejected."""
    try:
        return formats.convert(Path(task.source), task.name, task.options, task.lake_format, Path(task.target))
    except OSError:
        raise
    except formats.Rejected as rejection:
        return printable(str(rejection))
    except Exception as error:
        return printable(f"{task.name}: cannot be read: {error!r}")


def printable(text: str) -> str:
    """Text that JSON and Parquet can hold, of a length that a table can show."""
    return text[:2000].encode(errors="backslashreplace").decode()
