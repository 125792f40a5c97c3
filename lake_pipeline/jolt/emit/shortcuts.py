"""Calls written out in place, for the types that they nearly always meet. Other values go to the function itself."""

from typing import NamedTuple

from lake_pipeline.jolt.emit.terms import Terms
from lake_pipeline.jolt.values import Json


class Argument(NamedTuple):
    code: str
    constant: Json  # MISSING unless the spec gives it


class Shortcut(NamedTuple):
    condition: str
    value: str


def shortcut(terms: Terms, name: str, arguments: list[Argument]) -> Shortcut | None:
    return None
