"""JSON values as JOLT sees them: "no value", and Java's ways to turn one type into another."""

import math
import re
from decimal import Decimal
from enum import Enum
from typing import Any, Final

Json = Any  # None, bool, int, float, str, list or dict; Decimal for a fraction with more digits than a float holds

MAX_INDEX = 1_000_000
BLANKS = "".join(map(chr, range(33)))  # what Java trims
_INT32, _INT64 = 2**31 - 1, 2**63 - 1
_MAX_DIGITS = 4000
_INTEGER = re.compile(rf"[+-]?\d{{1,{_MAX_DIGITS}}}").fullmatch
_DOUBLE = re.compile(
    r"[\0- ]*+(?:([+-]?(?:\d++\.?\d*+|\.\d++)(?:[eE][+-]?\d++)?)[fFdD]?|([+-]?(?:NaN|Infinity))"
    r"|([+-]?0[xX](?:[\da-fA-F]++\.?[\da-fA-F]*+|\.[\da-fA-F]++)[pP][+-]?\d{1,3})[fFdD]?)[\0- ]*",
    re.ASCII,
).fullmatch


class Missing(Enum):
    MISSING = "no value"


MISSING: Final = Missing.MISSING


class FarIndex(int):
    """An index past MAX_INDEX that came from a value: a list may be read there, but not padded up to it."""


def as_text(value: Json) -> str:
    """What Java's `toString` gives."""
    kind = type(value)
    if kind is float:
        return repr(value) if 1e-3 <= abs(value) < 1e7 or value == 0 else _scientific(value)
    if kind is bool:
        return "true" if value else "false"
    if kind is list:
        return "[" + ", ".join(map(as_text, value)) + "]"
    if kind is dict:
        return "{" + ", ".join(map("{}={}".format, value, map(as_text, value.values()))) + "}"
    return "null" if value is None else str(value)


def _scientific(value: float) -> str:
    if not math.isfinite(value):
        return str(Decimal(value))
    mantissa, exponent = f"{Decimal(repr(value)):E}".split("E")
    whole, _, fraction = mantissa.partition(".")
    return f"{whole}.{fraction.rstrip('0') or 0}E{int(exponent)}"


def as_number(value: Json) -> Any:
    """The number that a value is or spells, or None."""
    kind = type(value)
    if kind is not str:
        return value if kind is int or kind is float or kind is Decimal else None
    if "." in value:
        if value.replace(".", "", 1).isdigit() and value.isascii():  # the usual case, without the expression
            return float(value)
    elif _INTEGER(value):
        whole = int(value)  # past 64 bits Java reads a double, and so do we where that loses no digit
        return whole if -_INT64 - 1 <= whole <= _INT64 or float(value) != whole else float(value)
    if found := _DOUBLE(value):
        return float.fromhex(found[3]) if found[3] else float(found[1] or found[2])
    return None


def finite(number: Json) -> Json:
    """JSON has no infinity and no NaN; NiFi writes them as text. None, for no number, becomes MISSING."""
    return MISSING if number is None else as_text(number) if type(number) is float and number - number else number


def as_integer(value: Json) -> int | None:
    """The whole part of the number that a value is or spells, or None."""
    number = as_number(value)
    if number is None or type(number) is int:
        return number
    if type(number) is Decimal:
        return int(number) if number.adjusted() < _MAX_DIGITS else None
    return None if math.isinf(number) else 0 if math.isnan(number) else int(number)


def as_key(value: Json) -> str | None:
    """A value that a lookup found, as a key in a path; None where it cannot be one."""
    kind = type(value)
    if kind is str or kind is bool or kind is int:
        return as_text(value)
    whole = as_integer(value)
    return None if whole is None else str(whole)


def as_index(value: Json) -> int | None:
    """A key, or a value that a lookup found, as a list index; None where it cannot be one."""
    index = None if type(value) is str and not _INTEGER(value) else as_integer(value)
    if index is None or not 0 <= index <= _INT32:
        return None
    return index if index <= MAX_INDEX else FarIndex(index)
