"""Each column gets the type that holds all its values exactly; where there is none, it is JSON text."""

from collections.abc import Iterator
from functools import cache, partial
from itertools import chain
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet

from lake_pipeline.formats.export.records import Records, as_text
from lake_pipeline.formats.hive import beside_partition
from lake_pipeline.formats.tables.writers import row_groups

_MAX_FIELDS = 200  # an object with more is a map of data, not a structure
_MAX_DEPTH = 16
_ROW_GROUP_BYTES = 32 << 20


class _Shape:
    """What has been seen in one place of the records."""

    def __init__(self, depth: int = 0) -> None:
        self.depth = depth
        self.kinds: set[type] = set()
        self.largest_integer = 0
        self.children: dict[str | None, _Shape] = {}  # None stands for a list's items

    def see(self, values: list[Any]) -> None:
        kinds = set(map(type, values)) - {type(None)}
        self.kinds |= kinds
        if int in kinds:
            self.largest_integer = max(self.largest_integer, *(abs(v) for v in values if type(v) is int))
        if self.depth == _MAX_DEPTH or len(self.children) > _MAX_FIELDS:
            return
        present = list(filter(None, values))
        if self.kinds == {list}:
            self._child(None).see(list(chain.from_iterable(present)))
        elif self.kinds == {dict}:
            for name in list(dict.fromkeys(chain.from_iterable(present)))[: _MAX_FIELDS + 1]:
                self._child(name).see([value.get(name) for value in present])

    def _child(self, name: str | None) -> "_Shape":
        return self.children.setdefault(name, _Shape(self.depth + 1))

    def type(self) -> pa.DataType:
        if not self.kinds:  # so that the type which the field has in other files prevails
            return pa.null()
        if self.kinds == {bool}:
            return pa.bool_()
        if self.kinds == {int} and self.largest_integer < 2**63:
            return pa.int64()
        if self.kinds in ({float}, {int, float}) and self.largest_integer <= 2**53:
            return pa.float64()
        if self.kinds == {list} and self.children:
            return pa.list_(self.children[None].type())
        if self.kinds == {dict} and 0 < len(self.children) <= _MAX_FIELDS:
            return pa.struct([(name, child.type()) for name, child in self.children.items()])
        return pa.string()


def write(records: Records, target: Path) -> None:
    shapes = [_Shape() for _ in records.columns]
    for batch in records.batches():
        for shape, values in zip(shapes, batch.columns, strict=True):
            if values:
                shape.see(values)
    schema = pa.schema(
        [(name, shape.type()) for name, shape in zip(beside_partition(records.columns), shapes, strict=True)]
    )
    with pyarrow.parquet.ParquetWriter(target, schema) as writer:
        for group in row_groups(_record_batches(records, schema), _ROW_GROUP_BYTES):
            writer.write_table(group)


def _record_batches(records: Records, schema: pa.Schema) -> Iterator[pa.RecordBatch]:
    kinds = schema.types
    for height, columns in records.batches():
        nulls = cache(partial(pa.nulls, height))
        arrays = [_array(values, kind) if values else nulls(kind) for values, kind in zip(columns, kinds, strict=True)]
        yield pa.record_batch(arrays, schema=schema)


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
