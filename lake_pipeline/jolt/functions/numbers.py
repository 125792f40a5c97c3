"""Arithmetic. Integers are exact, and fractions are doubles as in Java."""

import math
from collections.abc import Callable
from decimal import Decimal

from lake_pipeline.jolt.functions.registry import each, listed, spread
from lake_pipeline.jolt.values import MISSING, Json, as_integer, as_number, finite

_MAX_PLACES = 1100  # a double has no digit further from the point

# Whether to round away from zero: given the sign, the digits that stay, and how the rest compares with a half.
_MODES: dict[str, Callable[[bool, int, int], bool]] = {
    "UP": lambda negative, kept, past_half: True,
    "DOWN": lambda negative, kept, past_half: False,
    "CEILING": lambda negative, kept, past_half: not negative,
    "FLOOR": lambda negative, kept, past_half: negative,
    "HALF_UP": lambda negative, kept, past_half: past_half >= 0,
    "HALF_DOWN": lambda negative, kept, past_half: past_half > 0,
    "HALF_EVEN": lambda negative, kept, past_half: past_half > 0 or (past_half == 0 and kept % 2 == 1),
}


def _as_double(value: Json) -> float | None:
    number = value if type(value) is int or type(value) is float else as_number(value)
    try:
        return None if number is None else float(number)
    except OverflowError:
        return math.inf if number > 0 else -math.inf


@each("toInteger", "toLong")
def to_integer(value: Json) -> Json:
    return finite(as_integer(value))


@each("toDouble")
def to_double(value: Json) -> Json:
    return finite(_as_double(value))


@each("abs")
def absolute(value: Json) -> Json:
    number = as_number(value)
    return number.copy_abs() if type(number) is Decimal else MISSING if number is None else finite(abs(number))


def _lone_number(value: Json) -> Json:
    return value if type(value) in (int, float, Decimal) else MISSING


def _numbers(values: list[Json]) -> list[Json]:
    """Integers first, so that they win a tie."""
    if len(kinds := set(map(type, values))) == 1 and kinds <= {int, float}:
        return values
    numbers = [number for number in map(as_number, values) if number is not None and number == number]
    return sorted(numbers, key=lambda number: type(number) is not int)


@listed("min", lone=_lone_number)
def minimum(values: list[Json]) -> Json:
    return finite(min(_numbers(values), default=None))


@listed("max", lone=_lone_number)
def maximum(values: list[Json]) -> Json:
    return finite(max(_numbers(values), default=None))


def _add_doubles(values: list[Json]) -> tuple[float, int]:
    total, count = 0.0, len(values)
    for value in values:  # not `sum`, which newer Pythons make more exact than Java's
        if type(value) is float:
            total += value
        elif (number := _as_double(value)) is None:
            count -= 1
        else:
            total += number
    return total, count


@listed("avg")
def average(values: list[Json]) -> Json:
    total, count = _add_doubles(values)
    return finite(total / count) if count else MISSING


@listed("doubleSum")
def double_sum(values: list[Json]) -> Json:
    return finite(_add_doubles(values)[0])


@listed("intSum", "longSum")
def integer_sum(values: list[Json]) -> Json:
    total = 0
    for value in values:
        total += value if type(value) is int else as_integer(value) or 0
    return total


@spread("intSubtract", "longSubtract")
def integer_subtract(left: Json, right: Json) -> Json:
    left, right = as_integer(left), as_integer(right)
    return MISSING if left is None or right is None else left - right


@spread("doubleSubtract")
def double_subtract(left: Json, right: Json) -> Json:
    left, right = _as_double(left), _as_double(right)
    return MISSING if left is None or right is None else finite(left - right)


@spread("multiply")
def multiply(left: Json, right: Json) -> Json:
    left, right = as_number(left), as_number(right)
    if type(left) is int and type(right) is int:
        return left * right
    left, right = _as_double(left), _as_double(right)
    return MISSING if left is None or right is None else finite(left * right)


@spread("divide")
def divide(left: Json, right: Json) -> Json:
    left, right = _as_double(left), _as_double(right)
    return MISSING if left is None or not right else finite(left / right)


@spread("multiplyAndRound")
def multiply_and_round(places: Json, first: Json, second: Json, third: Json = MISSING) -> Json:
    mode, product = ("HALF_UP", multiply(first, second)) if third is MISSING else (first, multiply(second, third))
    return _round(product, places, mode, as_written=True)


@spread("divideAndRound")
def divide_and_round(places: Json, first: Json, second: Json, third: Json = MISSING) -> Json:
    mode, quotient = ("HALF_UP", divide(first, second)) if third is MISSING else (first, divide(second, third))
    return _round(quotient, places, mode, as_written=False)


def _round(number: Json, places: Json, mode: Json, as_written: bool) -> Json:
    """Round a double's shortest decimal text, or else its exact binary value."""
    mode = mode.upper() if type(mode) is str else ""
    if type(places) is not int or (mode not in _MODES and mode != "UNNECESSARY"):
        return MISSING
    if type(number) is not float:
        return number if type(number) is int else MISSING
    top, bottom = (Decimal(repr(number)) if as_written else number).as_integer_ratio()
    scale = 10 ** min(abs(places), _MAX_PLACES)
    top, bottom = (top * scale, bottom) if places >= 0 else (top, bottom * scale)
    kept, rest = divmod(abs(top), bottom)
    if rest and mode not in _MODES:
        return MISSING
    kept += bool(rest) and _MODES[mode](top < 0, kept, 2 * rest - bottom)
    kept = -kept if top < 0 else kept
    return kept / scale if places >= 0 else finite(_as_double(kept * scale))
