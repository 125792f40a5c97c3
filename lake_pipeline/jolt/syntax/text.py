"""A spec as text: JSON with comments, and the line and column of a mistake in it."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NoReturn

from lake_pipeline.jolt.codec import read_fraction
from lake_pipeline.jolt.errors import Place, SpecError
from lake_pipeline.jolt.values import Json

_STRING = r'"(?:[^"\\]++|\\.)*+"?'
_STRING_OR_COMMENT = re.compile(rf"({_STRING})|//[^\r\n]*|/\*.*?(?:\*/|\Z)", re.DOTALL)
_TOKEN = re.compile(rf"{_STRING}|[][{{}},]", re.DOTALL)


@contextmanager
def read(text: str) -> Iterator[Json]:
    """The spec in a text. A SpecError raised inside the block is given its position."""
    text = _STRING_OR_COMMENT.sub(_blank_comment, text.removeprefix("\ufeff"))
    try:
        spec = json.loads(text, parse_float=read_fraction, parse_constant=_refuse)
    except json.JSONDecodeError as error:
        fault = SpecError(f"not valid JSON: {error.msg.removesuffix(' at')}", _hint(text, error))
        fault.line, fault.column = error.lineno, error.colno
        raise fault from None
    except ValueError as error:
        raise SpecError(f"not valid JSON: {error}") from None
    try:
        yield spec
    except SpecError as error:
        offset = _offset(text, _route(spec, error.place))
        error.line, error.column = text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset)
        raise


def _blank_comment(found: re.Match[str]) -> str:
    return found[1] or re.sub(r"[^\n]", " ", found[0])


def _refuse(word: str) -> NoReturn:
    raise ValueError(f"{word} is not a JSON number")


def _hint(text: str, error: json.JSONDecodeError) -> str:
    if re.search(r",\s*[]}]\Z", text[: error.pos + 1]):
        return "Remove the comma after the last item."
    if "escape" in error.msg:
        return "In JSON, a backslash is written twice."
    found = text[error.pos :].lstrip()[:1]
    if not found:
        return "The text ends before every { and [ is closed." if text.strip() else "The spec is empty."
    return 'Write text in plain double quotes: "text".' if found in "'\u2018\u201c" else ""


def _route(spec: Json, place: Place | None) -> list[str | int]:
    if place is None:
        return []
    if not isinstance(spec, list):
        return list(place.path)
    return [place.step - 1, "spec", *place.path] if place.operation else [place.step - 1, "operation"]


def _offset(text: str, route: list[str | int]) -> int:
    """Where the key at the end of a route starts, or the last thing on the way to it that exists."""
    trail: list[str | int | None] = []  # None in an object whose next key is still to come
    offset, reached = 0, -1
    for token in _TOKEN.finditer(text):
        word, here = token[0], None
        if word in "[{":
            here = trail[:]
            trail.append(0 if word == "[" else None)
        elif word in "]}":
            trail.pop()
        elif word == ",":
            trail[-1] = trail[-1] + 1 if isinstance(trail[-1], int) else None
        elif trail:
            trail[-1] = json.loads(word) if trail[-1] is None else trail[-1]
            here = trail
        if here is not None and len(here) > reached and here == route[: len(here)]:
            offset, reached = token.start(), len(here)
    return offset
