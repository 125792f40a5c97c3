"""The children of a value as a shift sees them: a list's keys are its indexes, and a scalar is a key holding null."""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from itertools import count

from lake_pipeline.jolt.errors import Misjudged, TransformError
from lake_pipeline.jolt.values import Json, as_index, as_text

_NUMERALS = tuple(map(str, range(256)))
_KEYS_REMEMBERED = 1024  # the records of a file share few keys
_MAX_GROWTH = 1000


def keyed(value: Json) -> dict[str, Json]:
    """A value that is no object, as one. A list's items are fetched by index instead."""
    return {} if value is None or type(value) is list else {as_text(value): None}


def struct_maker(struct: type, attributes: dict[str, str]) -> Callable[[Json], object]:
    """The same as `keyed`, for where objects are decoded as structs."""
    by_text, empty = {text: struct(**{attribute: None}) for text, attribute in attributes.items()}, struct()
    true, false = by_text.get("true", empty), by_text.get("false", empty)

    def as_struct(value: Json) -> object:
        if type(value) is str:
            return by_text.get(value, empty)
        if type(value) is bool:
            return true if value else false
        return empty if value is None or type(value) is list else by_text.get(as_text(value), empty)

    return as_struct


def unnamed(value: Json) -> Iterable[Json]:
    children: Iterable[Json] = value.values() if type(value) is dict else () if value is None else (None,)
    return children


def named(value: Json) -> Iterable[tuple[str, Json]]:
    if type(value) is list:
        numerals = _NUMERALS if len(value) <= len(_NUMERALS) else map(str, count())
        return zip(numerals, value)  # noqa: B905 (a keyword doubles the cost of the call)
    return (value if type(value) is dict else keyed(value)).items()


def indexed(value: Json) -> Iterable[tuple[int | None, Json]]:
    return [(index, child) for index, _, child in numbered(value)]


def numbered(value: Json) -> Iterable[tuple[int | None, str, Json]]:
    if type(value) is list:
        return zip(count(), _NUMERALS if len(value) <= len(_NUMERALS) else map(str, count()), value)
    children = [(as_index(key), key, child) for key, child in named(value)]
    indexes = [index for index, _, _ in children if index is not None]
    if len(set(indexes)) < len(indexes):
        raise Misjudged  # keys such as "1" and "01" write to one place
    return children


def watched(value: Json) -> Iterator[tuple[str, Json]]:
    """Like `named`, for a container that the shift may write into while it walks it."""
    if type(value) is dict:
        for key in list(value):
            yield key, value[key]
    elif type(value) is list:
        limit = 10 * len(value) + _MAX_GROWTH
        for index, child in enumerate(value):
            if len(value) > limit:
                raise TransformError("the shift keeps adding to the list that it is reading")
            yield str(index), child
    else:
        yield from named(value)


def star_matcher(*around: str) -> Callable[[str], tuple[str, ...] | None]:
    """From a key to what each star takes: as little as it can. More could never help, so none backtracks."""
    first, *middle, last = map(re.escape, around)
    pattern = re.compile(first + "".join(f"(?>(.+?){text})" for text in middle) + f"(.+){last}", re.DOTALL)

    @lru_cache(_KEYS_REMEMBERED)
    def match(key: str) -> tuple[str, ...] | None:
        found = pattern.fullmatch(key)
        return found.groups() if found else None

    return match
