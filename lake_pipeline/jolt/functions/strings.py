"""Functions on text."""

import os

from lake_pipeline.jolt.functions import regex
from lake_pipeline.jolt.functions.registry import Converter, each, listed, over, plain, prepared, spread
from lake_pipeline.jolt.values import BLANKS, MISSING, Json, as_text

_MAX_WIDTH = 500
_BOOLEANS = {"true": True, "false": False}


@each("toUpper")
def to_upper(text: Json) -> Json:
    return text.upper() if type(text) is str else MISSING


@each("toLower")
def to_lower(text: Json) -> Json:
    return text.lower() if type(text) is str else MISSING


@each("trim")
def trim(text: Json) -> Json:
    return text.strip(BLANKS) if type(text) is str else MISSING


@each("toString")
def to_string(value: Json) -> Json:
    return as_text(value)


@each("toBoolean")
def to_boolean(value: Json) -> Json:
    if type(value) is str:
        return _BOOLEANS.get(value.lower(), MISSING)
    return value if type(value) is bool else MISSING


@listed("concat")
def concat(values: list[Json]) -> Json:
    return "".join([value if type(value) is str else as_text(value) for value in values if value is not None])


@spread("join")
def join(separator: Json, first: Json, *rest: Json) -> Json:
    items = [first, *rest] if rest else first
    return join_list(separator, items) if type(separator) is str and type(items) is list else MISSING


def join_list(separator: str, items: list[Json]) -> str:
    for item in items:
        if type(item) is not str or not item:
            break
    else:
        return separator.join(items)
    texts = [item if type(item) is str else as_text(item) for item in items if item is not None and item != ""]
    if texts and items[-1] in (None, ""):
        texts.append("")  # Java leaves the separator that it wrote before the skipped item
    return separator.join(texts)


@spread("split", patterns=((0, regex.translate),), passes_on=True)
def split(pattern: Json, first: Json, *rest: Json) -> Json:
    if type(pattern) is not str:
        return MISSING
    try:
        if type(first) is str and not rest:
            return regex.splitter(pattern)(first)
        if rest or type(first) is list:
            items = (first, *rest) if rest else first
            return over(items, lambda item: regex.splitter(pattern)(item) if type(item) is str else MISSING)
    except ValueError:
        pass
    return MISSING


@spread("substring")
def substring(text: Json, start: Json, end: Json) -> Json:
    fits = type(text) is str and type(start) is int and type(end) is int and 0 <= start < end <= len(text)
    return text[start:end] if fits else MISSING


@spread("leftPad")
def left_pad(text: Json, width: Json, filler: Json = MISSING, *_: Json) -> Json:
    return _pad(str.rjust, text, width, filler)


@spread("rightPad")
def right_pad(text: Json, width: Json, filler: Json = MISSING, *_: Json) -> Json:
    return _pad(str.ljust, text, width, filler)


def _pad(justify: Json, text: Json, width: Json, filler: Json) -> Json:
    if type(width) is list and filler is MISSING and len(width) > 1:
        width, filler = width[:2]
    if type(text) is str and type(width) is int and type(filler) is str and len(filler) == 1:
        return justify(text, width, filler) if 0 < width <= _MAX_WIDTH else MISSING
    return MISSING


@spread("replace")
def replace(text: Json, old: Json, new: Json) -> Json:
    return text.replace(old, new) if type(text) is type(old) is type(new) is str else MISSING


@prepared("replaceAll", patterns=((1, regex.translate),))
def replace_all(pattern: str, replacement: str) -> Converter:
    substitute, by_byte = regex.replacer(pattern, replacement), regex.byte_table(pattern, replacement)

    def convert(text: Json) -> Json:
        if by_byte and type(text) is str and text.isascii():
            return text.encode().translate(by_byte[0], by_byte[1]).decode()
        try:
            return substitute(text) if type(text) is str else MISSING
        except ValueError:
            return MISSING

    return convert


@plain("uuid")
def uuid(*_: Json) -> Json:
    digits = os.urandom(16).hex()  # version 4, at a third of the cost of uuid.uuid4
    variant = "89ab"[int(digits[16], 16) % 4]
    return f"{digits[:8]}-{digits[8:12]}-4{digits[13:16]}-{variant}{digits[17:20]}-{digits[20:]}"
