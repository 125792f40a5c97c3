"""The sort operation."""

from decimal import Decimal

import msgspec

from lake_pipeline.jolt.codec import encode
from lake_pipeline.jolt.values import Json


def sort_keys(document: Json) -> Json:
    """A deep copy with its keys in order, those that start with ~ first."""
    ordered = msgspec.to_builtins(document, builtin_types=(Decimal,), order="sorted")
    if b"~" in encode(ordered):
        _tildes_first(ordered)
    return ordered


def _tildes_first(value: Json) -> None:
    if type(value) is dict:
        for key in [key for key in value if not key.startswith("~")]:
            value[key] = value.pop(key)
    for child in value.values() if type(value) is dict else value if type(value) is list else ():
        _tildes_first(child)
