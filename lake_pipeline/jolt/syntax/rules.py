"""The tree of rules in a step, and how each operation reads its own."""

import math
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any

from lake_pipeline.jolt.errors import Place, SpecError
from lake_pipeline.jolt.syntax import keys
from lake_pipeline.jolt.syntax.attributes import mark, unmark
from lake_pipeline.jolt.syntax.expressions import Value, parse_expression
from lake_pipeline.jolt.syntax.keys import ANY, Index, Itself, Key, KeyOf, Literal, Star, Template
from lake_pipeline.jolt.values import Json, as_index

_MODES = {"+": "overwrite", "~": "default", "_": "define"}


@dataclass(eq=False)
class Rule:
    key: Key
    place: Place
    children: list["Rule"] | None = None  # None in a leaf
    value: Any = None  # of a leaf: output paths (shift), expressions (modify), a value (default), ONE or MANY
    mode: str = ""  # modify: overwrite, default or define; default: "list" for a `key[]`
    only_if_present: bool = False  # modify: `key?`; default: `a|b`


@dataclass
class Step:
    kind: str
    place: Place
    rules: list[Rule] = field(default_factory=list)
    options: Any = None


Reader = Callable[[str, Json, Place], list[Rule]]  # one entry of a spec object, to its rules without their children


@contextmanager
def at(place: Place) -> Iterator[None]:
    """Give its place to a SpecError that has none."""
    try:
        yield
    except SpecError as error:
        if error.place is None:
            error.place, error.message = place, unmark(error.message)
        raise


def read_rules(spec: Json, place: Place, reader: Reader, check: Callable[[list[Rule]], None]) -> list[Rule]:
    if len(place.path) >= keys.MAX_NESTING:
        raise SpecError(f"the spec is nested more than {keys.MAX_NESTING} levels deep", place=place)
    rules = []
    for text, value in spec.items():
        with at(below := place.below(str(text))):
            entry = reader(literal(_key_text(text)), value, below)
        for rule in entry:
            if rule.children is not None:
                rule.children = read_rules(value, below, reader, check)
        rules += entry
    with at(place):
        check(rules)
    return rules


def literal(value: Json) -> Json:
    """A private copy of a value in the spec, with its attributes marked."""
    if isinstance(value, str):
        return mark(str(value))
    if isinstance(value, list):
        return list(map(literal, value))
    if isinstance(value, dict):
        return dict(zip(map(literal, map(_key_text, value)), map(literal, value.values()), strict=True))
    if value is None or type(value) in (bool, int, Decimal) or (type(value) is float and math.isfinite(value)):
        return value
    raise SpecError(f"{value!r} is not a JSON value")


def precedence(rule: Rule) -> tuple[int, int, str]:
    """The order in which computed keys are tried."""
    if isinstance(rule.key, Star):
        text = "*".join(rule.key.around)
        return 4 if rule.key == ANY else max(1, 5 - len(rule.key.around)), -len(text), text
    text = "".join(map(str, rule.key.parts)) if isinstance(rule.key, Template) else ""
    return 0, -len(text), text


def shift_entry(text: str, value: Json, place: Place) -> list[Rule]:
    found = [keys.parse_key(key) for key in keys.alternatives(text)]
    if isinstance(value, dict):
        if any(isinstance(key, Itself | KeyOf) for key in found):
            raise SpecError(f'"{text}" cannot have rules below it', "Give it an output path.")
        return [Rule(key, place, []) for key in found]
    targets = [] if value is None else value if isinstance(value, list) else [value]
    if not all(isinstance(target, str) for target in targets):
        hint = 'To write a constant, use "#text" as the key, or a default step.'
        raise SpecError("a shift rule takes an output path, a list of them, null or more rules", hint)
    paths = [keys.parse_path(mark(target)) for target in targets]
    for segment in (segment for path in paths for segment in path):
        if isinstance(segment, Index) and isinstance(segment.of, int):
            keys.check_index(segment.of)
    return [Rule(key, place, value=paths) for key in found]


def check_shift(rules: list[Rule]) -> None:
    check_distinct(rules)
    computed = [rule for rule in rules if isinstance(rule.key, Index | Star | Template)]
    for rule in computed:
        if isinstance(rule.key, Index) and len(computed) > 1:
            raise SpecError("a shift does not match list items by [n]", 'Write the bare index, as in "0".', rule.place)


def check_distinct(rules: list[Rule]) -> None:
    if not rules:
        raise SpecError("{} holds no rule", "Add a rule, or remove it.")
    seen: dict[Key, Rule] = {}
    for rule in rules:
        if (first := seen.setdefault(rule.key, rule)) is not rule:
            message = f'"{rule.place.path[-1]}" names the same key as "{first.place.path[-1]}"'
            raise SpecError(message, "Merge the two rules.", rule.place)


def modify_entry(text: str, value: Json, place: Place) -> list[Rule]:
    rules = [_modify_rule(key, place) for key in keys.alternatives(text)]
    for rule in rules:
        if isinstance(value, dict) and value:
            rule.children = []
        else:
            options = literal(value if isinstance(value, list) and value else [value])
            rule.value = [parse_expression(item) if isinstance(item, str) else Value(item) for item in options]
    return rules


def _modify_rule(text: str, place: Place) -> Rule:
    mode = _MODES.get(text[:1], "")
    optional = len(text) > 1 and text.endswith("?") and not text.endswith("\\?")
    key = keys.parse_key(text[bool(mode) : len(text) - optional])
    if isinstance(key, Index) and isinstance(key.of, int):
        keys.check_index(key.of)
    elif not isinstance(key, Literal | Star):
        hint = r"Use a name, a pattern with * or an index such as [0]; \\ makes the next character plain."
        raise SpecError(f'"{text}" cannot be a key in a modify step', hint)
    return Rule(key, place, mode=mode, only_if_present=optional)


def check_modify(rules: list[Rule]) -> None:
    if rules:
        check_distinct(rules)
    if len({isinstance(rule.key, Index) for rule in rules if rule.key != ANY}) > 1:
        raise SpecError("list indexes and object keys are mixed", "Write every index as [n], or none.")


def default_entry(text: str, value: Json, place: Place) -> list[Rule]:
    mode = "list" if text.endswith("[]") else ""
    name = text.replace("[]", "") if mode else text
    if "*" in name and name != "*":
        raise SpecError(f'"{name}" is a pattern, and a default step knows only a lone *', "Use modify-default.")
    rules = [Rule(keys.parse_plain_key(key), place, None, None, mode, "|" in name) for key in keys.alternatives(name)]
    for rule in rules:
        rule.children, rule.value = ([], None) if isinstance(value, dict) else (None, literal(value))
    return rules


def check_default(rules: list[Rule]) -> None:
    for rule in rules:
        for child in rule.children or () if rule.mode else ():
            if not fits_list(child):
                hint = "Below a key with [], write indexes or *."
                raise SpecError(f'"{child.place.path[-1]}" is not a list index that can be filled', hint, child.place)


def fits_list(rule: Rule) -> bool:
    """Whether a default rule can apply to the items of a list."""
    return not isinstance(rule.key, Literal) or type(as_index(rule.key.text)) is int


def remove_entry(text: str, value: Json, place: Place) -> list[Rule]:
    if not isinstance(value, dict) and not (isinstance(value, str) and not keys.trim(value)):
        raise SpecError('a remove rule takes "" or more rules', f'Write "{unmark(text)}": "".')
    return [
        Rule(keys.parse_plain_key(key), place, [] if isinstance(value, dict) else None)
        for key in keys.alternatives(text)
    ]


def cardinality_entry(text: str, value: Json, place: Place) -> list[Rule]:
    if "@" in text and (text != "@" or isinstance(value, dict)):
        raise SpecError("in a cardinality step, @ stands alone and takes ONE or MANY", "Match such a key with a *.")
    key = Itself() if text == "@" else keys.parse_plain_key(text)
    if isinstance(value, dict):
        return [Rule(key, place, [])]
    if value not in ("ONE", "MANY"):
        raise SpecError(f"{value!r} is not a cardinality", 'Write "ONE" or "MANY", in capitals.')
    return [Rule(key, place, value=value)]


def _key_text(key: object) -> str:
    if not isinstance(key, str):
        raise SpecError(f"the key {key!r} is not text")
    return key
