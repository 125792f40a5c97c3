"""Functions on lists and objects, and the tests for presence."""

import math
from collections.abc import Hashable
from decimal import Decimal

from lake_pipeline.jolt.functions.registry import listed, plain, spread
from lake_pipeline.jolt.values import MISSING, Json

_CONTAINERS = frozenset([dict, list])


@plain("noop")
def noop(*_: Json) -> Json:
    return MISSING


@plain("isPresent", passes_on=True)
def is_present(value: Json, *_: Json) -> Json:
    return value


@plain("notNull", passes_on=True)
def not_null(value: Json, *_: Json) -> Json:
    return MISSING if value is None else value


@plain("isNull")
def is_null(value: Json, *_: Json) -> Json:
    return None if value is None else MISSING


@plain("size")
def size(value: Json, *rest: Json) -> Json:
    if rest:
        return 1 + len(rest)
    return len(value) if type(value) in (list, str, dict) else MISSING


@plain("firstElement", passes_on=True)
def first_element(first: Json, *rest: Json) -> Json:
    return first if rest else first[0] if type(first) is list and first else MISSING


@plain("lastElement", passes_on=True)
def last_element(first: Json, *rest: Json) -> Json:
    return rest[-1] if rest else first[-1] if type(first) is list and first else MISSING


@spread("elementAt", passes_on=True)
def element_at(index: Json, first: Json, *rest: Json) -> Json:
    items = [first, *rest] if rest else first
    return items[index] if type(index) is int and type(items) is list and 0 <= index < len(items) else MISSING


@plain("toList", passes_on=True)
def to_list(first: Json, *rest: Json) -> Json:
    value = _together(first, rest)
    return value if value is MISSING or type(value) is list else [value]


@listed("sort", lone=lambda value: value, passes_on=True)
def sort(items: list[Json]) -> Json:
    kind = type(items[0])
    for item in items:
        if type(item) is not kind:
            break
    else:
        if kind is str or kind is int or kind is bool or len(items) == 1:
            items = items.copy()
            items.sort()  # half the cost of `sorted` for a short list
            return items
    return sorted(items, key=_number_order) if set(map(type, items)) <= {int, float, Decimal} else MISSING


def _number_order(number: Json) -> tuple[Json, float]:
    return number, 0 if number else math.copysign(1, number)


@plain("sortBy", passes_on=True)
def sort_by(items: Json, path: Json = None, *rest: Json) -> Json:
    if type(items) is not list or type(path) is not str or rest:
        return MISSING
    names = path.replace("[", ".").replace("]", "").strip(".").split(".")

    def order(item: Json) -> tuple[int, Json]:
        for name in names:
            if type(item) is list and name.isdecimal() and int(name) < len(item):
                item = item[int(name)]
            else:
                item = item.get(name) if type(item) is dict else None
        rank = _RANKS.get(type(item))
        return (3, 0) if rank is None else (rank, item)

    return sorted(items, key=order)


_RANKS = {int: 0, float: 0, Decimal: 0, str: 1, bool: 2}


@plain("squashNulls", passes_on=True, mutates=True)
def squash_nulls(first: Json, *rest: Json) -> Json:
    return squash(_squashable(first, rest), False)


@plain("recursivelySquashNulls", passes_on=True, mutates=True)
def recursively_squash_nulls(first: Json, *rest: Json) -> Json:
    return squash(_squashable(first, rest), True)


def _squashable(first: Json, rest: tuple[Json, ...]) -> Json:
    """Java cannot take a null out of the arguments themselves."""
    return MISSING if None in rest or first is None else _together(first, rest)


def squash(value: Json, deeply: bool) -> Json:
    if type(value) is dict:
        nulls = []
        for key in value:
            if (child := value[key]) is None:
                nulls.append(key)
            elif deeply and type(child) in _CONTAINERS:
                squash(child, True)
        for key in nulls:
            del value[key]
    elif type(value) is list:
        has_null = False
        for child in value:
            if child is None:
                has_null = True
            elif deeply and type(child) in _CONTAINERS:
                squash(child, True)
        if has_null:
            value[:] = [child for child in value if child is not None]
    return value


@plain("squashDuplicates", passes_on=True)
def squash_duplicates(first: Json, *rest: Json) -> Json:
    value = _together(first, rest)
    if type(value) is not list:
        return value
    distinct: dict[Hashable, Json] = {}
    for item in value:
        distinct.setdefault(item if type(item) is str else _identity(item), item)
    return list(distinct.values())


def _identity(value: Json) -> Hashable:
    """Equal for values of one type and content: to Python, 1, 1.0 and true are all equal."""
    if type(value) is dict:
        return frozenset(zip(value, map(_identity, value.values()), strict=True))
    return tuple(map(_identity, value)) if type(value) is list else repr(value).encode()


def _together(first: Json, rest: tuple[Json, ...]) -> Json:
    """Several arguments as a list, and one as it is."""
    return [first, *rest] if rest else MISSING if first is None or first == [] else first
