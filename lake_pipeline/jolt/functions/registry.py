"""The table of functions, and JOLT's ways to pass arguments to one.

A function returns MISSING for arguments that it cannot use. A lone argument that was not found arrives as MISSING.
"""

import sys
from collections.abc import Callable
from functools import lru_cache
from inspect import CO_VARARGS
from typing import Any, NamedTuple, TypeVar

from lake_pipeline.jolt.values import MISSING, Json

Body = TypeVar("Body", bound=Callable[..., Json])
Converter = Callable[[Json], Json]
Patterns = tuple[tuple[int, Callable[[str], object]], ...]


class Unsupported(Exception):
    """A pattern is valid in Java, and cannot be honoured here."""


class Function(NamedTuple):
    call: Callable[..., Json]
    body: Callable[..., Json] | None = None  # gives what `call` gives when there are `counts` arguments, sooner
    counts: range = range(0)
    of_text: Converter | None = None  # gives what `call` gives for one text
    of_list: Converter | None = None  # gives what `call` gives for one list that is not empty, or for its items
    prepare: Callable[..., Converter] | None = None  # see `prepared`
    patterns: Patterns = ()  # the positions of arguments to check with the spec, and how
    passes_on: bool = False  # its result may be, or hold, a container that it was given
    mutates: bool = False
    custom: bool = False


FUNCTIONS: dict[str, Function] = {}


def plain(*names: str, **traits: Any) -> Callable[[Body], Body]:
    """A function that takes its arguments as they come."""
    return _register(names, lambda body: Function(body, **traits))


def each(*names: str) -> Callable[[Body], Body]:
    """A function of one value. It maps over a list, or several arguments, and keeps what it cannot convert."""

    def build(body: Callable[..., Json]) -> Function:
        def call(first: Json, *rest: Json) -> Json:
            if rest or (type(first) is list and first):
                return over([first, *rest] if rest else first, body)
            return MISSING if first is None or first is MISSING or type(first) is list else body(first)

        return Function(call, of_text=body, passes_on=True)

    return _register(names, build)


def spread(*names: str, lone: Converter | None = None, **traits: Any) -> Callable[[Body], Body]:
    """A function of several values, which may come as one list. `lone` is for a single value that is no list."""
    return _register(names, lambda body: _spreading(body, _counts(body), lone, traits))


def listed(*names: str, lone: Converter | None = None, **traits: Any) -> Callable[[Body], Body]:
    """Like `spread`, for a function of any number of values. It gets them as one list, which is never empty."""

    def build(body: Callable[..., Json]) -> Function:
        function = _spreading(lambda *values: body(list(values)), range(1, sys.maxsize), lone, traits)
        return function._replace(of_list=body)

    return _register(names, build)


def prepared(
    *names: str, lone: Converter | None = None, **traits: Any
) -> Callable[[Callable[..., Converter]], Callable[..., Json]]:
    """Like `spread`, for a value followed by texts such as patterns and zones.

    What is decorated takes those texts and returns the function of the value, or raises ValueError.
    """

    def register(setup: Callable[..., Converter]) -> Callable[..., Json]:
        prepare, counts = lru_cache(256)(setup), _counts(setup)

        def body(value: Json, *texts: Json) -> Json:
            try:
                return prepare(*texts)(value) if set(map(type, texts)) == {str} else MISSING
            except ValueError:
                return MISSING

        function = _spreading(body, range(counts.start + 1, counts.stop + 1), lone, {**traits, "prepare": prepare})
        FUNCTIONS.update(dict.fromkeys(names, function))
        return body

    return register


def _counts(body: Callable[..., Json]) -> range:
    code = body.__code__
    end = sys.maxsize if code.co_flags & CO_VARARGS else code.co_argcount + 1
    return range(max(1, code.co_argcount - len(body.__defaults__ or ())), end)


def _spreading(body: Callable[..., Json], counts: range, lone: Converter | None, traits: dict[str, Any]) -> Function:
    least, end = counts.start, counts.stop

    def call(first: Json, *rest: Json) -> Json:
        if not rest and type(first) is not list:
            return MISSING if lone is None or first is None or first is MISSING else lone(first)
        values = (first, *rest) if rest else first
        return body(*values) if least <= len(values) < end else MISSING

    return Function(call, body, range(max(2, least), end), **traits)


def over(items: Json, convert: Callable[[Json], Json]) -> list[Json]:
    return [item if (converted := convert(item)) is MISSING else converted for item in items]


def _register(names: tuple[str, ...], build: Callable[[Callable[..., Json]], Function]) -> Callable[[Body], Body]:
    def register(body: Body) -> Body:
        FUNCTIONS.update(dict.fromkeys(names, build(body)))
        return body

    return register
