"""What the readers of all types share."""

from collections.abc import Callable
from typing import NamedTuple

import pyarrow as pa

from lake_pipeline.formats.tables import arrays


class Reading(NamedTuple):
    texts: pa.Array
    spelled: bool = False  # the other decimal mark or date order might read it differently
    units: frozenset[str] = frozenset()  # what the values are in, of which a column has only one
    fits_int: bool = False  # no value has a fraction or too many digits, so no cast need check that


class Unreadable(Exception):
    def __init__(self, index: int, cause: str = "") -> None:
        self.index, self.cause = index, cause


def each(column: arrays.Distinct, read: Callable[[str], str]) -> pa.Array:
    """Reads each distinct value with a function that raises ValueError for a bad one."""
    try:
        return column.mapped(read)
    except ValueError:
        for value in column.values:
            try:
                read(value)
            except ValueError as error:
                raise Unreadable(column.first(value), str(error)) from None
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
