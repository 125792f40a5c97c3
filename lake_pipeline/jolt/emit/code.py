"""A writer of one Python function."""

import re
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from decimal import Decimal
from typing import Any, NamedTuple

from lake_pipeline.jolt.errors import Place
from lake_pipeline.jolt.runtime.writing import fill_value
from lake_pipeline.jolt.syntax import attributes
from lake_pipeline.jolt.syntax.rules import Rule
from lake_pipeline.jolt.values import MISSING, Json

_DEEPEST = 18  # Python allows 20 nested loops, so a deeper block becomes a function of its own
_NAME = re.compile(r"\b[a-z]+_\d+\b")


class Line(NamedTuple):
    text: str
    place: Place | None
    body: "Block | None" = None


class Block(list["Line | Block"]):
    """Lines, among them blocks without a header that are filled in later."""

    def lines(self) -> Iterator[Line]:
        for item in self:
            yield from item.lines() if isinstance(item, Block) else [item]


class Code:
    def __init__(self, tracing: bool) -> None:
        self.tracing = tracing
        self.place: Place | None = None
        self.attributes: set[str] = set()
        self.context_keys: set[str] = set()
        self.globals: dict[str, Any] = {"MISSING": MISSING}
        self._names: dict[int, str] = {}
        self._locals: set[str] = set()
        self._once: dict[tuple[int, object], str] = {}
        self._body = self._current = Block()
        self.per_call, self.per_document = self.gap(), Block()

    def line(self, text: str) -> None:
        self._current.append(Line(text, self.place))

    @contextmanager
    def block(self, header: str) -> Iterator[None]:
        body = Block()
        self._current.append(Line(header + ":", self.place, body))
        with self.inside(body):
            yield

    @contextmanager
    def when(self, *conditions: str) -> Iterator[None]:
        """An `if` on those conditions that are not empty."""
        if any(conditions):
            with self.block("if " + " and ".join(dict.fromkeys(filter(None, conditions)))):
                yield
        else:
            yield

    def gap(self) -> Block:
        self._current.append(block := Block())
        return block

    @contextmanager
    def inside(self, block: Block) -> Iterator[None]:
        outer, self._current = self._current, block
        yield
        self._current = outer

    def name(self, stem: str) -> str:
        self._locals.add(name := f"{stem}_{len(self._locals)}")
        return name

    def let(self, stem: str, expression: str) -> str:
        """A variable that holds the expression, unless it is one already."""
        if expression.isidentifier():
            return expression
        self.line(f"{(name := self.name(stem))} = {expression}")
        return name

    def once(self, block: Block, key: object, compute: Callable[[], str]) -> str:
        """The variable for a key, computed in an earlier block the first time that it is asked for."""
        if (id(block), key) not in self._once:
            with self.inside(block):
                self._once[id(block), key] = compute()
        return self._once[id(block), key]

    def remembered(self, keys: list[str], expression: str) -> str:
        """An expression that depends only on some variables, looked up by them: documents share few keys."""
        known = self.once(self.per_call, expression, lambda: self.let("known", "{}"))
        *outer, key = keys
        for name in outer:
            known = self.let("known", _looked_up(known, name, "{}"))
        return _looked_up(known, key, expression)

    def use(self, thing: Any) -> str:
        """The global name of an object."""
        if id(thing) not in self._names:
            name = re.sub("[^A-Z_]", "", getattr(thing, "__name__", "constant").upper())
            name += str(len(self.globals)) if name in self.globals else ""
            self._names[id(thing)] = name
            self.globals[name] = thing
        return self._names[id(thing)]

    def text(self, text: str, quote: Callable[[str], str] = str) -> str:
        """An expression for a text of the spec."""
        if attributes.is_fixed(text):
            return repr(text)
        self.attributes |= attributes.names_in(text)
        call = f"{self.use(attributes.fill)}({text!r}, attributes{'' if quote is str else ', ' + self.use(quote)})"
        return self.once(self.per_call, call, lambda: self.let("text", call))

    def joined(self, texts: list[str]) -> str:
        """An f-string of literals and other expressions."""
        fields = (text if text[0] in "'\"" else f"f'{{{self.let('part', text)}}}'" for text in texts)
        return f"({' '.join(fields)})"

    def value(self, value: Json) -> str:
        """An expression for a value of the spec. A container is the same one every time: copy it before use."""
        if isinstance(value, str):
            return self.text(value)
        if not isinstance(value, dict | list | Decimal) and (not isinstance(value, int) or abs(value) < 2**64):
            return repr(value)
        spelt = "".join(_texts(value))
        if attributes.is_fixed(spelt):
            return self.use(value)
        self.attributes |= attributes.names_in(spelt)
        call = f"{self.use(fill_value)}({self.use(value)}, attributes)"
        return self.once(self.per_call, call, lambda: self.let("value", call))

    def enter(self, rule: Rule, event: str = "matched") -> None:
        """What follows is this rule's work."""
        self.place = rule.place
        if self.tracing:
            self.line(f"trace.{event}.add({self.use(rule.place)})")

    def render(self, header: str) -> list[Line]:
        parts: deque[tuple[str, Block]] = deque()
        body = list(self._indented(self._body, 1, parts))
        definitions: list[Line] = []
        while parts:
            name, block = parts.popleft()
            lines = list(self._indented(block, 2, parts))
            shared = self._locals.intersection(_NAME.findall(" ".join(line.text for line in lines)))
            definitions += [
                Line(f"    def {name}():", None),
                Line(f"        nonlocal {', '.join(['document', *sorted(shared)])}", None),
            ]
            definitions += lines
        declarations = [Line(f"    {name} = None", None) for name in sorted(self._locals)] if definitions else []
        return [Line(header + ":", None), *declarations, *definitions, *body]

    def _indented(self, block: Block, depth: int, parts: deque[tuple[str, Block]]) -> Iterator[Line]:
        lines, indent = list(block.lines()) or [Line("pass", None)], "    " * depth
        if depth > _DEEPEST:
            parts.append((name := self.name("part").replace("_", ""), block))
            lines = [Line(f"{name}()", None)]
        for line in lines:
            yield Line(indent + line.text, line.place)
            if line.body is not None:
                yield from self._indented(line.body, depth + 1, parts)


def _looked_up(table: str, key: str, expression: str) -> str:
    return f"({table}[{key}] if {key} in {table} else {table}.setdefault({key}, {expression}))"


def _texts(value: Json) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, dict | list):
        for child in [*value, *value.values()] if isinstance(value, dict) else value:
            yield from _texts(child)
