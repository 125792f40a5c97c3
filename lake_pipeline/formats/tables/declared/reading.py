"""What the readers of all types share."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from lake_pipeline.formats.tables import arrays


class Reading(NamedTuple):
    texts: pa.Array
    spelled: bool = False  # the other decimal mark or date order might read it differently
    units: frozenset[str] = frozenset()  # what the values are in, of which a column has only one


class Unreadable(Exception):
    def __init__(self, index: int, cause: str = "") -> None:
        self.index, self.cause = index, cause


def each(column: pa.Array, read: Callable[[str], str]) -> pa.Array:
    """Reads each distinct value with a function that raises ValueError for a bad one."""
    try:
        return arrays.mapped(column, read)
    except ValueError:
        for index, value in enumerate(column.to_pylist()):
            try:
                read(value)
            except ValueError as error:
                raise Unreadable(index, str(error)) from None
        raise


def cast(texts: pa.Array, type: pa.DataType) -> pa.Array:
    column = arrays.with_nulls(texts)
    try:
        return column.cast(type)
    except pa.ArrowInvalid:
        start, end = 0, len(column)
    while end - start > 1:  # Arrow does not say which value it was
        middle = (start + end) // 2
        try:
            column[start:middle].cast(type)
            start = middle
        except pa.ArrowInvalid:
            end = middle
    raise Unreadable(start)
