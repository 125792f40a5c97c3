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
from lake_pipeline.jolt.functions.registry import Converter, plain, prepared, spread
from lake_pipeline.jolt.values import MISSING, Json, as_integer

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_MILLISECOND = timedelta(milliseconds=1)
_CYCLE = 146_097 * 86_400_000  # the milliseconds in 400 years, after which the calendar repeats
_EARLIEST, _LATEST = -4 * _CYCLE, 20 * _CYCLE  # well within a datetime's years
_LONG = 2**63
_from_timestamp = datetime.fromtimestamp  # binding a class method anew for each call is slow
_DAYS_REMEMBERED = 4096
_PERIOD = re.compile(
    r"(?![-+]PT)([-+]?)P(?=.)(?:([-+]?\d+)Y)?(?:([-+]?\d+)M)?(?:([-+]?\d+)W)?(?:([-+]?\d+)D)?"
    r"(?:(?-i:T)(?=.)(?:([-+]?\d+)H)?(?:([-+]?\d+)M)?(?:([-+]?\d+(?:[.,]\d{0,9})?)S)?)?",
    re.ASCII | re.IGNORECASE,
)


@plain("nowEpochMillis")
def now_epoch_millis(*_: Json) -> Json:
    return time.time_ns() // 1_000_000


@spread("now", patterns=((0, printer),))
def now(pattern: Json, zone: Json) -> Json:
    return from_epoch_milli(now_epoch_millis(), pattern, zone)


def _epoch_printer(pattern: str, zone_name: str) -> Converter:
    write, zone = printer(pattern), zone_named(zone_name)

    def convert(millis: Json) -> Json:
        if type(millis) is int and 0 <= millis < 4_000_000_000_000:  # a float holds these to the microsecond
            return write(_from_timestamp(millis / 1000, zone), 0)
        if type(millis) is str or (whole := as_integer(millis)) is None:
            return MISSING
        whole = (whole + _LONG) % (2 * _LONG) - _LONG if type(millis) is int else max(-_LONG, min(whole, _LONG - 1))
        cycles = 0 if _EARLIEST < whole < _LATEST else whole // _CYCLE - (1 if whole > 0 else -2)
        moment = _EPOCH + (whole - cycles * _CYCLE) * _MILLISECOND
        return printer(pattern, 400 * cycles)(moment.astimezone(zone), 0)

    return convert


@prepared("fromEpochMilli", lone=_epoch_printer("yyyy-MM-dd'T'HH:mm:ssX", "UTC"), patterns=((1, printer),))
def from_epoch_milli(pattern: str, zone: str) -> Converter:
    return _epoch_printer(pattern, zone)


@prepared("toEpochMilli", patterns=((1, parser),))
def to_epoch_milli(pattern: str, zone: str) -> Converter:
    return _reading(pattern, zone, lambda moment, _: (moment - _EPOCH) // _MILLISECOND)


@prepared("formatDate", patterns=((1, parser), (2, printer)))
def format_date(source: str, target: str, zone: str = "Z", target_zone: str | None = None) -> Converter:
    write, there = printer(target), zone_named(zone if target_zone is None else target_zone)
    if there is UTC:
        return _reading(source, zone, write)
    return _reading(source, zone, lambda moment, nanos: write(moment.astimezone(there), nanos))


@prepared("dateAdd", patterns=((1, parser),))
def date_add(pattern: str, period: str, zone: str) -> Converter:
    return _moving(pattern, zone, *_period(period, 1))


@prepared("dateSubtract", "dateSubstract", patterns=((1, parser),))
def date_subtract(pattern: str, period: str, zone: str) -> Converter:
    return _moving(pattern, zone, *_period(period, -1))


def _reading(pattern: str, zone: str, finish: Callable[[datetime, int], Json]) -> Converter:
    parse = parser(pattern, zone)

    def convert(text: Json) -> Json:
        try:
            if type(text) is not str:
                return MISSING
            moment, nanos = parse(text)
            return finish(moment, nanos)
        except (ValueError, OverflowError):
            return MISSING

    if "s" in pattern or "m" in pattern:
        return convert
    remembered = lru_cache(_DAYS_REMEMBERED)(convert)  # the records of a file share few days
    return lambda text: remembered(text) if type(text) is str else MISSING


def _moving(pattern: str, zone_name: str, months: int, span: timedelta) -> Converter:
    write, zone = printer(pattern), zone_named(zone_name)

    def finish(moment: datetime, nanos: int) -> Json:
        moment = moment.astimezone(zone)
        if months:
            year, month = divmod(moment.year * 12 + moment.month - 1 + months, 12)
            moment = moment.replace(year, month + 1, min(moment.day, calendar.monthrange(year, month + 1)[1]))
        return write((moment + span).astimezone(UTC).astimezone(zone), nanos)  # by way of UTC, out of any gap

    return _reading(pattern, zone_name, finish)


def _period(text: str, sign: int) -> tuple[int, timedelta]:
    """Its months, and the rest as time on the wall clock."""
    found = _PERIOD.fullmatch(text)
    if not found:
        raise ValueError(f"{text!r} is not an ISO period")
    minus, *counts, seconds = found.groups("0")
    years, months, weeks, days, hours, minutes = map(int, counts)
    date_sign = -sign if minus == "-" else sign
    try:
        clock = timedelta(hours=hours, minutes=minutes, seconds=float(seconds.replace(",", ".")))
        return date_sign * (years * 12 + months), date_sign * timedelta(weeks=weeks, days=days) + sign * clock
    except OverflowError:
        raise ValueError(f"{text!r} is too long") from None
