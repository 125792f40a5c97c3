"""Code for the values that modify rules write."""

from lake_pipeline.jolt.analysis.levels import Level, Unreachable
from lake_pipeline.jolt.emit.code import Code
from lake_pipeline.jolt.emit.shortcuts import Argument, shortcuts
from lake_pipeline.jolt.emit.terms import Terms
from lake_pipeline.jolt.functions import regex
from lake_pipeline.jolt.runtime.writing import own
from lake_pipeline.jolt.syntax.attributes import is_fixed
from lake_pipeline.jolt.syntax.expressions import Call, Current, Expression, FromContext, Value, parts
from lake_pipeline.jolt.syntax.keys import Lookup
from lake_pipeline.jolt.values import MISSING

_PICKERS = {("firstElement", 1), ("lastElement", 1), ("elementAt", 2)}
_REGEX_ARGUMENTS = {("split", 0), ("replaceAll", 1), ("replaceAll", 2)}


class Expressions(Terms):
    def __init__(self, code: Code, optimise: bool) -> None:
        super().__init__(code)
        self._optimise = optimise

    def first(self, options: list[Expression], level: Level, absent: str) -> tuple[str, str]:
        """The first option that gives a value, and the condition that one did."""
        code = self.code
        options = [option for option in options if _is_reachable(option, level)]
        if len(options) == 1 and isinstance(options[0], Value):
            return self._kept(options[0], level, absent, "MISSING"), ""
        if len(options) == 1:
            result = code.let("result", self._kept(options[0], level, absent, "MISSING"))
            return result, f"{result} is not MISSING"
        code.line(f"{(result := code.name('result'))} = MISSING")
        for position, option in enumerate(options):
            with code.when(f"{result} is MISSING" if position else ""):
                code.line(f"{result} = {self._kept(option, level, absent, 'MISSING')}")
        return result, f"{result} is not MISSING"

    def _kept(self, expression: Expression, level: Level, absent: str, nothing: str) -> str:
        """A value that may end up in the document, and so must not belong to the spec or the context."""
        value = self._value(expression, level, absent, nothing)
        borrowed = isinstance(expression, FromContext) or _picks_from_context(expression)
        is_container = isinstance(expression, Value) and isinstance(expression.value, dict | list)
        return self._own(value) if borrowed or is_container else value

    def _own(self, value: str) -> str:
        code = self.code
        copies = code.once(code.per_document, own, lambda: code.let("copies", "{}"))
        value = code.let("found", value)
        return f"{value} if type({value}) is str else {code.use(own)}({value}, {copies})"

    def _value(self, expression: Expression, level: Level, absent: str, nothing: str) -> str:
        """`absent` is the condition that the rule's slot is, and `nothing` stands for no value."""
        if isinstance(expression, Value):
            return self.code.value(expression.value)
        if isinstance(expression, Current):
            current = self.frames[level].value
            if not current.isidentifier():  # a `get`, which can tell by itself
                return f"{current.removesuffix(')')}, MISSING)"
            return f"MISSING if {absent} else {current}" if absent else current
        if isinstance(expression, Call):
            result = self._call(expression, level, absent)
            if nothing == "MISSING":
                return result
            result = self.code.let("result", result)
            return f"{nothing} if {result} is MISSING else {result}"
        return self.find(level.find(expression), nothing)

    def _call(self, call: Call, level: Level, absent: str) -> str:
        code, function = self.code, call.function
        arguments = []
        for position, argument in enumerate(call.arguments):
            constant = argument.value if isinstance(argument, Value) else MISSING
            if isinstance(constant, str) and not is_fixed(constant):
                quote = regex.quote if (call.name, position) in _REGEX_ARGUMENTS else str
                arguments.append(Argument(code.text(constant, quote), MISSING))
                continue
            evaluate = self._kept if function.passes_on and not _picks_from_context(call) else self._value
            value = evaluate(argument, level, absent, "MISSING" if len(call.arguments) == 1 else "None")
            arguments.append(Argument(code.let("argument", value) if constant is MISSING else value, constant))
        callee = function.body if len(arguments) in function.counts else function.call
        general = f"{code.use(callee)}({', '.join(argument.code for argument in arguments)})"
        for conditions, value in reversed(list(shortcuts(code, call, arguments)) if self._optimise else []):
            condition = " and ".join(filter(None, conditions))
            general = f"{value} if {condition} else {general}" if condition else value
        return general


def _picks_from_context(expression: Expression) -> bool:
    """Then it is enough to copy the item, however long the list is."""
    if not isinstance(expression, Call) or (expression.name, len(expression.arguments)) not in _PICKERS:
        return False
    return isinstance(expression.arguments[-1], FromContext)


def _is_reachable(option: Expression, level: Level) -> bool:
    """In a modify step, an option that refers to a level or star that does not exist just gives no value."""
    try:
        for part in parts(option):
            if isinstance(part, Lookup | FromContext):
                level.find(part)
    except Unreachable:
        return False
    return True
