"""Our own files as frames. Nothing is guessed: text stays text, and only declared columns have other types."""

import csv
from collections.abc import Iterable, Mapping, Sequence
from decimal import Decimal
from itertools import chain
from pathlib import Path
from typing import Any

import msgspec
import pandas as pd
import pyarrow as pa
import pyarrow.csv
import pyarrow.parquet

from lake_pipeline.formats.options import ColumnType

_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_FROM_TEXT = {"int": pa.int64(), "float": pa.float64(), "bool": pa.bool_(), "date": pa.date32()}
_JSON_TYPES = {str: "str", int: "Int64", float: "float64", bool: "boolean"}


def _csv(path: Path) -> pa.Table:
    with open(path, encoding="utf-8", newline="") as file:
        names = next(csv.reader(file))
    size = path.stat().st_size
    return pyarrow.csv.read_csv(
        path,
        pyarrow.csv.ReadOptions(use_threads=size > 1 << 20, block_size=min(size + 1, 64 << 20)),
        pyarrow.csv.ParseOptions(newlines_in_values=True),
        pyarrow.csv.ConvertOptions(
            column_types=dict.fromkeys(names, pa.string()), null_values=[""], strings_can_be_null=True
        ),
    )


def _from_tables(tables: Sequence[pa.Table], types: Mapping[str, ColumnType]) -> pd.DataFrame:
    try:
        table = pa.concat_tables(tables, promote_options="default")
    except pa.ArrowTypeError:  # a view's files may give a field different types
        return pd.concat([_from_tables([table], types) for table in tables])
    schema = [(field.name, _FROM_TEXT.get(types.get(field.name, ""), field.type)) for field in table.schema]
    frame: pd.DataFrame = table.cast(pa.schema(schema)).to_pandas(types_mapper=_NULLABLE.get)
    for name in types.keys() & set(frame.columns):
        if types[name] == "decimal":
            frame[name] = pd.Series([text and Decimal(text) for text in table[name].to_pylist()], dtype=object)
        elif types[name] == "datetime":
            frame[name] = pd.to_datetime(frame[name], format="ISO8601", utc=True).dt.tz_localize(None)
    return frame


def _json_lines(path: Path) -> list[Any]:
    return msgspec.json.Decoder().decode_lines(path.read_bytes())


def _workbook(path: Path) -> list[Any]:
    sheet = pd.read_excel(path, engine="calamine", dtype=object, na_filter=False)
    return [{name: value for name, value in row.items() if value != ""} for row in sheet.to_dict("records")]


def _from_records(parts: Iterable[list[Any]], _: object) -> pd.DataFrame:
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


# How to read one file, and how to join what several gave.
FORMATS: dict[str, tuple[Any, Any]] = {
    "csv": (_csv, _from_tables),
    "parquet": (lambda path: pyarrow.parquet.ParquetFile(path).read(), _from_tables),
    "jsonl": (_json_lines, _from_records),
    "xlsx": (_workbook, _from_records),
}
