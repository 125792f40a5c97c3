"""JSON records turned into columns, and the type that holds a column's values exactly."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import chain
from operator import itemgetter
from types import NoneType
from typing import Any, NamedTuple

Row = dict[str, Any]

_SPARSE = 4  # with more cells than this for each value, it is quicker to visit the values


class Column(NamedTuple):
    values: list[Any]
    places: Sequence[int]  # the row of each value; the other rows are null

    def padded(self, height: int, null: object = None) -> list[Any]:
        if len(self.values) == height:
            return self.values
        cells = [null] * height
        for place, value in zip(self.places, self.values, strict=True):
            cells[place] = value
        return cells


def as_rows(records: list[Any]) -> list[Row]:
    return [record if type(record) is dict else {"value": record} for record in records]


def names_in(rows: Sequence[Row]) -> Iterable[str]:
    """The fields, in the order in which they first appear."""
    if rows and len(set().union(*rows)) == len(rows[0]):  # a third of the time that keeping the order takes
        return rows[0]
    return dict.fromkeys(chain.from_iterable(rows))


def columns_of(rows: Sequence[Row], names: Iterable[str]) -> dict[str, Column]:
    """`names` are all the fields that the rows have."""
    names = list(names)
    cells, filled = len(rows) * len(names), sum(map(len, rows))
    if filled == cells and len(names) > 1:  # a row at a time, which is kinder to the cache
        values = list(chain.from_iterable(map(itemgetter(*names), rows)))
        return {name: Column(values[at :: len(names)], range(len(rows))) for at, name in enumerate(names)}
    if cells <= _SPARSE * filled:
        return {name: Column([row.get(name) for row in rows], range(len(rows))) for name in names}
    places = defaultdict(list)  # a spec that turns values into keys leaves most cells empty
    for place, row in enumerate(rows):
        for name in row:
            places[name].append(place)
    return {name: Column([rows[place][name] for place in places[name]], places[name]) for name in names}


class Kinds:
    """The types of the values that have been seen."""

    def __init__(self) -> None:
        self.types: set[type] = set()
        self._largest_integer = 0

    def see(self, values: list[Any]) -> None:
        types = set(map(type, values))
        if int in types:
            integers = values if len(types) == 1 else [value for value in values if type(value) is int]
            self._largest_integer = max(self._largest_integer, max(integers), -min(integers))
        self.types |= types - {NoneType}

    def merge(self, other: "Kinds") -> None:
        self.types |= other.types
        self._largest_integer = max(self._largest_integer, other._largest_integer)

    def common(self) -> type:
        """The one type that changes none of them, with integers in 64 bits; `object` if there is none."""
        if self.types == {int, float} and self._largest_integer <= 2**53:
            return float
        if len(self.types) > 1 or self._largest_integer >= 2**63:
            return object
        return next(iter(self.types), NoneType)
