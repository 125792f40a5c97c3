"""The sort operation."""

from decimal import Decimal

import msgspec

from lake_pipeline.jolt.codec import encode
from lake_pipeline.jolt.values import Json

_SORTING = msgspec.json.Encoder(decimal_format="number", order="sorted")
_TILDE = ord("~")


def sort_keys(document: Json) -> Json:
    """A deep copy with its keys in order, those that start with ~ first."""
    ordered = msgspec.to_builtins(document, builtin_types=(Decimal,), order="sorted")
    if _TILDE in encode(ordered):
        _tildes_first(ordered)
    return ordered


def sorted_text(document: Json) -> Json:
    """As the last step, for a caller that takes raw text: the encoder sorts at almost no cost."""
    if type(document) is list:
        return [sorted_text(item) if type(item) is dict else sort_keys(item) for item in document]
    text = _SORTING.encode(document)
    return msgspec.Raw(text) if type(document) is dict and _TILDE not in text else sort_keys(document)


def _tildes_first(value: Json) -> None:
    if type(value) is dict:
        for key in [key for key in value if not key.startswith("~")]:
            value[key] = value.pop(key)
    for child in value.values() if type(value) is dict else value if type(value) is list else ():
        _tildes_first(child)
