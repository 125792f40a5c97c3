"""The right-hand side of a modify rule: a value, `@(1,field)`, `^context.path` or `=function(arguments)`."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

from lake_pipeline.jolt.errors import SpecError, nearest
from lake_pipeline.jolt.functions import FUNCTIONS, Function, Unsupported
from lake_pipeline.jolt.syntax.attributes import DOLLAR, is_fixed
from lake_pipeline.jolt.syntax.keys import Lookup, Segment, parse_path, trim
from lake_pipeline.jolt.values import Json, as_number, finite

_CALL = re.compile(r"(=?)(\w+)(?:\((.*)\))?", re.DOTALL)
_MAX_CALL_DEPTH = 50


@dataclass(frozen=True)
class Value:
    value: Json


@dataclass(frozen=True)
class FromContext:
    path: tuple[Segment, ...]


@dataclass(frozen=True)
class Current:
    """The argument of a function that is named without brackets."""


@dataclass(frozen=True)
class Call:
    name: str
    function: Function
    arguments: tuple["Expression", ...]


Expression = Value | Lookup | FromContext | Current | Call


def parse_expression(text: str) -> Expression:
    if not text.startswith("="):
        return _reference(text) or Value(text)
    found = _CALL.fullmatch(text)
    if not found:
        hint = "Write =name or =name(arguments), and close the bracket."
        if _CALL.fullmatch(text.replace(" ", "")):
            hint = "Remove the spaces outside the brackets."
        raise SpecError(f'"{text}" is not a function call', hint)
    return _call(found[2], found[3], 0)


def _reference(text: str) -> Lookup | FromContext | None:
    if text.startswith("^"):
        return FromContext(parse_path(text[1:]))
    if not text.startswith("@"):
        return None
    last = parse_path(text)[-1]
    if not isinstance(last, Lookup):
        raise SpecError(f'"{text}" goes on after its lookup', "Put the whole path inside, as in @(1,customer.name).")
    return last


def _call(name: str, inside: str | None, depth: int) -> Call:
    if name not in FUNCTIONS:
        hint = "docs/jolt.md lists the functions; one of your own needs its module under `plugins` in lake.yaml."
        raise SpecError(f"there is no function {name}", nearest(name, FUNCTIONS) or hint)
    if depth > _MAX_CALL_DEPTH:
        raise SpecError(f"calls are nested more than {_MAX_CALL_DEPTH} deep")
    function = FUNCTIONS[name]
    if inside is None:
        return Call(name, function, (Current(),))
    texts = [] if function.custom and not trim(inside) else _split(inside.replace(DOLLAR, "$"))
    arguments = tuple(_argument(text, depth) for text in texts)
    for position, check in function.patterns:
        pattern = arguments[position] if position < len(arguments) else None
        if isinstance(pattern, Value) and isinstance(pattern.value, str) and is_fixed(pattern.value):
            try:
                check(pattern.value)
            except Unsupported as error:
                raise SpecError(f"{name}: {error}") from None
            except ValueError:
                pass  # Java refuses it too, and the call gives no value
    return Call(name, function, arguments)


def _split(text: str) -> list[str]:
    """At the commas outside quotes and brackets."""
    arguments, start, depth, quoted = [], 0, 0, False
    for found in re.finditer(r"[(),']", text):
        if found[0] == "'":
            quoted = not quoted
        elif not quoted and found[0] != ",":
            depth = depth + 1 if found[0] == "(" else max(0, depth - 1)
        elif not quoted and not depth:
            arguments.append(trim(text[start : found.start()]))
            start = found.end()
    return [*arguments, trim(text[start:])]


def _argument(text: str, depth: int) -> Expression:
    if not text:
        return Value(None)
    if text == "'":
        raise SpecError("a quote is not closed", "Write text as 'text'.")
    if text[0] == text[-1] == "'":
        return Value(text[1:-1])
    if text.lower() in ("true", "false"):
        return Value(text.lower() == "true")
    if (found := _CALL.fullmatch(text)) and _is_call(*found.groups()):
        return _call(found[2], found[3], depth + 1)
    number = as_number(text)
    return _reference(text) or Value(text if number is None else finite(number))


def _is_call(sign: str, name: str, inside: str | None) -> bool:
    """Bare text such as `Total(EUR)` stays text, but a misspelt call must not."""
    if inside is None:
        return bool(sign) and name in FUNCTIONS
    return bool(sign or name in FUNCTIONS or re.search("[@^']", inside))


def parts(expression: Expression) -> Iterator[Expression]:
    yield expression
    for argument in expression.arguments if isinstance(expression, Call) else ():
        yield from parts(argument)


def passed_on(expression: Expression) -> Iterator[Expression]:
    """The sources of the containers that its value may be or hold."""
    if isinstance(expression, Call):
        for argument in expression.arguments if expression.function.passes_on else ():
            yield from passed_on(argument)
    elif not isinstance(expression, Value) or isinstance(expression.value, dict | list):
        yield expression
