"""The ways to read a file. Each picks the format by the file's name and hands over to its reader."""

import os
import re
import shutil
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from lake_pipeline.formats.checksum import Summing
from lake_pipeline.formats.detected import Detected
from lake_pipeline.formats.errors import Rejected, TooLarge, shown
from lake_pipeline.formats.hive import PARTITION, beside_partition
from lake_pipeline.formats.options import MB, Format, LakeFormat, ReadOptions
from lake_pipeline.formats.source import Source

if TYPE_CHECKING:
    from lake_pipeline.formats.tables.table import Table

EXTENSIONS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "csv",
    ".tab": "csv",
    ".psv": "csv",
    ".txt": "csv",
    ".xlsx": "excel",
    ".xlsm": "excel",
    ".xls": "excel",
    ".json": "json",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".xml": "xml",
}
TABLES = ("csv", "excel")


def convert(source: Path, name: str, options: ReadOptions, lake_format: LakeFormat, target: Path) -> Detected:
    """Write the lake file for `source`, which was sent as `name`. After `Rejected` the target is worthless."""
    if options.format == "raw":
        shutil.copyfile(source, target)
        extension = re.search(r"(\.[a-z0-9]{1,10}(?=\.gz\Z))?\.[a-z0-9]{1,10}\Z", name.lower())
        return Detected("raw", suffix=extension[0] if extension else ".bin")
    with _naming(name):
        detected = _format(name, options)
        file = Source(source, name, options)
        if detected.format in TABLES:
            from lake_pipeline.formats.tables import writers

            table = _table(file, options, detected)
            if lake_format == "csv":
                detected.checksum = writers.write_csv(table, target)
            else:
                writers.write_parquet(table, target)  # it pads decimals and drops offsets
            detected.suffix = f".{lake_format}"
        else:
            _write(_lines(file, options, detected), target, detected)
    if (names := beside_partition(detected.columns)) != detected.columns:
        if detected.format in TABLES:
            detected.columns, detected.checksum = names, None
            detected.warn(f"the column {PARTITION} has a number added in the lake, whose folders have that name")
        else:
            detected.warn(f"a query by folders hides the field {PARTITION} behind the folder's day")
    return detected


def json_lines(source: Path, name: str, options: ReadOptions, fields: Collection[str] | None = None) -> Iterator[bytes]:
    """The file's records as chunks of whole JSON Lines. `Rejected` may come after the first chunks.

    Given `fields`, others may be left out.
    """
    with _naming(name):
        detected = _format(name, options)
        yield from _lines(Source(source, name, options), options, detected, fields=fields)


def write_json_lines(source: Path, name: str, options: ReadOptions, target: Path) -> Detected:
    """Write what `json_lines` gives to `target`."""
    with _naming(name):
        detected = _format(name, options)
        _write(_lines(Source(source, name, options), options, detected), target, detected)
    return detected


def read_document(
    source: Path, name: str, options: ReadOptions, max_bytes: int, fraction: Callable[[str], object] | None = None
) -> object:
    """The whole file as JSON values: JSON and XML as they stand, tables and JSON Lines as a list of records."""
    from lake_pipeline.formats.documents.lines import decode_lines

    megabytes = -(-max_bytes // MB)
    options = options.model_copy(
        update={
            "record_path": None,
            "max_record_mb": max(options.max_record_mb, megabytes),
            "max_workbook_mb": min(options.max_workbook_mb, megabytes),
        }
    )
    with _naming(name):
        detected = _format(name, options)
        file = Source(source, name, options, max_bytes)
        records = decode_lines(_at_most(max_bytes, _lines(file, options, detected, whole=True)), fraction)
    return records[0] if detected.format in ("json", "xml") else records


def modules_for(name: str) -> list[str]:
    """The slow imports that reading a file of this name will probably take, for a caller with time to spare."""
    return [f"{__package__}.tables.writers", "chardet"] if is_table(name) else []


def is_table(name: str) -> bool:
    return EXTENSIONS.get(_extension(name)) in TABLES


def _extension(name: str) -> str:
    return os.path.splitext(name.lower().removesuffix(".gz"))[1]


@contextmanager
def _naming(name: str) -> Iterator[None]:
    try:
        yield
    except Rejected as rejection:
        raise type(rejection)(f"{name}: {rejection}") from None


def _format(name: str, options: ReadOptions) -> Detected:
    if options.format == "raw":
        raise Rejected("a raw file is copied unread and has no records; set `format` to read it")
    extension = _extension(name)
    if format := options.format or EXTENSIONS.get(extension):
        return Detected(format)
    cause = f"the extension {shown(extension)} names no format" if extension else "the name has no extension"
    raise Rejected(f"{cause}; set `format` to csv, excel, json, jsonl or xml, or to raw to copy the file unread")


def _table(file: Source, options: ReadOptions, detected: Detected) -> "Table":
    from lake_pipeline.formats.tables.table import open_table

    return open_table(file, options, detected)


def _lines(
    file: Source, options: ReadOptions, detected: Detected, whole: bool = False, fields: Collection[str] | None = None
) -> Iterator[bytes]:
    if detected.format in TABLES:
        from lake_pipeline.formats.tables.json_lines import json_lines

        table = _table(file, options, detected)
        return json_lines(table.types, table.texts(), fields)

    from lake_pipeline.formats.documents import json_records, lines, xml_records

    if options.columns:
        detected.warnings.append(f"`columns` is for tables and was not applied to this {detected.format} file")
    if detected.format == "xml":
        return lines.join(xml_records.read(file, options, detected), detected)
    return lines.join(json_records.read(file, options, detected, whole), detected)


def _at_most(max_bytes: int, chunks: Iterable[bytes]) -> Iterator[bytes]:
    """A table grows as JSON, where each record repeats the names, and its memory follows that size."""
    size = 0
    for chunk in chunks:
        if size > max_bytes:
            raise TooLarge(f"as JSON it is larger than the {max_bytes / MB:g} MB that can be read as one document")
        size += len(chunk)
        yield chunk


def _write(chunks: Iterable[bytes], target: Path, detected: Detected) -> None:
    with open(target, "wb") as file:
        output = Summing(file)
        for chunk in chunks:
            output.write(chunk)
    detected.suffix, detected.checksum = ".jsonl", output.checksum
