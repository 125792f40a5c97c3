"""Reads files as people send them: the same records as from a clean file, or a rejection that names the cause.

`reader` is the way in. `source` gives a file's bytes and text, `tables` reads CSV and workbooks, and `documents`
reads JSON and XML. `lake_files` reads back what we wrote. The heavy libraries are imported only once a file needs them.
"""

from lake_pipeline.formats.detected import Detected
from lake_pipeline.formats.errors import Rejected, TooLarge
from lake_pipeline.formats.options import ReadOptions
from lake_pipeline.formats.reader import (
    TABLES,
    convert,
    is_table,
    json_lines,
    modules_for,
    read_document,
    write_json_lines,
)

# Raise this when the same file and options would give another lake file: it makes the loaded ones stale.
VERSION = 1

__all__ = [
    "TABLES",
    "VERSION",
    "Detected",
    "ReadOptions",
    "Rejected",
    "TooLarge",
    "convert",
    "is_table",
    "json_lines",
    "modules_for",
    "read_document",
    "write_json_lines",
]
