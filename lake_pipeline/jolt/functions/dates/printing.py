"""A moment as text."""

import re
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache, partial
from typing import Any

from lake_pipeline.jolt.functions.dates.pattern import Field, fields, names
from lake_pipeline.jolt.functions.dates.zones import offset_text

Printer = Callable[[datetime, int], Any]  # a moment, and the nanoseconds that a datetime has no room for

_ATTRIBUTES = {"M": "month", "d": "day", "H": "hour", "m": "minute", "s": "second"}
_PADDED = [f"{number:02}" for number in range(60)]


def _week_end(moment: datetime) -> datetime:
    """The Saturday of its week: in English a week starts on Sunday, and week 1 holds January 1."""
    return moment + timedelta(6 - moment.isoweekday() % 7)


def _nano_of_day(moment: datetime, nanos: int) -> int:
    return (((moment.hour * 60 + moment.minute) * 60 + moment.second) * 10**6 + moment.microsecond) * 1000 + nanos


NUMBERS: dict[str, Printer] = {
    "M": lambda moment, _: moment.month,
    "G": lambda moment, _: 2,
    "Y": lambda moment, _: _week_end(moment).year,
    "w": lambda moment, _: (_week_end(moment).timetuple().tm_yday + 6) // 7,
    "W": lambda moment, _: (moment.day + 12 - moment.isoweekday() % 7) // 7,
    "Q": lambda moment, _: (moment.month + 2) // 3,
    "D": lambda moment, _: moment.timetuple().tm_yday,
    "F": lambda moment, _: (moment.day + 6) // 7,
    "E": lambda moment, _: moment.isoweekday(),
    "e": lambda moment, _: moment.isoweekday() % 7 + 1,
    "a": lambda moment, _: moment.hour // 12 + 1,
    "h": lambda moment, _: moment.hour % 12 or 12,
    "K": lambda moment, _: moment.hour % 12,
    "k": lambda moment, _: moment.hour or 24,
    "n": lambda moment, nanos: moment.microsecond * 1000 + nanos,
    "N": _nano_of_day,
    "A": lambda moment, nanos: _nano_of_day(moment, nanos) // 10**6,
}


@lru_cache(256)
def printer(pattern: str, more_years: int = 0) -> Callable[[datetime, int], str]:
    """Compiled to one f-string. `more_years` is added to the year, for the dates that a datetime cannot hold."""
    known: dict[str, Any] = {"PADDED": _PADDED, "UTC": UTC}
    pieces = ["''"]
    for field in fields(pattern):
        if isinstance(field, str):
            pieces.append(repr(field))
        elif field.letter in _ATTRIBUTES and field.width <= 2:
            value = f"moment.{_ATTRIBUTES[field.letter]}"
            pieces.append(f"f'{{PADDED[{value}]}}'" if field.width == 2 else f"f'{{{value}}}'")
        elif field.letter == "S" and field.width <= 6:
            pieces.append(f"f'{{str(1000000 + moment.microsecond)[1:{1 + field.width}]}}'")
        elif field.letter not in "[]":
            name = f"field{len(known)}"
            known[name] = partial(_year, field, more_years) if field.letter in "yuY" else _field_printer(field)
            value = f"{name}(moment, nanos)"
            if field in (("y", 4), ("u", 4)) and not more_years:
                value = f"moment.year if moment.year > 999 else {value}"
            elif field.letter in "XxZ":
                known[f"{name}_utc"] = known[name](datetime.min.replace(tzinfo=UTC), 0)
                value = f"{name}_utc if moment.tzinfo is UTC else {value}"
            pieces.append(f"f'{{{value}}}'")
    write: Callable[[datetime, int], str] = eval("lambda moment, nanos: " + " ".join(pieces), known)
    return write


def _year(field: Field, more_years: int, moment: datetime, _: int) -> str:
    year = (_week_end(moment) if field.letter == "Y" else moment).year + more_years
    year = 1 - year if year < 1 and field.letter == "y" else year
    if field.width == 2:
        return f"{abs(year) % 100:02}"
    return ("-" if year < 0 else "+" * (field.width > 3 and year >= 10**field.width)) + f"{abs(year):0{field.width}}"


def _field_printer(field: Field) -> Printer:
    letter, width = field
    if words := names(field):
        number = NUMBERS["E" if letter == "e" else letter]
        return lambda moment, nanos: words[number(moment, nanos) - 1]
    if letter in NUMBERS:
        number, digits = NUMBERS[letter], 1 if letter == "Q" and width == 5 else width
        return lambda moment, nanos: str(number(moment, nanos)).zfill(digits)
    if letter == "S":
        return lambda moment, nanos: f"{moment.microsecond * 1000 + nanos:09}"[:width]
    if letter == "V":
        return lambda moment, _: str(moment.tzinfo)
    if letter == "z":
        return lambda moment, _: re.sub(r"^([+-]\d\d)(\d\d)?$", _gmt, moment.tzname() or "")
    if field == ("O", 1):
        return lambda moment, _: "GMT" + re.sub("(?<=[+-])0|:00$", "", offset_text(moment.utcoffset(), 5, ""))
    if field in (("O", 4), ("Z", 4)):
        return lambda moment, _: "GMT" + offset_text(moment.utcoffset(), 5, "")
    letters, zero = offset_form(field)
    return lambda moment, _: offset_text(moment.utcoffset(), letters, zero)


def offset_form(field: Field) -> tuple[int, str | None]:
    """For X, x and Z: the number of `x` that print the same, and the text for no offset."""
    if field.letter == "Z" and field.width < 4:
        return 2, None
    return field.width, None if field.letter == "x" else "Z"


def _gmt(found: re.Match[str]) -> str:
    return f"GMT{found[1]}:{found[2] or '00'}"
