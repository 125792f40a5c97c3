"""Dates and times as people write them. Days repeat, so each distinct one is read once."""

import re
from datetime import date, time
from functools import lru_cache, partial

import pyarrow as pa
import pyarrow.compute as pc

from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.declared.reading import Reading, Unreadable, each

_MONTH_NAMES = (
    "january januar jänner janvier январь января",
    "february februar février февраль февраля",
    "march märz maerz mrz mär mars март марта",
    "april avril апрель апреля",
    "may mai май мая",
    "june juni juin июнь июня",
    "july juli juillet июль июля",
    "august août август августа",
    "september septembre сентябрь сентября",
    "october oktober octobre октябрь октября",
    "november novembre ноябрь ноября",
    "december dezember décembre декабрь декабря",
)
_MONTHS = {
    name[:length]: month
    for month, names in enumerate(_MONTH_NAMES, 1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"  # juin or juillet
}
_NAME, _YEAR = r"(?P<month>[^\W\d_]{3,})\.?", r"(?P<year>\d{4}|\d\d)"
_DAY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?"
_SPELLINGS = [
    re.compile(pattern)
    for pattern in (
        r"(?P<year>\d{4})([-/.])(?P<month>\d\d?)\2(?P<day>\d\d?)\.?",
        rf"(?P<day>\d\d?)\. ?(?P<month>\d\d?)\. ?{_YEAR}(?: ?г)?\.?",
        r"(?P<year>1[89]\d\d|2\d{3}|9999)(?P<month>\d\d)(?P<day>\d\d)",
        rf"(?P<first>\d\d?)/(?P<second>\d\d?)/{_YEAR}",
        r"(?P<first>\d\d?)-(?P<second>\d\d?)-(?P<year>\d{4})",
        rf"(?:[^\W\d_]+,? )?{_DAY}\.?[- /]?{_NAME},?[- /]?{_YEAR}(?: ?г\.?)?",
        rf"(?:[^\W\d_]+,? )?{_NAME}[- ]{_DAY}(?:, ?|[- ])(?P<year>\d{{4}})",
        rf"(?P<year>\d{{4}})[- ]{_NAME}[- ]{_DAY}",
    )
]
_TIME = re.compile(
    r"(\d\d?):(\d\d)(?::(\d\d)(?:[.,](\d+))?)? ?(?:([ap])\.?m\.?|uhr)? ?"
    r"(?:(z|utc|gmt)|(?:utc|gmt)?([-+]\d\d)(?::?(\d\d))?)?"
)
_DAY_AND_TIME = r"(?s)\A(?P<day>.*?)(?:(?:T|,? +)(?P<time>[0-9][0-9]?:[0-9][0-9].*))?\z"
_COMPACT = re.compile(r"(\d{8})[T _]?(\d\d)(\d\d)(\d\d)(Z?)")
_split = re.compile(_DAY_AND_TIME.replace(r"\z", r"\Z")).match
_PLAIN_TIME = re.compile(r"(?<=9)[T ](99:99(?::99)?)((?:(?<=:99:99)[.,]9+)?(?:Z|[-+]99:?99)?)\Z")
_CLOCKS = re.compile(rb"(?:(?:[01].|2[0-3]):[0-5].(?::[0-5].)?+)*+")  # end to end, and known to have digits
_DAY_OR_MONTH_FIRST = re.compile(r"\s*[0-9][0-9]?[-/][0-9]")
_LONGEST = 80

ZONED = "times with a UTC offset"


def read_dates(column: pa.Array, day_first: bool) -> Reading:
    written = arrays.Distinct(column)
    return Reading(each(written, partial(_date, day_first)), any(map(_DAY_OR_MONTH_FIRST.match, written.values)))


def read_datetimes(column: pa.Array, day_first: bool) -> Reading:
    """ISO times; an offset from UTC stays as it is."""
    written_days, times = _cut_by_shape(column) or _cut_by_value(column)
    days, spelled, *_ = read_dates(written_days, day_first)
    empty = arrays.is_empty(days)
    texts = arrays.joined(days, times, separator="T")
    if empty.true_count:
        if (dayless := pc.and_not(empty, arrays.is_empty(pc.utf8_trim_whitespace(column)))).true_count:
            raise Unreadable(arrays.first(dayless))
        texts = pc.if_else(empty, days, texts)
    zoned = 0
    written = arrays.content(times).to_pybytes()
    if b"+" in written or b"-" in written:
        zoned = pc.and_not(pc.or_(pc.match_substring(times, "+"), pc.match_substring(times, "-")), empty).true_count
    units = {ZONED: zoned, "times without one": len(column) - empty.true_count - zoned}
    return Reading(texts, spelled, frozenset(unit for unit in units if units[unit]))


def _cut_by_shape(column: pa.Array) -> tuple[pa.Array, pa.Array] | None:
    """The days as written and the times in ISO, if all values end in a 24-hour time of one length."""
    tails = [_PLAIN_TIME.search(shape) for shape in arrays.shapes(column).values if shape]
    if len(lengths := {tail and (len(tail[1]), len(tail[2])) for tail in tails}) != 1 or not (found := lengths.pop()):
        return None
    clock_length, rest_length = found
    length = clock_length + rest_length
    binary = column.view(pa.binary())

    def part(start: int, stop: int) -> pa.Array:
        return pc.binary_slice(binary, start, stop or 1 << 30).view(arrays.TEXT)

    clocks = part(-length, -rest_length)
    if not _CLOCKS.fullmatch(arrays.content(clocks).to_pybytes()):
        return None
    if clock_length == len("00:00"):
        clocks = arrays.joined(clocks, ":00")
    if rest_length:
        rests = arrays.Distinct(part(-rest_length, 0))
        clocks = arrays.joined(clocks, each(rests, lambda rest: _time(f"00:00:00{rest}")[8:]))
    return part(0, -length - 1), clocks


def _cut_by_value(column: pa.Array) -> tuple[pa.Array, pa.Array]:
    if b":" not in arrays.content(column).to_pybytes():
        column = arrays.mapped(column, lambda text: _COMPACT.sub(r"\1T\2:\3:\4\5", text))
    parts = pc.extract_regex(column, _DAY_AND_TIME)
    return parts.field("day"), each(arrays.Distinct(parts.field("time")), _time)


def _date(day_first: bool, text: str) -> str:
    if len(text) > _LONGEST and len(text := text.strip()) > _LONGEST:
        raise ValueError
    return _short_date(text, day_first)


@lru_cache(maxsize=20_000)
def _short_date(text: str, day_first: bool) -> str:
    day, clock = _split(" ".join(text.split())).groups()  # type: ignore[union-attr]
    if clock and not _time(clock).removeprefix("00:00:00").startswith(("+", "-")) and _time(clock) != "00:00:00":
        raise ValueError("it has a time of day; declare the column as datetime")
    if not day:
        return ""
    if any(character.isdigit() and not character.isascii() for character in day):
        raise ValueError
    if not (match := next(filter(None, (spelling.fullmatch(day.lower()) for spelling in _SPELLINGS)), None)):
        raise ValueError("it may be a spreadsheet's day number; have it formatted as a date" * _is_serial(day))
    parts = match.groupdict()
    if "first" in parts:
        parts["day"], parts["month"] = (parts["first"], parts["second"])[:: 1 if day_first else -1]
    month = int(parts["month"]) if parts["month"].isdecimal() else _MONTHS.get(parts["month"], 0)
    year = _year(parts["year"])
    try:
        return date(year, month, int(parts["day"])).isoformat()
    except ValueError:
        raise ValueError("there is no such day") from None


def _is_serial(text: str) -> bool:
    return bool(re.fullmatch(r"[2-6]\d{4}([.,]\d+)?", text))


def _year(digits: str) -> int:
    year = int(digits)
    if len(digits) == 4:
        return year
    if 50 <= year < 70:
        raise ValueError(f"the year may be 19{digits} or 20{digits}")
    return year + (2000 if year < 50 else 1900)


@lru_cache(maxsize=20_000)
def _time(text: str) -> str:
    if not text:
        return "00:00:00"
    if not (match := _TIME.fullmatch(" ".join(text.lower().split()))):
        raise ValueError
    hour, minute, second, fraction, half, utc, offset_hours, offset_minutes = match.groups("")
    if fraction[6:].strip("0"):
        raise ValueError("it is finer than a microsecond; declare the column as string")
    if (half and not 1 <= int(hour) <= 12) or abs(int(offset_hours or 0)) > 14 or int(offset_minutes or 0) > 59:
        raise ValueError
    hours = int(hour) % 12 + 12 * (half == "p") if half else int(hour)
    clock = time(hours, int(minute), int(second or 0), int(fraction[:6].ljust(6, "0"))).isoformat()
    return clock + ("+00:00" if utc else f"{offset_hours}:{offset_minutes or '00'}" if offset_hours else "")
