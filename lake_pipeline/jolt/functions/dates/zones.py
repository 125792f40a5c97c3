"""Time zones by their Java ids."""

import re
from datetime import UTC, timedelta, timezone, tzinfo
from functools import lru_cache

_OFFSET = re.compile(r"(UTC|GMT|UT|)(?:([+-])(\d|\d\d(?:\d\d){0,2}|\d\d(?::\d\d){1,2}))?", re.ASCII)
_NOT_IN_JAVA = ("EST", "MST", "HST", "ROC", "Factory", "localtime", "posixrules")


@lru_cache(256)
def zone_named(name: str) -> tzinfo:
    """`str` of the result is its id."""
    if name == "Z":
        return timezone(timedelta(), "Z")
    if name and (found := _OFFSET.fullmatch(name)):
        prefix, sign, digits = found.groups("")
        hours, minutes, seconds = map(int, re.findall("..", digits.replace(":", "").zfill(2).ljust(6, "0")))
        offset = timedelta(hours=hours, minutes=minutes, seconds=seconds) * (-1 if sign == "-" else 1)
        if abs(offset) > timedelta(hours=18) or minutes > 59 or seconds > 59:
            raise ValueError(f"{name} is out of range")
        full = prefix + offset_text(offset, 5, "" if prefix else "Z")
        return UTC if full == "UTC" else timezone(offset, full)
    if name in _NOT_IN_JAVA:
        raise ValueError(f"there is no zone {name}")
    from zoneinfo import ZoneInfo

    try:
        return ZoneInfo(name)
    except (KeyError, OSError):
        raise ValueError(f"there is no zone {name}") from None


@lru_cache(256)
def offset_text(offset: timedelta, letters: int, zero: str | None) -> str:
    """An offset as that many `x` print it."""
    if not offset and zero is not None:
        return zero
    hours, rest = divmod(abs(offset).seconds, 3600)
    minutes, seconds = divmod(rest, 60)
    parts = [hours, minutes, seconds][: 3 if seconds and letters > 3 else 2 if minutes or letters > 1 else 1]
    return ("-" if offset.days < 0 else "+") + (":" if letters in (3, 5) else "").join(f"{part:02}" for part in parts)
