"""Numbers as people write them.

A column has few shapes, such as `9.999,99-`, however many values it has. Each shape is checked once, and Arrow then
strips what is not digits from all values together.
"""

import re
from decimal import Decimal
from functools import lru_cache, partial
from typing import NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.declared.reading import Reading, Unreadable, cast, each

_TO_POINT = bytes.maketrans(b",", b".")
_CURRENCY = r"[€$£¥₽₹₴]|EUR|USD|GBP|CHF|RUB|PLN|CZK|zł|Kč|kr|Ft|руб"
_AROUND_DIGITS = re.compile(rf"(?P<sign>[-+−–]?|\(\))(?P<currency>{_CURRENCY}|)|({_CURRENCY})(?P<late>[-+−–]|\(\))")
_PARTS = re.compile(r"([^9.,]*)([9.,](?:.*9)?)([^9.,]*)", re.DOTALL)
_EXPONENT = re.compile(r"\s*[-+]?[0-9]+(?:([.,])[0-9]+)?[eE][-+]?[0-9]{1,3}\s*")
_INT_DIGITS = 18  # any number of so many fits 64 bits
_LONGEST = 1_100  # the smallest float, written out, fits


class _Form(NamedTuple):
    negative: bool = False
    grouped: bool = False
    currency: str = ""


def read_decimals(column: pa.Array, mark: str, exact_digits: bool = True) -> Reading:
    """Plain digits with a point and a minus sign; the places after the point stay as written."""
    shapes = (distinct := arrays.shapes(column)).values
    if any(shape.endswith("руб.") for shape in shapes):  # that point is no mark
        return read_decimals(pc.replace_substring(column, "руб.", "руб "), mark, exact_digits)
    spelled = any("." in shape or "," in shape for shape in shapes)
    if any("9e" in shape or "9E" in shape for shape in shapes):
        column = each(arrays.Distinct(column), partial(_without_exponent, mark=mark, exact_digits=exact_digits))
        shapes = (distinct := arrays.shapes(column)).values

    def where(flags: list[bool]) -> pa.Array:
        return distinct.spread(flags, arrays.flags)

    found = [_form(shape, mark) if len(shape) < _LONGEST else None for shape in shapes]
    if None in found:
        raise Unreadable(distinct.first(shapes[found.index(None)]))
    characters, longest = set("".join(shapes)), max(map(len, shapes), default=0)
    forms = [form for form in found if form]
    for character in sorted(characters - {"9", mark}):
        column = pc.replace_substring(column, character, "")
    if spelled and mark == ",":
        column = arrays.translated(column, _TO_POINT)
    zero_first = pc.starts_with(column, "0")
    if zero_first.true_count and any(form.grouped for form in forms):
        bad = pc.and_(zero_first, where([form.grouped for form in forms]))  # 0.125 is never 125
        if bad.true_count:
            raise Unreadable(arrays.first(bad))
    if zero_first.true_count or any(f"9{mark}" not in shape and mark in shape for shape in shapes):
        trimmed = pc.ascii_ltrim(column, "0")
        lacks_zero = pc.or_(pc.starts_with(trimmed, "."), pc.and_(zero_first, arrays.is_empty(trimmed)))
        column = _prefixed("0", trimmed, lacks_zero)
    if any(form.negative for form in forms):
        column = _prefixed("-", column, where([form.negative for form in forms]))
    currencies = frozenset(form.currency for form in forms if form.currency)
    return Reading(column, spelled, currencies, fits_int=mark not in characters and longest <= _INT_DIGITS)


def read_ints(column: pa.Array, mark: str) -> Reading:
    """Leaves fractions in: that 1.250 is not whole is no proof that 1250 was meant."""
    reading = read_decimals(column, mark)
    if not reading.spelled:
        return reading
    trimmed = pc.ascii_rtrim(pc.ascii_rtrim(reading.texts, "0"), ".")
    return reading._replace(texts=pc.if_else(pc.match_substring(reading.texts, "."), trimmed, reading.texts))


def read_floats(column: pa.Array, mark: str) -> Reading:
    reading = read_decimals(column, mark, exact_digits=False)
    numbers = cast(reading.texts, pa.float64())
    if (infinite := pc.is_inf(numbers)).true_count:
        raise Unreadable(arrays.first(infinite), "it is too large")
    texts = numbers.cast(arrays.TEXT)
    whole = pc.ascii_is_decimal(pc.ascii_ltrim(texts, "-"))
    if whole.true_count:  # so that whoever reads the lake sees a float
        texts = pc.if_else(whole, arrays.joined(texts, ".0"), texts)
    return reading._replace(texts=pc.coalesce(texts, arrays.scalar("")))


def _prefixed(prefix: str, column: pa.Array, where: pa.Array) -> pa.Array:
    return pc.if_else(where, arrays.joined(prefix, column), column) if where.true_count else column


@lru_cache(maxsize=4096)
def _form(shape: str, mark: str) -> _Form | None:
    if not shape.strip():
        return _Form()
    if not (parts := _PARTS.fullmatch(shape)):
        return None
    before, digits, after = parts.groups()
    around = _AROUND_DIGITS.fullmatch("".join((before + after).split()).replace("(", "", 1).replace(")", "()", 1))
    if not around or before.count("(") != after.count(")") or "(" in after or ")" in before:
        return None
    whole, has_mark, fraction = digits.partition(mark)
    other = "." if mark == "," else ","
    grouped = re.fullmatch(rf"9{{1,3}}([{other}'’ \xa0\u2009\u202f])999(\1(999))*|99?(,99)+,999", whole)
    if (whole.strip("9") and not grouped) or (has_mark and (not fraction or fraction.strip("9"))):
        return None
    return _Form((around["sign"] or around["late"] or "+") != "+", bool(grouped), around["currency"] or around[3] or "")


def _without_exponent(text: str, mark: str, exact_digits: bool) -> str:
    if not (match := _EXPONENT.fullmatch(text)) or match[1] not in (None, mark):
        return text
    number = Decimal(text.replace(",", "."))
    if exact_digits and number.adjusted() >= 11 and int(number.as_tuple().exponent) > 0:
        raise ValueError("its last digits are lost, as when a spreadsheet saves a long number")
    return format(number, "f").replace(".", mark)
