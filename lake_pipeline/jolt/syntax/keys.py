"""The small language of keys and paths: `a*`, `&(1,2)`, `@(2,name)`, `items[#2].id`."""

import re
from dataclasses import dataclass

from lake_pipeline.jolt.errors import SpecError
from lake_pipeline.jolt.values import BLANKS, MAX_INDEX, as_index

MAX_NESTING = 200


@dataclass(frozen=True)
class Ref:
    """`&(up,group)`: a matched key, or what one of its stars took."""

    up: int
    group: int

    def __str__(self) -> str:
        return f"&({self.up},{self.group})"


@dataclass(frozen=True)
class Literal:
    text: str


@dataclass(frozen=True)
class Template:
    parts: tuple[str | Ref, ...]


@dataclass(frozen=True)
class Star:
    around: tuple[str, ...]  # the text before, between and after the stars


@dataclass(frozen=True)
class Lookup:
    up: int
    path: tuple["Segment", ...]


@dataclass(frozen=True)
class Matches:
    """`#up`, in brackets."""

    up: int


@dataclass(frozen=True)
class Index:
    of: int | Ref | Matches | Lookup | None  # None in `[]`


@dataclass(frozen=True)
class Itself:
    """`@`"""


@dataclass(frozen=True)
class KeyOf:
    """`$`"""

    ref: Ref


@dataclass(frozen=True)
class Constant:
    """`#text`"""

    text: str


Segment = Literal | Template | Lookup | Index
Key = Segment | Star | Itself | KeyOf | Constant
ANY = Star(("", ""))

# While a key is taken apart, an escaped character of the syntax hides as a lone surrogate.
_HIDE = {ord(character): 0xDC00 + ord(character) for character in "@*$#&[]"}
_SHOW = {hidden: plain for plain, hidden in _HIDE.items()}
_ESCAPE = re.compile(r"\\(.?)", re.DOTALL)
_REFERENCE = re.compile(r"(?:([0-9]{1,9})|\(([0-9]{1,9})(?:,([0-9]{1,9})?)?\))?")
_SEGMENT = re.compile(
    r"""@\([^()]*+\)                      # a lookup ends at its bracket,
      | @[^.(](?:\\\[|[^.\[])*+           # or without one at the next dot
      | \[@\([^()]*+\)[^.\[]*+
      | \[(?:\\.?|[^.\[\\])*+
      | (?:\\.?|[^.\[\\])++""",
    re.DOTALL | re.VERBOSE,
)


def trim(text: str) -> str:
    return text.strip(BLANKS)


def alternatives(text: str) -> list[str]:
    """`a|b` as its keys."""
    return text.rstrip("|").split("|") if text.strip("|") or not text else []


def parse_key(text: str) -> Key:
    key = _ESCAPE.sub(lambda found: found[1].translate(_HIDE), text)
    if key == "@":
        return Itself()
    if key.startswith("@"):
        return _lookup(text)
    if key.startswith("$"):
        return KeyOf(_reference(key))
    if key.startswith("#"):
        return Constant(_constant(key).translate(_SHOW))
    if key.startswith("["):
        return _index(key.translate(_SHOW), key)
    if "@" in key:
        raise SpecError(f'"{text}" has an @ that is not at its start', r"Write \\@ for the character itself.")
    if "&" in key and "*" in key:
        raise SpecError(f'"{text}" mixes * and &', r"Write \\* or \\& for the character itself.")
    if "&" in key:
        parts = re.split(r"(&[0-9(),]*)", key)
        return Template(tuple(_reference(part) if "&" in part else part.translate(_SHOW) for part in parts if part))
    around = tuple(part.translate(_SHOW) for part in key.split("*"))
    return Star(around) if len(around) > 1 else Literal(around[0])


def parse_plain_key(text: str) -> Literal | Star:
    """A key of an operation that knows stars and no escapes."""
    return Star(tuple(text.split("*"))) if "*" in text else Literal(text)


def parse_path(text: str) -> tuple[Segment, ...]:
    for character in "*$":
        if character in text and f"\\{character}" not in text:
            hint = rf"Write & for a matched key, or \\{character} for the character itself."
            raise SpecError(f'the path "{text}" holds a {character}', hint)
    path = tuple(map(_segment, _SEGMENT.findall(text))) if trim(text) else ()
    if len(path) > MAX_NESTING:
        raise SpecError(f"a path has more than {MAX_NESTING} parts")
    return path


def check_index(index: int) -> None:
    if index > MAX_INDEX:
        raise SpecError(f"the list index {index} is over the limit of {MAX_INDEX:,}", "Use it as an object's key.")


def _segment(text: str) -> Segment:
    if re.match(r"\[?@\([^)]*\(", text):
        raise SpecError(f'"{text}" has brackets inside a lookup', "Write &1 instead of &(1,0).")
    segment = parse_key(text if text.startswith(("@", "[@")) else re.sub(r"\\([.\\])", r"\1", text))
    if not isinstance(segment, Segment):
        raise SpecError(f'"{text}" cannot be part of a path', rf"Write \\{text[0]} for the character itself.")
    return segment


def _reference(text: str) -> Ref:
    found = _REFERENCE.fullmatch(text, 1)
    if not found:
        sign = text[0]
        hint = rf"Write {sign}, {sign}1 or {sign}(1,2); or \\{sign} for the character itself."
        raise SpecError(f'"{text.translate(_SHOW)}" is not a reference to a key', hint)
    return Ref(int(found[1] or found[2] or 0), int(found[3] or 0))


def _constant(key: str) -> str:
    if key == "#" or (key[1] == "(" and not key.endswith(")")):
        raise SpecError(f'"{key.translate(_SHOW)}" is not a constant', "Write #text or #(text).")
    return key[2:-1] if key[1] == "(" else key[1:]


def _index(text: str, key: str) -> Index:
    inside = text[1:-1]
    if key.count("[") == key.count("]") == 1 and key.endswith("]"):
        if not inside:
            return Index(None)
        if inside[0] in "&@":
            return Index(_reference(inside) if inside[0] == "&" else _lookup(inside))
        if re.fullmatch("#[0-9]{0,9}", inside):
            return Index(Matches(int(inside[1:] or 0)))
        if (number := as_index(inside)) is not None:
            return Index(int(number))
    raise SpecError(f'"{text}" is not a list index', "Write [], [0], [&1], [#2] or [@(1,field)].")


def _lookup(text: str) -> Lookup:
    inside = text[2:-1] if text.startswith("@(") and text.endswith(")") else text[1:]
    if "@" in inside or "*" in inside or "[]" in inside:
        raise SpecError(f'the lookup "{text}" holds @, * or []', "A lookup names one value, as in @(1,items[0].id).")
    found = re.fullmatch(r"([0-9]{1,9})(?:,(.*))?|([^0-9].*)", inside, re.DOTALL)
    if not found or (text.startswith("@(") and not text.endswith(")")):
        raise SpecError(f'"{text}" is not a lookup', "Write @(levels up,path), as in @(1,name).")
    return Lookup(int(found[1] or 0), parse_path(found[2] or found[3] or ""))
