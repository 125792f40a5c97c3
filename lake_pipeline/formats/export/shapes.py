"""The type that holds all the values in one place of the records. It is not Arrow's, which is slow to import."""

from collections import defaultdict
from functools import partial
from itertools import chain, islice
from types import NoneType
from typing import Any, TypeAlias

from lake_pipeline.formats.export.columns import Kinds, names_in

# A scalar's, where `str` also stands for JSON text; a list's, as that of its items; or a structure's.
Type: TypeAlias = type | list["Type"] | dict[str, "Type"]

_MAX_FIELDS = 200  # an object with more is a map of data, not a structure
_MAX_DEPTH = 16
_ITEMS = ""  # the name of a list's only child


class Shape:
    """What has been seen in one place of the records."""

    def __init__(self, depth: int = 0) -> None:
        self._depth = depth
        self._kinds = Kinds()
        self._children: dict[str, Shape] = defaultdict(partial(Shape, depth + 1))
        self._most_values = 0  # in one batch

    def see(self, values: list[Any]) -> None:
        self._kinds.see(values)
        self._most_values = max(self._most_values, len(values))
        if self._depth == _MAX_DEPTH or len(self._children) > _MAX_FIELDS:
            return
        if self._kinds.types == {list}:
            self._children[_ITEMS].see(list(chain.from_iterable(filter(None, values))))
        elif self._kinds.types == {dict}:
            present = list(filter(None, values))
            for name in islice(names_in(present), _MAX_FIELDS + 1):
                self._children[name].see([value.get(name) for value in present])

    def merge(self, later: "Shape") -> None:
        self._kinds.merge(later._kinds)
        self._most_values = max(self._most_values, later._most_values)
        if len(self._children) <= _MAX_FIELDS:
            for name, child in later._children.items():
                self._children[name].merge(child)

    def type(self) -> Type:
        kind = self._kinds.common()
        if not self._is_nested():
            return kind if kind in (NoneType, bool, int, float) else str
        if kind is list:
            return [self._children[_ITEMS].type()]
        return {name: child.type() for name, child in self._children.items()}

    def cells(self, rows: int) -> int:
        """About how many it takes, nulls included, in a batch of so many rows."""
        rows = max(rows, self._most_values)
        return sum(child.cells(rows) for child in self._children.values()) if self._is_nested() else rows

    def _is_nested(self) -> bool:
        return 0 < len(self._children) <= _MAX_FIELDS and len(self._kinds.types) == 1
