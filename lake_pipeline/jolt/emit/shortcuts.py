"""Calls written out in place, for the types that they nearly always meet. Other values go to the function itself."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import NamedTuple

from lake_pipeline.jolt.emit.code import Code
from lake_pipeline.jolt.functions import lists, regex, strings
from lake_pipeline.jolt.syntax.expressions import Call
from lake_pipeline.jolt.values import BLANKS, MISSING, Json

_TO_WHOLE = 1.5 * 2**52  # adding it and taking it away rounds a float to the nearest whole number


class Argument(NamedTuple):
    code: str
    constant: Json  # MISSING unless the spec gives it

    def of_type(self, *kinds: type) -> str:
        """A condition; empty if it always holds."""
        if self.constant is not MISSING:
            return "" if type(self.constant) in kinds else "False"
        return "(" + " or ".join(f"type({self.code}) is {kind.__name__}" for kind in kinds) + ")"


class Shortcut(NamedTuple):
    conditions: list[str]
    value: str


Shortcuts = Iterator[Shortcut]

# Function: the conditions on its one argument {0}, and the value under each.
_ONE_ARGUMENT = {
    "toUpper": {"type({0}) is str": "{0}.upper()"},
    "toLower": {"type({0}) is str": "{0}.lower()"},
    "trim": {"type({0}) is str": f"{{0}}.strip({BLANKS!r})"},
    "toString": {"type({0}) is int": "f'{{{0}}}'", "type({0}) is str": "{0}"},
    "toInteger": {"type({0}) is str and {0}.isdecimal() and len({0}) < 19": "int({0})", "type({0}) is int": "{0}"},
    "toDouble": {
        "type({0}) is str and {0}.replace('.', '', 1).isdigit() and {0}.isascii() and len({0}) < 300": "float({0})",
        "type({0}) is float and {0} - {0} == 0.0": "{0}",
    },
    "size": {"type({0}) is list or type({0}) is str": "len({0})"},
    "firstElement": {"type({0}) is list and {0}": "{0}[0]"},
    "lastElement": {"type({0}) is list and {0}": "{0}[-1]"},
    "notNull": {"{0} is not None": "{0}"},
}
_SAME = {"toLong": "toInteger", "longSum": "intSum", "longSubtract": "intSubtract"}


def shortcuts(code: Code, call: Call, arguments: list[Argument]) -> Shortcuts:
    name = _SAME.get(call.name, call.name)
    if len(arguments) == 1 and arguments[0].constant is MISSING:
        for condition, value in _ONE_ARGUMENT.get(name, {}).items():
            yield Shortcut([condition.format(arguments[0].code)], value.format(arguments[0].code))
        if call.function.of_text and "type({0}) is str" not in _ONE_ARGUMENT.get(name, {}):
            yield Shortcut([arguments[0].of_type(str)], f"{code.use(call.function.of_text)}({arguments[0].code})")
        yield from _on_container(code, call, arguments[0].code)
    elif 1 < len(arguments) <= _MOST_ARGUMENTS and len(arguments) in call.function.counts:
        yield from _SEVERAL_ARGUMENTS.get(name, _prepared)(code, call, arguments)
        if call.function.of_list:
            yield Shortcut([], f"{code.use(call.function.of_list)}([{', '.join(a.code for a in arguments)}])")


def _on_container(code: Code, call: Call, value: str) -> Shortcuts:
    if call.name in ("squashNulls", "recursivelySquashNulls"):
        yield Shortcut([f"(type({value}) is str or type({value}) is int)"], value)
        yield Shortcut([value], f"{code.use(lists.squash)}({value}, {call.name != 'squashNulls'})")
    elif call.function.of_list:
        yield Shortcut([f"type({value}) is list", value], f"{code.use(call.function.of_list)}({value})")
    elif call.function.body:
        counts = call.function.counts
        fits = f"type({value}) is list and {counts.start} <= len({value}) < {min(counts.stop, 2**30)}"
        yield Shortcut([fits], f"{code.use(call.function.body)}(*{value})")


def _prepared(code: Code, call: Call, arguments: list[Argument]) -> Shortcuts:
    """With its patterns and zones constant, a function is set up once."""
    value, *options = arguments
    if call.function.prepare and all(type(option.constant) is str for option in options):
        with suppress(ValueError):
            convert = call.function.prepare(*(option.constant for option in options))
            yield Shortcut([], f"{code.use(convert)}({value.code})")


def _split(code: Code, _: Call, arguments: list[Argument]) -> Shortcuts:
    pattern, text, *rest = arguments
    if type(pattern.constant) is str and not rest:
        if text.constant is MISSING and (separator := regex.as_plain_text(pattern.constant)):
            parts = code.name("parts")
            yield Shortcut([text.of_type(str), f"({parts} := {text.code}.split({separator!r}))[-1]"], parts)
        with suppress(ValueError):
            yield Shortcut([text.of_type(str)], f"{code.use(regex.splitter(pattern.constant))}({text.code})")


def _replace(_code: Code, _: Call, arguments: list[Argument]) -> Shortcuts:
    text, old, new = arguments
    if text.constant is MISSING:
        yield Shortcut([a.of_type(str) for a in arguments], f"{text.code}.replace({old.code}, {new.code})")


def _concat(code: Code, _: Call, arguments: list[Argument]) -> Shortcuts:
    yield Shortcut([argument.of_type(str, int) for argument in arguments], code.joined(_texts(arguments)))


def _join(code: Code, _: Call, arguments: list[Argument]) -> Shortcuts:
    separator, *items = arguments
    if len(items) > 1:
        conditions = [separator.of_type(str), *(test for item in items for test in (item.of_type(str, int), item.code))]
        pieces = [piece for item in items for piece in (separator, item)][1:]
        yield Shortcut(conditions, code.joined(_texts(pieces)))
    else:
        joined = f"{code.use(strings.join_list)}({separator.code}, {items[0].code})"
        yield Shortcut([separator.of_type(str), items[0].of_type(list)], joined)


def _texts(arguments: list[Argument]) -> list[str]:
    return [argument.code if argument.constant is MISSING else repr(str(argument.constant)) for argument in arguments]


def _substring(_code: Code, _: Call, arguments: list[Argument]) -> Shortcuts:
    text, start, end = arguments
    if text.constant is MISSING:
        fits = f"0 <= {start.code} < {end.code} <= len({text.code})"
        yield Shortcut(
            [text.of_type(str), start.of_type(int), end.of_type(int), fits], f"{text.code}[{start.code}:{end.code}]"
        )


def _extreme(_code: Code, call: Call, arguments: list[Argument]) -> Shortcuts:
    left, right, *rest = arguments
    if not rest:
        numbers, beats = [left.of_type(float, int), right.of_type(float, int)], ">" if call.name == "max" else "<"
        for winner, loser in ((left.code, right.code), (right.code, left.code)):
            yield Shortcut([*numbers, f"{winner} {beats} {loser}", f"{winner} - {winner} == 0"], winner)


def _pad(_code: Code, call: Call, arguments: list[Argument]) -> Shortcuts:
    text, *options = arguments
    if (
        text.constant is MISSING
        and len(options) == 2
        and call.function.call("", *(o.constant for o in options)) != MISSING
    ):
        method = "rjust" if call.name == "leftPad" else "ljust"
        yield Shortcut([text.of_type(str)], f"{text.code}.{method}({options[0].code}, {options[1].code})")


def _on_integers(operator: str) -> Callable[[Code, Call, list[Argument]], Shortcuts]:
    def write(_code: Code, _: Call, arguments: list[Argument]) -> Shortcuts:
        yield Shortcut(
            [argument.of_type(int) for argument in arguments], f" {operator} ".join(a.code for a in arguments)
        )

    return write


def _on_doubles(operator: str) -> Callable[[Code, Call, list[Argument]], Shortcuts]:
    def write(code: Code, call: Call, arguments: list[Argument]) -> Shortcuts:
        if call.name == "multiply":
            yield from _on_integers("*")(code, call, arguments)
        result, (first, *rest) = code.name("number"), (argument.code for argument in arguments)
        formula = f" {operator} ".join([f"0.0 + {first}" if operator == "+" else f"1.0 * {first}", *rest])
        conditions = [argument.of_type(float, int) for argument in arguments] + (rest if operator == "/" else [])
        yield Shortcut([*conditions, f"({result} := {formula}) - {result} == 0.0"], result)

    return write


def _rounded(code: Code, call: Call, arguments: list[Argument]) -> Shortcuts:
    """Away from a tie, every HALF mode gives the nearest, and a float's error cannot change which that is."""
    places, *mode, left, right = arguments
    if type(places.constant) is not int or not 0 <= places.constant < 10:
        return
    if mode and mode[0].constant not in ("HALF_UP", "HALF_DOWN", "HALF_EVEN"):
        return
    scale, scaled, whole = 10.0**places.constant, code.name("number"), code.name("number")
    conditions = [left.of_type(float, int), right.of_type(float, int)]
    if call.name == "divideAndRound":
        conditions += [right.code, f"-1e11 < ({scaled} := {left.code} / {right.code} * {scale}) < 1e11"]
    else:
        conditions += [f"type({scaled} := {left.code} * {right.code}) is float"]
        conditions += [f"-1e11 < ({scaled} := {scaled} * {scale}) < 1e11"]
    conditions += [f"-0.499 < ({whole} := {scaled} + {_TO_WHOLE} - {_TO_WHOLE}) - {scaled} < 0.499"]
    yield Shortcut(conditions, f"{whole} / {scale}")
    if call.name == "divideAndRound":  # it goes by the binary value, as `round` does, and few are exact ties
        no_tie = f"({scaled} := {left.code} / {right.code}) * {2.0 ** (places.constant + 1)} % 2.0 != 1.0"
        yield Shortcut([*conditions[:3], no_tie, f"0.0 < {scaled} < 1e11"], f"round({scaled}, {places.code})")


_MOST_ARGUMENTS = 32
_SEVERAL_ARGUMENTS = {
    "concat": _concat,
    "join": _join,
    "split": _split,
    "replace": _replace,
    "leftPad": _pad,
    "rightPad": _pad,
    "min": _extreme,
    "max": _extreme,
    "substring": _substring,
    "intSum": _on_integers("+"),
    "intSubtract": _on_integers("-"),
    "doubleSum": _on_doubles("+"),
    "doubleSubtract": _on_doubles("-"),
    "multiply": _on_doubles("*"),
    "divide": _on_doubles("/"),
    "divideAndRound": _rounded,
    "multiplyAndRound": _rounded,
}
