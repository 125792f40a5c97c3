"""Functions on dates, with the patterns of Java's DateTimeFormatter in English."""

import calendar
import re
import time
from collections.abc import Callable
from datetime import UTC, datetime, timedelta
from functools import lru_cache

from lake_pipeline.jolt.functions.dates.parsing import parser
from lake_pipeline.jolt.functions.dates.printing import printer
from lake_pipeline.jolt.functions.dates.zones import zone_named
from lake_pipeline.jolt.functions.registry import plain, spread
from lake_pipeline.jolt.values import MISSING, Json, as_integer

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_CYCLE = 146_097 * 86_400_000  # the milliseconds in 400 years, after which the calendar repeats
_LONG = 2**63
_DATES_REMEMBERED = 4096  # the records of a file share few days
_PERIOD = re.compile(
    r"([-+]?)P(?=.)(?:([-+]?\d+)Y)?(?:([-+]?\d+)M)?(?:([-+]?\d+)W)?(?:([-+]?\d+)D)?"
    r"(?:(?-i:T)(?=.)(?:([-+]?\d+)H)?(?:([-+]?\d+)M)?(?:([-+]?\d+(?:[.,]\d{0,9})?)S)?)?",
    re.ASCII | re.IGNORECASE,
)


def _on_text(body: Callable[..., Json]) -> Callable[..., Json]:
    """All arguments must be text, and a date, pattern, period or zone that is wrong gives no value."""

    @lru_cache(_DATES_REMEMBERED)
    def attempt(*texts: Json) -> Json:
        try:
            return body(*texts)
        except (ValueError, OverflowError):
            return MISSING

    def call(*arguments: Json) -> Json:
        for argument in arguments:
            if type(argument) is not str:
                return MISSING
        return attempt(*arguments)

    return call


@plain("nowEpochMillis")
def now_epoch_millis(*_: Json) -> Json:
    return time.time_ns() // 1_000_000


@spread("now", patterns=((0, printer),))
def now(pattern: Json, zone: Json) -> Json:
    return from_epoch_milli(now_epoch_millis(), pattern, zone)


def _from_epoch_in_utc(millis: Json) -> Json:
    return from_epoch_milli(millis, "yyyy-MM-dd'T'HH:mm:ssX", "UTC")


@spread("fromEpochMilli", lone=_from_epoch_in_utc, patterns=((1, printer),))
def from_epoch_milli(millis: Json, pattern: Json, zone: Json) -> Json:
    whole = millis if type(millis) is int else None if type(millis) is str else as_integer(millis)
    if whole is None or type(pattern) is not str or type(zone) is not str:
        return MISSING
    cycles = 0
    if not -4 * _CYCLE < whole < 20 * _CYCLE:  # beyond a datetime's years, and perhaps beyond Java's 64 bits
        whole = (whole + _LONG) % (2 * _LONG) - _LONG if type(millis) is int else max(-_LONG, min(whole, _LONG - 1))
        cycles = whole // _CYCLE - (1 if whole > 0 else -2)
    try:
        moment = _EPOCH + (whole - cycles * _CYCLE) * _MILLISECOND
        return printer(pattern, 400 * cycles)(moment.astimezone(zone_named(zone)), 0)
    except (ValueError, OverflowError):
        return MISSING


@spread("toEpochMilli", patterns=((1, parser),))
def to_epoch_milli(text: Json, pattern: Json, zone: Json) -> Json:
    return _millis(text, pattern, zone)


@spread("formatDate", patterns=((1, parser), (2, printer)))
def format_date(text: Json, source: Json, target: Json, zone: Json = "Z", target_zone: Json = MISSING) -> Json:
    return _reformatted(text, source, target, zone, zone if target_zone is MISSING else target_zone)


@spread("dateAdd", patterns=((1, parser),))
def date_add(text: Json, pattern: Json, period: Json, zone: Json) -> Json:
    return _moved(text, pattern, period, zone, "+")


@spread("dateSubtract", "dateSubstract", patterns=((1, parser),))
def date_subtract(text: Json, pattern: Json, period: Json, zone: Json) -> Json:
    return _moved(text, pattern, period, zone, "-")


@_on_text
def _millis(text: str, pattern: str, zone: str) -> int:
    return (parser(pattern)(text, zone)[0] - _EPOCH) // _MILLISECOND


@_on_text
def _reformatted(text: str, source: str, target: str, zone: str, target_zone: str) -> str:
    moment, nanos = parser(source)(text, zone)
    return printer(target)(moment.astimezone(zone_named(target_zone)), nanos)


@_on_text
def _moved(text: str, pattern: str, period: str, zone: str, direction: str) -> str:
    moment, nanos = parser(pattern)(text, zone)
    months, span = _period(period, -1 if direction == "-" else 1)
    moment = moment.astimezone(zone_named(zone))
    if months:
        year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
        moment = moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))
    return printer(pattern)((moment + span).astimezone(UTC).astimezone(moment.tzinfo), nanos)  # out of any gap


@lru_cache(256)
def _period(text: str, sign: int) -> tuple[int, timedelta]:
    """Its months, and the rest as time on the wall clock."""
    found = _PERIOD.fullmatch(text)
    if not found:
        raise ValueError(f"{text!r} is not an ISO period")
    minus, *counts, seconds = found.groups("0")
    years, months, weeks, days, hours, minutes = map(int, counts)
    date_sign = -sign if minus == "-" else sign
    clock = timedelta(hours=hours, minutes=minutes, seconds=float(seconds.replace(",", ".")))
    return date_sign * (years * 12 + months), date_sign * timedelta(weeks=weeks, days=days) + sign * clock
