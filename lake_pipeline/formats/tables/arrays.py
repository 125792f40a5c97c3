"""Arrow text columns, in which the empty text stands for null.

Arrow imports pandas as soon as it is handed a Python value, so arrays and scalars are made from buffers here.
"""

import struct
from collections.abc import Callable, Sequence
from functools import lru_cache, reduce
from itertools import accumulate
from operator import or_
from typing import Any, TypeAlias

import numpy
import pyarrow as pa
import pyarrow.compute as pc

# Cells that were read row by row become an array only where one is needed: for a small file that is the dear part.
Column: TypeAlias = pa.Array | Sequence[str]

TEXT = pa.string()
NULL = pa.nulls(1, TEXT)[0]
_TO_SHAPE = bytes.maketrans(b"012345678", b"999999999")


def texts(values: Column) -> pa.Array:
    if isinstance(values, pa.Array):
        return values
    joined = "".join(values)
    data = joined.encode()
    sizes = map(len, values if len(data) == len(joined) else map(str.encode, values))
    offsets = struct.pack(f"{len(values) + 1}i", 0, *accumulate(sizes))
    return pa.Array.from_buffers(TEXT, len(values), [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def strings(column: Column) -> Sequence[str]:
    values: Sequence[str] = column.to_pylist() if isinstance(column, pa.Array) else column
    return values


def flags(values: Sequence[bool]) -> pa.Array:
    bits = numpy.packbits(numpy.frombuffer(bytes(values), numpy.uint8), bitorder="little")
    return pa.Array.from_buffers(pa.bool_(), len(values), [None, pa.py_buffer(bits)])


@lru_cache(maxsize=4096)
def scalar(text: str) -> pa.Scalar:
    return texts([text])[0]


def content(column: pa.Array) -> pa.Buffer:
    """The column's values, one after the other."""
    _, offsets, data = column.buffers()
    bounds = memoryview(offsets).cast("B")[: 4 * (column.offset + len(column) + 1)].cast("i")
    return data[bounds[column.offset] : bounds[-1]]


def translated(column: pa.Array, table: bytes) -> pa.Array:
    _, offsets, data = column.buffers()
    buffers = [None, offsets, pa.py_buffer(data.to_pybytes().translate(table))]
    return pa.Array.from_buffers(TEXT, len(column), buffers, offset=column.offset)


def joined(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    columns = [scalar(part) if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.call_function("binary_join_element_wise", columns)


def quoted_where_found(column: pa.Array, wanted: bytes) -> pa.Array:
    """The values that hold one of these bytes get quotes around them. Arrow's functions take twice as long."""
    codes = numpy.frombuffer(content(column), numpy.uint8)
    bounds = numpy.frombuffer(column.buffers()[1], numpy.int32, len(column) + 1, 4 * column.offset)
    bounds = bounds - bounds[0]
    found = numpy.flatnonzero(reduce(or_, (codes == byte for byte in wanted)))
    growth = numpy.zeros_like(bounds)
    growth[bounds.searchsorted(found, "right")] = 2
    bounds += growth.cumsum(dtype=numpy.int32)
    ends = numpy.flatnonzero(growth)
    is_text = numpy.ones(bounds[-1], bool)
    is_text[bounds[ends - 1]] = is_text[bounds[ends] - 1] = False
    data = numpy.full(bounds[-1], ord('"'), numpy.uint8)
    data[is_text] = codes
    return pa.Array.from_buffers(TEXT, len(column), [None, pa.py_buffer(bounds), pa.py_buffer(data)])


def is_empty(column: pa.Array) -> pa.Array:
    return pc.equal(column, scalar(""))


def with_nulls(column: pa.Array) -> pa.Array:
    empty = is_empty(column)
    return pc.if_else(empty, NULL, column) if empty.true_count else column


def first(mask: pa.Array) -> int:
    return int(mask.to_pylist().index(True))


class Distinct:
    """A column's distinct values in the order in which they come, so that Python looks at each only once."""

    def __init__(self, column: pa.Array) -> None:
        self._all = column.to_pylist() if len(column) < 200 else None  # too few to be worth Arrow's hashing
        if self._all is None:
            encoded = column.dictionary_encode()
            self._indices = encoded.indices
        self.values: list[str] = encoded.dictionary.to_pylist() if self._all is None else list(dict.fromkeys(self._all))

    def first(self, value: str) -> int:
        """Where the column first has this value."""
        if self._all is None:
            return int(self._indices.to_pylist().index(self.values.index(value)))
        return int(self._all.index(value))

    def mapped(self, function: Callable[[str], str]) -> pa.Array:
        return self.spread(list(map(function, self.values)), texts)

    def spread(self, results: Sequence[Any], build: Callable[[Any], pa.Array]) -> pa.Array:
        """A column that has, for each value, its result."""
        if self._all is None:
            return build(results).take(self._indices)
        return build(list(map(dict(zip(self.values, results, strict=True)).__getitem__, self._all)))


def shapes(column: pa.Array) -> Distinct:
    """The distinct values once every digit is a 9."""
    return Distinct(translated(column, _TO_SHAPE))


def mapped(column: pa.Array, function: Callable[[str], str]) -> pa.Array:
    return Distinct(column).mapped(function)
