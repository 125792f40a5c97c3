"""A feed's `pattern` and `date_from_name`. Both ignore letter case, and folders unless they hold a slash."""

import re
from datetime import date, datetime
from fnmatch import fnmatchcase
from functools import cache

_PARTS = {
    "*": ".*?",
    "?": ".",
    "%%": "%",
    "%Y": r"((?:19|20)\d\d)",
    "%y": r"(\d\d)",
    "%m": r"(1[0-2]|0[1-9]|(?<!\d)[1-9](?!\d))",
    "%d": r"([12]\d|3[01]|0[1-9]|(?<!\d)[1-9](?!\d))",
    "%j": r"([0-3]\d\d)",
    "%b": "([a-z]{3})",
    "%B": "([a-z]{3,9})",
    "%H": r"(\d\d)",
    "%M": r"(\d\d)",
    "%S": r"(\d\d)",
}


def matches(pattern: str, name: str) -> bool:
    return fnmatchcase(_subject(pattern, name).lower(), pattern.lower())


def date_in_name(pattern: str, name: str) -> date | None:
    regexes, directives = compile_date_pattern(pattern)
    found = next(filter(None, (regex.fullmatch(_subject(pattern, name)) for regex in regexes)), None)
    if not found:
        return None
    try:
        day = datetime.strptime(" ".join(found.groups()), directives).date()
    except ValueError:
        return None
    is_day_366_of_365 = "%j" in directives and f"{day:%j}" not in found.groups()
    return None if is_day_366_of_365 else day


@cache
def compile_date_pattern(pattern: str) -> tuple[list[re.Pattern[str]], str]:
    """Regexes with a group for each directive, the likelier first, and the strptime format of those groups."""
    tokens = re.findall("%.?|.", pattern)
    directives = [token for token in tokens if token.startswith("%") and token != "%%"]
    known = " ".join(token for token in _PARTS if token[-1].isalpha())
    if not _PARTS.keys() >= set(directives) or len(set(directives)) < len(directives):
        raise ValueError(f"use each of these at most once: {known}")
    if not {"%Y", "%y"} & set(directives):
        raise ValueError('needs a year, as in "orders_%Y%m%d*"')
    if "%d" in directives and not {"%m", "%b", "%B"} & set(directives):
        raise ValueError("has a day but no month; the month is %m, and %M is the minute")
    parts = [_PARTS.get(token) or re.escape(token) for token in tokens]
    first = tokens.index(directives[0])
    if first and tokens[first - 1] == "*":
        parts[first] = r"(?<!\d)" + parts[first]  # a date does not start in the middle of a number
    end = tokens.index(directives[-1]) + 1
    ends_the_number = [*parts[:end], r"(?!\d)", *parts[end:]]
    # A time may follow the date at once, but %y must not take the 20 of 2026.
    tries = [ends_the_number] if directives[-1] == "%y" else [ends_the_number, parts]
    return [re.compile("".join(each), re.I | re.S) for each in tries], " ".join(directives)


def _subject(pattern: str, name: str) -> str:
    return name if "/" in pattern else name.rpartition("/")[2]
