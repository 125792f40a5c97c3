"""Text as a moment, resolved as Java's "smart" style does."""

import calendar
import re
from collections.abc import Callable
from datetime import UTC, date, datetime, timedelta, tzinfo
from functools import lru_cache
from operator import attrgetter
from typing import Any

from lake_pipeline.jolt.functions.dates.pattern import Field, fields, names
from lake_pipeline.jolt.functions.dates.printing import NUMBERS, offset_form
from lake_pipeline.jolt.functions.dates.zones import zone_named
from lake_pipeline.jolt.functions.registry import Unsupported

Reader = Callable[[str], Any]

_OFFSETS = {
    1: r"\d\d(?:\d\d)?+",
    2: r"(?:(?:0\d|1[0-7])[0-5]\d|1800)",
    3: r"(?:(?:0\d|1[0-7]):[0-5]\d|18:00)",
    4: r"\d{4}(?:\d\d)?+",
    5: r"\d\d:\d\d(?::\d\d)?+",
}
_ZONE = r"(?:UTC|GMT|UT)?[+-]\d\d:\d\d(?::\d\d)?|[A-Za-z][\w+-]*+(?:/[\w+-]++)*+"
# Java reads an abbreviation as a region, whether or not it names that region's summer time.
_REGIONS = {
    abbreviation: region
    for region, abbreviations in {
        "America/New_York": "EST EDT", "America/Chicago": "CST CDT", "America/Denver": "MST MDT",
        "America/Los_Angeles": "PST PDT", "America/Anchorage": "AKST AKDT", "Pacific/Honolulu": "HST",
        "Europe/London": "BST", "Europe/Paris": "CET CEST", "Europe/Bucharest": "EET EEST", "Europe/Lisbon": "WET WEST",
        "Europe/Moscow": "MSK", "Asia/Tokyo": "JST", "Asia/Seoul": "KST", "Asia/Hong_Kong": "HKT",
        "Asia/Singapore": "SGT", "Australia/Sydney": "AEST AEDT", "Pacific/Auckland": "NZST NZDT",
    }.items()
    for abbreviation in abbreviations.split()
}  # fmt: skip
_ISO = {"yyyy": "%s", "MM": "-%s", "dd": "-%s", "HH": "T%s", "mm": ":%s", "ss": ":%s", "SSS": ".%s"}
_RUN_ON = re.compile(r"\+#*\+").search  # in a pattern's `_outline`
_NO_OFFSET = timedelta()
_from_iso = datetime.fromisoformat
_IMPLIED = frozenset("GYMwWQDFEe")  # by the date, and must agree with it


@lru_cache(256)
def parser(pattern: str, zone_name: str = "UTC") -> Callable[[str], tuple[datetime, int]]:
    """A function from a text to its moment in UTC, and the nanoseconds that a datetime has no room for.

    The zone is for a text that names none.
    """
    if _RUN_ON("".join(map(_outline, fields(pattern)))):
        raise ValueError("nothing tells where one number ends and the next begins")
    expression, readers = "", []
    for field in fields(pattern):
        if isinstance(field, str):
            expression += re.escape(field)
        elif field.letter in "[]":
            expression += "(?:" if field.letter == "[" else ")?+"
        else:
            name, syntax, reader = _field_reader(field)
            expression += f"({syntax})"
            readers.append((name, reader))
    letters = {name for name, _ in readers}
    if letters & {"A", "N"} or ("Y" not in letters and letters & {"W", "F"} and not letters & {"d", "D"}):
        raise Unsupported(f"dates cannot be read by the A, N, W or F in the pattern {pattern!r}")
    match = re.compile(expression, re.ASCII).fullmatch
    as_iso, ending = _iso_writer(pattern), "" if "offset" in letters else "Z" if "H" in letters else "T00Z"
    try:
        zone = zone_named(zone_name)
    except ValueError:
        as_iso = None  # a text with a zone of its own is still read

    def parse(text: str) -> tuple[datetime, int]:
        found = match(text)
        if not found:
            raise ValueError("the text does not fit the pattern")
        if as_iso:
            try:
                moment = _from_iso(as_iso(found) + ending)
            except ValueError:
                pass  # perhaps February 30 or 24:00, which Java takes
            else:
                if not ending:
                    return moment.astimezone(UTC), 0
                return moment if zone is UTC else moment - (zone.utcoffset(moment) or _NO_OFFSET), 0
        values: dict[str, Any] = {}
        for (name, read), part in zip(readers, found.groups(), strict=True):
            if part is not None and values.setdefault(name, value := read(part)) != value:
                raise ValueError("a field is given twice, differently")
        return _moment(values, zone_name), values.get("n", 0) % 1000

    return parse


def _outline(field: str | Field) -> str:
    """# for a number of fixed width, and + for one that takes all the digits that such numbers after it leave."""
    if isinstance(field, str) or field.letter not in "yuYMdHhKkmsS" or names(field):
        return " "
    return "#" if field.width == 2 or field.letter == "S" else "+"


def _iso_writer(pattern: str) -> Callable[[re.Match[str]], str] | None:
    """For a pattern of plain numbers, the way from its match to ISO text, which Python reads much faster."""
    if re.fullmatch(r"yyyy-MM-dd(?:(?: |'T')HH:mm(?::ss(?:\.S{1,6})?)?(?:XXX)?)?", pattern):
        return attrgetter("string")
    written = [field.letter * field.width for field in fields(pattern) if isinstance(field, Field)]
    for count in range(3, len(_ISO) + 1):
        parts = list(_ISO)[:count]
        if count > 3:
            parts += [name for name in written if name in ("XX", "XXX", "xx", "xxx", "Z")][:1]
        if sorted(parts) == sorted(written):
            template = "".join(_ISO.get(name, "%s") for name in parts)
            groups = [written.index(name) + 1 for name in parts]
            return lambda found: template % found.group(*groups)
    return None


def _field_reader(field: Field) -> tuple[str, str, Reader]:
    letter, width = field
    if words := names(field):
        numbers = {word: number for number, word in enumerate(words, 1)}
        return "E" if letter == "e" else letter, "|".join(words), numbers.__getitem__
    if letter in "yuY":
        name = "y" if letter == "u" else letter
        if width == 2:
            return name, r"\d\d", lambda text: 2000 + int(text)
        return name, _digits(width, 19 if width < 4 else width), int
    if letter == "S":
        return "n", rf"\d{{{width}}}", lambda text: int(text.ljust(9, "0"))
    if letter in NUMBERS or letter in "dHms":
        most = 19 if width == 1 or letter in "nNA" else 3 if letter == "D" else width
        return letter, r"\d" if field == ("Q", 5) else _digits(width, most), int
    if letter in "Vz":
        return "zone", _ZONE, zone_named if letter == "V" else _abbreviated_zone
    if letter == "O" or field == ("Z", 4):
        return "offset", r"GMT(?:[+-]\d\d?(?::\d\d){0,2})?", lambda text: zone_named(re.sub(r"\b(?=\d:)", "0", text))
    letters, zero = offset_form(field)
    return "offset", "Z|" * bool(zero) + "[+-]" + _OFFSETS[letters], zone_named


def _digits(least: int, most: int) -> str:
    return "[0-9]" * least if least == most else f"[0-9]{{{least},{most}}}"  # spelt out, it matches faster


def _abbreviated_zone(text: str) -> tzinfo:
    return zone_named(_REGIONS.get(text, text))


def _moment(values: dict[str, Any], zone_name: str) -> datetime:
    day, hour = _date(values), _hour(values)
    clock = 0, 0, 0, 0
    zone = values.get("offset") or values.get("zone")
    if hour is None:
        if max(values.get("m", 0), values.get("s", 0)) > 59:
            raise ValueError("the minute or second is out of range")
        zone = None  # Java knows no instant without a time, and takes the start of the day in the given zone
    elif ("s" in values and "m" not in values) or ("n" in values and "s" not in values):
        raise ValueError("the time has a gap in its fields")
    else:
        clock = hour, values.get("m", 0), values.get("s", 0), values.get("n", 0) // 1000
        if clock == (24, 0, 0, 0):
            day, clock = day + timedelta(1), (0, 0, 0, 0)
    return datetime(day.year, day.month, day.day, *clock, zone or zone_named(zone_name)).astimezone(UTC)


def _date(values: dict[str, Any]) -> date:
    if "y" in values and "M" in values and "d" in values:
        year, month, day = values["y"], values["M"], values["d"]
        found = date(year, month, min(day, calendar.monthrange(year, month)[1]) if 28 < day <= 31 else day)
    elif "y" in values and "D" in values:
        found = date(values["y"], 1, 1) + timedelta(values["D"] - 1)
    elif "Y" in values and "w" in values and ("e" in values or "E" in values):
        new_year = date(values["Y"], 1, 1)
        weekday = values["e"] - 1 if "e" in values else values["E"] % 7
        found = new_year + timedelta(7 * (values["w"] - 1) + weekday - new_year.isoweekday() % 7)
    else:
        raise ValueError("the text holds no full date")
    midnight = datetime(found.year, found.month, found.day)
    for letter in _IMPLIED.intersection(values):
        if NUMBERS[letter](midnight, 0) != values[letter]:
            raise ValueError("the fields contradict each other")
    return found


def _hour(values: dict[str, Any]) -> int | None:
    hour: int | None = values.get("H")
    if "k" in values:
        hour = 0 if values["k"] == 24 else values["k"]
    if "h" in values or "K" in values:
        of_half = values["K" if "K" in values else "h"]
        if of_half > (11 if "K" in values else 12):
            raise ValueError("the hour is out of range")
        if hour is None and "a" in values:
            hour = of_half % 12 + 12 * (values["a"] - 1)
    if hour is not None and values.get("a", hour // 12 % 2 + 1) != hour // 12 % 2 + 1:
        raise ValueError("the hour contradicts AM or PM")
    return hour
