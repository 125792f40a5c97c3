"""Our own files as frames. Nothing is guessed: text stays text, and only declared columns have other types."""

import csv
from collections.abc import Iterable, Iterator, Mapping, Sequence
from decimal import Decimal
from itertools import chain, groupby
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from lake_pipeline import jolt
from lake_pipeline.formats.options import ColumnType

_SMALL_BYTES = 1 << 17
_BLOCK_BYTES = 32 << 20  # a record must fit in two
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_FROM_TEXT = {"int": pa.int64(), "float": pa.float64(), "bool": pa.bool_(), "date": pa.date32()}
_JSON_TYPES = {str: "str", int: "Int64", float: "float64", bool: "boolean"}


def read(suffix: str, paths: Sequence[Path], types: Mapping[str, ColumnType]) -> tuple[pd.DataFrame, list[int]]:
    """Files of one format as a frame, and how many rows each gave."""
    if suffix == "csv":
        lengths: list[int] = []
        return _from_tables(list(_csv_tables(paths, lengths)), types), lengths
    if suffix == "parquet":
        tables = [pyarrow.parquet.ParquetFile(path).read() for path in paths]
        return _from_tables(tables, {}), list(map(len, tables))
    records = list(map(_workbook if suffix == "xlsx" else _json_lines, paths))
    return _from_records(records), list(map(len, records))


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


def _csv(header: bytes, source: Path | pa.Buffer) -> pa.Table:
    as_text = dict.fromkeys(next(csv.reader([header.decode()])), pa.string())
    return pyarrow.csv.read_csv(
        source,
        pyarrow.csv.ReadOptions(block_size=_BLOCK_BYTES),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(column_types=as_text, null_values=[""], strings_can_be_null=True),
    )


def _from_tables(tables: Sequence[pa.Table], types: Mapping[str, ColumnType]) -> pd.DataFrame:
    try:
        table = pa.concat_tables(tables, promote_options="default")
    except pa.ArrowTypeError:  # a view's files may give a field different types
        return pd.concat([_from_tables([table], types) for table in tables])
    schema = [(field.name, _FROM_TEXT.get(types.get(field.name, ""), field.type)) for field in table.schema]
    nested = [field.name for field in table.schema if pa.types.is_nested(field.type)]
    frame: pd.DataFrame = table.cast(pa.schema(schema)).drop_columns(nested).to_pandas(types_mapper=_NULLABLE.get)
    for name in nested:  # `to_pandas` would make floats of the integers in them
        frame.insert(table.column_names.index(name), name, pd.Series(table[name].to_pylist(), dtype=object))
    for name in types.keys() & set(frame.columns):
        if types[name] == "decimal":
            frame[name] = pd.Series([text and Decimal(text) for text in table[name].to_pylist()], dtype=object)
        elif types[name] == "datetime":
            frame[name] = pd.to_datetime(frame[name], format="ISO8601", utc=True).dt.tz_localize(None)
    return frame


def _json_lines(path: Path) -> list[Any]:
    return msgspec.json.Decoder(float_hook=jolt.read_fraction).decode_lines(path.read_bytes())


def _workbook(path: Path) -> list[Any]:
    sheet = pd.read_excel(path, engine="calamine", dtype=object, na_filter=False)
    return [{name: value for name, value in row.items() if value != ""} for row in sheet.to_dict("records")]


def _from_records(parts: Iterable[list[Any]]) -> pd.DataFrame:
    rows = [record if type(record) is dict else {"value": record} for record in chain.from_iterable(parts)]
    names = dict.fromkeys(chain.from_iterable(rows))
    return pd.DataFrame({name: _column([row.get(name) for row in rows]) for name in names}, index=range(len(rows)))


def _column(values: list[Any]) -> "pd.Series[Any]":
    """The narrowest type that changes none of the values."""
    kinds = set(map(type, values)) - {type(None)}
    largest = max((abs(value) for value in values if type(value) is int), default=0) if int in kinds else 0
    if kinds == {int, float} and largest <= 2**53:
        kinds = {float}
    fits = len(kinds) == 1 and largest < 2**63
    return pd.Series(values, dtype=_JSON_TYPES.get(kinds.pop(), object) if fits else object)
