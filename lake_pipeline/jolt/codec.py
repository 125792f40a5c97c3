"""JSON text to values and back, with every digit of every number."""

import re
from collections.abc import Sequence
from decimal import Decimal, InvalidOperation
from math import inf

import msgspec

from lake_pipeline.jolt.errors import TransformError
from lake_pipeline.jolt.values import Json

MAX_DEPTH = 500  # always fits in the interpreter's stack; running out of it is what refuses a deeper document
TOO_DEEP = f"the document is nested more than {MAX_DEPTH} levels deep, or the spec writes an object or list into itself"

_HALF_PAIR = r"(?i)(?<!\\)\\ud[89ab][0-9a-f]{2}(?=[^\\])"
_ENCODER = msgspec.json.Encoder(decimal_format="number")
_read_float = msgspec.json.Decoder(float).decode  # like the encoder, several times quicker than Python's own


def read_fraction(text: str) -> float | Decimal:
    """A float where that keeps the number's digits, and a Decimal otherwise."""
    try:
        number = _read_float(text)
    except msgspec.ValidationError:
        number = inf
    if (len(text) < 17 and 1e-300 < abs(number) < 1e300) or _ENCODER.encode(number) == text.encode():
        return number
    try:
        exact = Decimal(text)
    except InvalidOperation:
        raise ValueError("a number's exponent is out of range") from None
    return number if exact == Decimal(repr(number)) else exact


_DECODER = msgspec.json.Decoder(float_hook=read_fraction)


def decode(text: bytes | str) -> Json:
    """One JSON document."""
    try:
        return _DECODER.decode(text)
    except (msgspec.DecodeError, UnicodeError) as error:
        raise TransformError(f"not valid JSON: {_fault(text, error)}") from None
    except RecursionError:
        raise TransformError(f"the document is nested more than {MAX_DEPTH} levels deep") from None


def _fault(text: bytes | str, error: Exception) -> str:
    """The decoder reports half a surrogate pair near the end as text that stops short."""
    half = re.search(_HALF_PAIR, text if isinstance(text, str) else text.decode(errors="replace"))
    return f"{half[0]} is half of a surrogate pair" if half else str(error).removeprefix("JSON is malformed: ")


def encode(value: Json, indent: int = 0) -> bytes:
    """One document, compact unless `indent` is given."""
    try:
        return msgspec.json.format(_ENCODER.encode(value), indent=indent) if indent else _ENCODER.encode(value)
    except RecursionError:
        raise TransformError(TOO_DEEP) from None
    except (TypeError, ValueError) as error:
        raise TransformError(f"the result cannot be written as JSON: {error}") from None


def encode_lines(results: Sequence[Json]) -> bytes:
    """JSON Lines. The error for a result that cannot be written has its index as `record`."""
    try:
        return _ENCODER.encode_lines(results)
    except (RecursionError, TypeError, ValueError):
        pass
    lines = []
    for record, result in enumerate(results):
        try:
            lines.append(encode(result) + b"\n")
        except TransformError as error:
            raise TransformError(str(error), record) from None
    return b"".join(lines)


def copy(value: Json) -> Json:
    """A deep copy in which no two places share a container."""
    try:
        return msgspec.to_builtins(value, builtin_types=(Decimal,), str_keys=True)
    except RecursionError:
        raise TransformError(TOO_DEEP) from None
    except TypeError as error:
        raise TransformError(f"not a JSON value: {error}") from None


def count_lines(chunk: bytes) -> int:
    newlines = len(chunk) - len(chunk.replace(b"\n", b""))  # twice as fast as `count`
    return newlines + (not chunk.endswith(b"\n"))
