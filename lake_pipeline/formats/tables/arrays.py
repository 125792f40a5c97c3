"""Arrow text columns, in which the empty text stands for null.

Arrow imports pandas as soon as it is handed a Python value, so arrays and scalars are made from buffers here.
"""

from array import array
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from itertools import accumulate
from typing import TypeAlias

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
    offsets = array("i", accumulate(sizes, initial=0))
    return pa.Array.from_buffers(TEXT, len(values), [None, pa.py_buffer(offsets), pa.py_buffer(data)])


def strings(column: Column) -> Sequence[str]:
    values: Sequence[str] = column.to_pylist() if isinstance(column, pa.Array) else column
    return values


def flags(values: Iterable[bool]) -> pa.Array:
    data = bytes(values)
    return pa.Array.from_buffers(pa.uint8(), len(data), [None, pa.py_buffer(data)]).cast(pa.bool_())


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


def shapes(column: pa.Array) -> tuple[list[str], pa.Array]:
    """The distinct values once every digit is a 9, and which of them each value has."""
    encoded = translated(column, _TO_SHAPE).dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices


def joined(*parts: pa.Array | str, separator: str = "") -> pa.Array:
    columns = [scalar(part) if isinstance(part, str) else part for part in (*parts, separator)]
    return pc.call_function("binary_join_element_wise", columns)


def is_empty(column: pa.Array) -> pa.Array:
    return pc.equal(column, scalar(""))


def with_nulls(column: pa.Array) -> pa.Array:
    empty = is_empty(column)
    return pc.if_else(empty, NULL, column) if empty.true_count else column


def first(mask: pa.Array) -> int:
    return int(pc.indices_nonzero(mask)[0].as_py())


def mapped(column: pa.Array, function: Callable[[str], str]) -> pa.Array:
    """Calls `function` once for each distinct value."""
    encoded = column.dictionary_encode()
    return texts(list(map(function, encoded.dictionary.to_pylist()))).take(encoded.indices)
