"""A DateTimeFormatter pattern taken apart. ValueError is for what Java refuses as well."""

import re
from typing import NamedTuple

from lake_pipeline.jolt.functions.registry import Unsupported

_TOKEN = re.compile(r"'((?:[^']|'')*+)'|([a-zA-Z])\2*|(.)", re.DOTALL)
_MOST_LETTERS = {
    **dict.fromkeys("dHhKkmswV", 2),
    **dict.fromkeys("GMLQqEecXxZ", 5),
    **dict.fromkeys("yuYnNAgp", 19),
    **dict.fromkeys("aFW", 1),
    "D": 3,
    "S": 9,
    "z": 4,
    "O": 4,
    "v": 4,
    "B": 5,
}
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]


class Field(NamedTuple):
    letter: str  # or [ and ], around an optional section
    width: int


def fields(pattern: str) -> list[str | Field]:
    found: list[str | Field] = []
    depth = 0
    for token in _TOKEN.finditer(pattern):
        quoted, letter, other = token.groups()
        if letter:
            found.append(_checked(letter, len(token[0]), pattern))
        elif quoted is not None:
            found.append(quoted.replace("''", "'") or "'")
        elif other in "'{}#" or (other == "]" and not depth):
            raise ValueError(f"{other} cannot stand here")
        else:
            depth += (other == "[") - (other == "]")
            found.append(Field(other, 1) if other in "[]" else other)
    for field in found:
        if isinstance(field, Field) and (field.letter in "gpvB" or field == ("z", 4)):
            raise Unsupported(f"{field.letter * field.width} in the date pattern {pattern!r} is not supported")
    return found + [Field("]", 1)] * depth


def _checked(letter: str, width: int, pattern: str) -> Field:
    if width > _MOST_LETTERS.get(letter, 0) or letter * width in ("V", "OO", "OOO", "cc", "vv", "vvv"):
        raise ValueError(f"{letter * width} in {pattern!r} is no field")
    return Field({"L": "M", "q": "Q", "c": "e"}.get(letter, letter), width)


def names(field: Field) -> list[str] | None:
    """The words for a field's values, from the lowest, if it is written in words."""
    letter, width = field
    if letter == "a":
        return ["AM", "PM"]
    if letter == "G":
        return {4: ["Before Christ", "Anno Domini"], 5: ["B", "A"]}.get(width, ["BC", "AD"])
    if letter == "Q" and width in (3, 4):
        return [f"{nth} quarter" if width == 4 else f"Q{nth[0]}" for nth in ("1st", "2nd", "3rd", "4th")]
    if letter == "E" or (letter in "Me" and width > 2):
        return [name[: {4: None, 5: 1}.get(width, 3)] for name in (_MONTHS if letter == "M" else _DAYS)]
    return None
