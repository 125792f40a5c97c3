"""Each column gets the type that holds all its values exactly; where there is none, it is JSON text."""

from collections.abc import Iterable, Iterator
from functools import cache, partial
from pathlib import Path
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from lake_pipeline.formats.export.columns import Column
from lake_pipeline.formats.export.records import Batch, as_text
from lake_pipeline.formats.export.shapes import Type
from lake_pipeline.formats.export.survey import Layout
from lake_pipeline.formats.hive import beside_partition
from lake_pipeline.formats.row_groups import row_groups

_ROW_GROUP_BYTES = 32 << 20
_FEW = 64  # rows for each value
# A field without values is null, so that the type which it has in other files prevails.
_SCALARS = {NoneType: pa.null(), bool: pa.bool_(), int: pa.int64(), float: pa.float64(), str: pa.string()}


def write(target: Path, layout: Layout, batches: Iterator[Batch]) -> None:
    schema = _schema(layout)
    _store(target, schema, (_table(batch, layout, schema) for batch in batches))


def write_part(target: Path, layout: Layout, batches: Iterator[Batch]) -> None:
    """As an Arrow stream, since Parquet files cannot be joined without being encoded again."""
    schema = _schema(layout)
    with pa.OSFile(str(target), "wb") as file, pa.ipc.new_stream(file, schema) as stream:
        for batch in batches:
            stream.write_table(_table(batch, layout, schema).combine_chunks())


def assemble(target: Path, layout: Layout, parts: Iterable[Path]) -> None:
    _store(target, _schema(layout), (table for part in parts for table in _read_part(part)))


def _read_part(path: Path) -> Iterator[pa.Table]:
    with pa.OSFile(str(path)) as file:
        yield from (pa.Table.from_batches([batch]) for batch in pa.ipc.open_stream(file))


def _store(target: Path, schema: pa.Schema, tables: Iterator[pa.Table]) -> None:
    with pyarrow.parquet.ParquetWriter(target, schema) as writer:
        for group in row_groups(tables, _ROW_GROUP_BYTES):
            writer.write_table(group)
            del group  # or it is held while the next is gathered


def _schema(layout: Layout) -> pa.Schema:
    return pa.schema(zip(beside_partition(layout), map(_arrow_type, layout.values()), strict=True))


def _arrow_type(kind: Type) -> pa.DataType:
    if isinstance(kind, list):
        return pa.list_(_arrow_type(kind[0]))
    if isinstance(kind, dict):
        return pa.struct([(name, _arrow_type(child)) for name, child in kind.items()])
    return _SCALARS[kind]


def _table(batch: Batch, names: Iterable[str], schema: pa.Schema) -> pa.Table:
    return pa.table(list(_arrays(batch, names, schema.types)), schema=schema)


def _arrays(batch: Batch, names: Iterable[str], types: list[pa.DataType]) -> Iterator[pa.Array | pa.ChunkedArray]:
    height = len(batch.rows)
    nulls = cache(partial(pa.nulls, height))
    for name, kind in zip(names, types, strict=True):
        column = batch.columns.get(name, Column([], []))
        if len(column.values) * _FEW > height:
            yield _array(column.padded(height), kind)
        else:
            yield pa.chunked_array(_between(nulls(kind), _array(column.values, kind), column))


def _between(nulls: pa.Array, values: pa.Array, column: Column) -> Iterator[pa.Array]:
    """A few values, with slices of one shared array for the nulls between them, which thus take no memory."""
    start = 0
    for index, place in enumerate(column.places):
        yield nulls.slice(start, place - start)
        yield values.slice(index, 1)
        start = place + 1
    yield nulls.slice(start)


def _array(values: list[Any], kind: pa.DataType) -> pa.Array:
    try:
        return pa.array(values, kind)
    except pa.ArrowTypeError:  # something in it has to become text first
        return pa.array([_fit(value, kind) for value in values], kind)


def _fit(value: Any, kind: pa.DataType) -> Any:
    if value is None or pa.types.is_string(kind):
        return as_text(value)
    if pa.types.is_list(kind):
        return [_fit(item, kind.value_type) for item in value]
    if pa.types.is_struct(kind):
        return {field.name: _fit(value.get(field.name), field.type) for field in kind}
    return value
