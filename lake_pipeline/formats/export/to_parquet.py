"""Each column gets the type that holds all its values exactly; where there is none, it is JSON text."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, partial
from itertools import chain, islice
from pathlib import Path
from types import NoneType
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from lake_pipeline.formats.export.columns import Column, Kinds, names_in
from lake_pipeline.formats.export.records import Batch, Records, as_text
from lake_pipeline.formats.hive import beside_partition
from lake_pipeline.formats.row_groups import row_groups

_MAX_FIELDS = 200  # an object with more is a map of data, not a structure
_MAX_DEPTH = 16
_ROW_GROUP_BYTES = 32 << 20
_FEW = 64  # rows for each value
# A field without values is null, so that the type which it has in other files prevails.
_SCALARS = {NoneType: pa.null(), bool: pa.bool_(), int: pa.int64(), float: pa.float64()}


class _Shape:
    """What has been seen in one place of the records."""

    def __init__(self, depth: int = 0) -> None:
        self.depth = depth
        self.kinds = Kinds()
        self.children: dict[str | None, _Shape] = defaultdict(partial(_Shape, depth + 1))  # None: a list's items

    def see(self, values: list[Any]) -> None:
        self.kinds.see(values)
        if self.depth == _MAX_DEPTH or len(self.children) > _MAX_FIELDS:
            return
        if self.kinds.types == {list}:
            self.children[None].see(list(chain.from_iterable(filter(None, values))))
        elif self.kinds.types == {dict}:
            present = list(filter(None, values))
            for name in islice(names_in(present), _MAX_FIELDS + 1):
                self.children[name].see([value.get(name) for value in present])

    def type(self) -> pa.DataType:
        kind = self.kinds.common()
        if kind is list and self.children:
            return pa.list_(self.children[None].type())
        if kind is dict and 0 < len(self.children) <= _MAX_FIELDS:
            return pa.struct([(name, child.type()) for name, child in self.children.items()])
        return _SCALARS.get(kind, pa.string())


def write(records: Records, target: Path) -> None:
    shapes: dict[str, _Shape] = defaultdict(_Shape)

    def schema(batch: Batch) -> pa.Schema:
        for name, column in batch.columns.items():
            shapes[name].see(column.values)
        return pa.schema([(name, shapes[name].type()) for name in records.names()])

    records.write(schema, partial(_write, target))


def _write(target: Path, schema: pa.Schema, batches: Iterator[Batch]) -> None:
    stored = pa.schema(zip(beside_partition(schema.names), schema.types, strict=True))
    with pyarrow.parquet.ParquetWriter(target, stored) as writer:
        tables = (pa.table(list(_arrays(batch, schema)), schema=stored) for batch in batches)
        for group in row_groups(tables, _ROW_GROUP_BYTES):
            writer.write_table(group)
            del group  # or it is held while the next is gathered


def _arrays(batch: Batch, schema: pa.Schema) -> Iterator[pa.Array | pa.ChunkedArray]:
    height = len(batch.rows)
    nulls = cache(partial(pa.nulls, height))
    for name, kind in zip(schema.names, schema.types, strict=True):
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
