"""Our own files as frames. Nothing is guessed: text stays text, and only declared columns have other types."""

import csv
import zipfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import groupby
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
from python_calamine import CalamineWorkbook

from lake_pipeline import jolt
from lake_pipeline.formats import lake_files
from lake_pipeline.formats.export.columns import Column, Row, as_rows
from lake_pipeline.formats.options import ColumnType
from lake_pipeline.frames import fields
from lake_pipeline.jolt.collector import uncollected

_SMALL_BYTES = 1 << 17
_BLOCK_BYTES = 8 << 20
_LARGEST_BLOCK_BYTES = 1 << 30
_FROM_TEXT = {"int": pa.int64(), "float": pa.float64(), "bool": pa.bool_(), "date": pa.date32()}
_TEXT = pa.large_string()  # which pandas takes without a copy
_decode_lines = msgspec.json.Decoder(float_hook=jolt.read_fraction).decode_lines


@uncollected
def read(suffix: str, paths: Sequence[Path], types: Mapping[str, ColumnType]) -> tuple[pd.DataFrame, list[int]]:
    """Files of one format as a frame, and how many rows each gave."""
    lengths: list[int] = []
    if suffix == "csv":
        return _from_tables(list(_csv_tables(paths, lengths)), types), lengths
    if suffix == "parquet":
        tables = [pyarrow.parquet.ParquetFile(path).read() for path in paths]
        return _from_tables(tables, {}), list(map(len, tables))
    batches = _counted(_workbook if suffix == "xlsx" else _json_lines, paths, lengths)
    return fields.from_rows(batches), lengths


def _csv_tables(paths: Iterable[Path], lengths: list[int]) -> Iterator[pa.Table]:
    """Small files with one header are parsed as one, since setting Arrow up costs more than a small file."""
    for (header, large), group in groupby(map(_start_of_csv, paths), lambda start: start[:2]):
        if large:
            table = _csv(header, large)
            lengths.append(len(table))
        else:
            bodies = [body for _, _, body in group]
            lengths += (b"".join(body.split(b'"')[::2]).count(b"\n") for body in bodies)  # line ends outside quotes
            table = _csv(header, pa.py_buffer(b"".join([header, *bodies])))
        yield table


def _start_of_csv(path: Path) -> tuple[bytes, Path | None, bytes]:
    """The header, and then the path of a large file or the rest of a small one."""
    with open(path, "rb") as file:
        header = file.readline()
        while header.count(b'"') % 2 and (line := file.readline()):
            header += line
        body = file.read(_SMALL_BYTES)
    return (header, path, b"") if len(body) == _SMALL_BYTES else (header, None, body)


def _csv(header: bytes, source: Path | pa.Buffer, block_bytes: int = _BLOCK_BYTES) -> pa.Table:
    as_text = dict.fromkeys(next(csv.reader([header.decode()])), _TEXT)
    try:
        return pyarrow.csv.read_csv(
            source,
            pyarrow.csv.ReadOptions(block_size=block_bytes),
            pyarrow.csv.ParseOptions(newlines_in_values=True),
            pyarrow.csv.ConvertOptions(column_types=as_text, null_values=[""], strings_can_be_null=True),
        )
    except pa.ArrowInvalid:  # a record must fit in two blocks
        if block_bytes == _LARGEST_BLOCK_BYTES:
            raise
        return _csv(header, source, _LARGEST_BLOCK_BYTES)


def _from_tables(tables: Sequence[pa.Table], types: Mapping[str, ColumnType]) -> pd.DataFrame:
    if (whole := _concatenated(tables)) is not None:
        columns = dict(zip(whole.column_names, whole.columns, strict=True))
    else:
        names = dict.fromkeys(name for table in tables for name in table.column_names)
        columns = {name: _merged(tables, name) for name in names}
    typed = {name: _typed(cells, types.get(name)) for name, cells in columns.items()}
    return fields.from_columns(typed, sum(map(len, tables)))


def _concatenated(tables: Sequence[pa.Table]) -> pa.Table | None:
    """None where the files give a field types that Arrow cannot unite, as those of a view may."""
    try:
        whole = pa.concat_tables(tables, promote_options="default")
        whole.validate()  # Arrow damages a list of nulls when it widens the struct around it
    except (pa.ArrowTypeError, pa.ArrowInvalid):
        return None
    return whole


def _merged(tables: Sequence[pa.Table], name: str) -> fields.Cells:
    parts = [table[name] if table.schema.get_field_index(name) >= 0 else pa.nulls(len(table)) for table in tables]
    if (whole := _concatenated([pa.table([part], [name]) for part in parts])) is not None:
        return whole[name]
    values = [value for part in parts for value in part.to_pylist()]
    field = fields.Field()
    field.add(Column(values, range(len(values))), 0)
    return field.cells(len(values))


def _typed(cells: fields.Cells, declared: ColumnType | None) -> fields.Cells:
    if isinstance(cells, list):
        return cells
    if pa.types.is_nested(cells.type):  # `to_pandas` would make floats of the integers in them
        return cells.to_pylist()
    if declared == "decimal":
        return [text and Decimal(text) for chunk in cells.chunks for text in chunk.to_pylist()]
    if declared == "datetime":
        return _in_utc(cells)
    return cells.cast(_FROM_TEXT[declared]) if declared in _FROM_TEXT else cells


def _in_utc(times: pa.ChunkedArray) -> pa.ChunkedArray:
    try:
        return times.cast(pa.timestamp("us"))
    except pa.ArrowInvalid:  # some have an offset, and Arrow reads only one kind at a time
        zoned = pc.match_substring_regex(times, r"[-+]\d\d:\d\d$")
        plain = pc.if_else(zoned, None, times).cast(pa.timestamp("us"))
        return pc.coalesce(plain, pc.if_else(zoned, times, None).cast(pa.timestamp("us", "UTC")).cast(plain.type))


def _counted(
    batches: Callable[[Path], Iterable[list[Row]]], paths: Iterable[Path], lengths: list[int]
) -> Iterator[list[Row]]:
    for path in paths:
        lengths.append(0)
        for rows in batches(path):
            lengths[-1] += len(rows)
            yield rows


def _json_lines(path: Path) -> Iterator[list[Row]]:
    return (as_rows(_decode_lines(chunk)) for chunk in lake_files.records(path, None, _SMALL_BYTES))


def _workbook(path: Path) -> Iterator[list[Row]]:
    with open(path, "rb") as file:
        sheet = CalamineWorkbook.from_filelike(file).get_sheet_by_index(0, load_merged_cells=False)
        names, *rows = sheet.to_python(skip_empty_area=False)
        yield [dict(zip(map(str, names), map(_cell, row), strict=True)) for row in rows]
        # calamine ends at the last cell with a value, so the records of nulls after it are found in the XML.
        height = zipfile.ZipFile(file).read("xl/worksheets/sheet1.xml").count(b"<row ") - 1
        yield [{}] * (height - len(rows))


def _cell(value: Any) -> Any:
    if type(value) is float and value.is_integer() and abs(value) < 1e15:  # larger whole numbers were written as text
        return int(value)
    return None if value == "" else value
