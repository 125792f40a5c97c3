"""Excel's values as a person would type them."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, time, timedelta
from decimal import Decimal
from typing import Any

import msgspec
from python_calamine import CellError

_SPELLED_BY_JSON = frozenset({float, int, bool, date, datetime, time, str})  # of texts, only the empty one
_PADDING = re.compile(r'(?:0|[- /()+]|\\.|"[^"]*")+')
_FORMAT_PART = re.compile(r'\\(.)|"([^"]*)"|(.)')


@dataclass
class Hidden:
    """What calamine leaves out about a sheet's cells. Rows and columns count from 0."""

    padded: dict[int, dict[int, str]] = field(default_factory=lambda: defaultdict(dict))  # formats by column and row
    uncalculated: list[tuple[int, int]] = field(default_factory=list)  # row and column


def padding(number_format: str) -> str | None:
    """The format, if it makes a code of a number, as `00000` or `000-0000` do."""
    positive = re.sub(r"\[[^]]*\]", "", number_format.partition(";")[0])
    if _PADDING.fullmatch(positive) and sum(match[3] == "0" for match in _FORMAT_PART.finditer(positive)) > 1:
        return positive
    return None


def padded(number: str, number_format: str) -> str:
    if not number.isdecimal():
        return number
    if not number_format.strip("0"):
        return number.zfill(len(number_format))
    parts = _FORMAT_PART.findall(number_format)
    slots = sum(plain == "0" for _, _, plain in parts)
    digits = number.zfill(slots)
    fill = iter([digits[: len(digits) - slots + 1], *digits[len(digits) - slots + 1 :]])
    return "".join(next(fill) if plain == "0" else escaped + quoted + plain for escaped, quoted, plain in parts)


def column_texts(values: Sequence[Any]) -> Sequence[str]:
    types = set(map(type, values))
    if types == {str}:
        return values
    has_text = str in types and any(value for value in values if type(value) is str)
    if has_text or not types <= _SPELLED_BY_JSON:
        return [_TEXT[type(value)](value) for value in values]
    # One call spells the whole column, several times as fast as one for each value.
    spelled = msgspec.json.encode(values).decode()[1:-1].replace('"', "") + ","
    texts = spelled.replace("-0.0,", "0,").replace(".0,", ",").split(",")[:-1]
    if float in types and ("e" in spelled or max(map(len, texts)) > 15):
        return [
            _number(value) if (len(text) > 15 or "e" in text) and type(value) is float else text
            for text, value in zip(texts, values, strict=True)
        ]
    return texts


def _number(number: float) -> str:
    if number.is_integer() and -(2**53) <= number <= 2**53:
        return str(int(number))
    text = f"{number:.15g}"  # Excel shows 15 digits; the rest is noise
    return format(Decimal(text), "f") if "e" in text else text


def _duration(duration: timedelta) -> str:
    minutes, seconds = divmod(round(abs(duration.total_seconds())), 60)
    return f"{'-' * (duration < timedelta())}{minutes // 60:02}:{minutes % 60:02}:{seconds:02}"


_TEXT: dict[type, Callable[[Any], str]] = {
    str: str,
    int: str,
    float: _number,
    bool: {True: "true", False: "false"}.__getitem__,
    date: date.isoformat,
    datetime: datetime.isoformat,
    time: time.isoformat,
    timedelta: _duration,
    CellError: lambda error: str(error.value),
}
