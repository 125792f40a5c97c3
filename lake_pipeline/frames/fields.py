"""Records as a frame, each field with the narrowest type that changes none of its values."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain
from typing import Any, TypeAlias

import numpy
import pandas as pd
import pyarrow as pa

from lake_pipeline.formats.export.columns import Column, Kinds, Row, columns_of, names_in

Cells: TypeAlias = pa.ChunkedArray | list[Any]  # a list's values stay Python objects

_VALUES_AT_ONCE = 50_000  # few enough to stay in the processor's cache
_NULLABLE = {pa.int64(): pd.Int64Dtype(), pa.bool_(): pd.BooleanDtype()}
_SCALARS = {str: pa.large_string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}


class Field:
    """A column, gathered a batch at a time. While it has one type it is kept in Arrow, in a fraction of the memory."""

    def __init__(self) -> None:
        self._kinds = Kinds()
        self._parts: list[pa.Array | list[Any]] = []
        self._places: list[tuple[int, Iterable[int]]] = []

    def add(self, column: Column, start: int) -> None:
        self._kinds.see(column.values)
        kind = _SCALARS.get(self._kinds.common()) if len(self._kinds.types) == 1 else None
        self._parts.append(pa.array(column.values, kind) if kind else column.values)
        self._places.append((start, column.places))

    def cells(self, height: int) -> Cells:
        is_full = sum(map(len, self._parts)) == height
        if kind := _SCALARS.get(self._kinds.common()):
            array = pa.chunked_array([pa.array(part, kind) for part in self._parts])
            if is_full:
                return array
            indices = numpy.full(height, -1)
            indices[self._rows()] = numpy.arange(len(array))
            return array.take(pa.array(indices, mask=indices < 0))
        values = list(chain.from_iterable(part if isinstance(part, list) else part.to_pylist() for part in self._parts))
        return values if is_full else Column(values, self._rows()).padded(height)

    def _rows(self) -> list[int]:
        return [start + place for start, places in self._places for place in places]


def from_rows(parts: Iterable[list[Row]]) -> pd.DataFrame:
    fields: dict[str, Field] = defaultdict(Field)
    height = 0
    for batch in _batches(parts):
        for name, column in columns_of(batch, names_in(batch)).items():
            fields[name].add(column, height)
        height += len(batch)
    return from_columns({name: field.cells(height) for name, field in fields.items()}, height)


def _batches(parts: Iterable[list[Row]]) -> Iterator[list[Row]]:
    batch: list[Row] = []
    values = 0
    for rows in parts:
        batch += rows
        if (values := values + sum(map(len, rows))) > _VALUES_AT_ONCE:
            yield batch
            batch, values = [], 0
    yield batch


def from_columns(columns: Mapping[str, Cells], height: int) -> pd.DataFrame:
    objects = {name: numpy.fromiter(cells, object, height) for name, cells in columns.items() if type(cells) is list}
    table = pa.table({name: cells for name, cells in columns.items() if name not in objects})
    frame: pd.DataFrame = table.to_pandas(types_mapper=_NULLABLE.get)
    if columns and not objects:
        return frame
    return pd.concat([frame, pd.DataFrame(objects, index=range(height), dtype=object)], axis=1)[list(columns)]
