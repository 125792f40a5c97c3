"""Which parts of a document a chain looks at. The rest need not be decoded."""

from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from lake_pipeline.jolt.analysis.levels import Find, Into, Level, Move, Text, Unreachable, may_equal, within
from lake_pipeline.jolt.syntax.expressions import Current, Expression, FromContext, parts
from lake_pipeline.jolt.syntax.keys import Itself, Literal, Lookup
from lake_pipeline.jolt.syntax.rules import Rule, Step
from lake_pipeline.jolt.values import as_index

Source = tuple[Text | None, ...]  # a path in a document; None is any key or index


class Need(Enum):
    KEY = auto()  # only whether it is there
    TEXT = auto()  # it goes to the output unseen, so its JSON text will do
    VALUE = auto()  # all of it


class Read(NamedTuple):
    source: Source
    need: Need

    def sees(self, place: Source) -> bool:
        """Whether it may look at or into a value at that place."""
        return (self.need is Need.VALUE or len(self.source) > len(place)) and all(map(may_equal, self.source, place))


EVERYTHING = Read((), Need.VALUE)


def source_step(move: Move) -> Text | None:
    """A numeral counts as any key, since several spell one list index."""
    key = move.key if isinstance(move, Into) and isinstance(move.key, Text) else None
    return None if key is None or as_index(key.fixed) is not None else key


def reads_of(step: Step) -> list[Read]:
    """For a step that works in place, what it reads; for any other, everything."""
    if step.kind not in ("modify", "default", "remove", "cardinality"):
        return [EVERYTHING]
    root = Level(Level())
    return list(_reads(step, step.rules, root, {root: (), root.parent: ()}))


def _reads(step: Step, rules: list[Rule], parent: Level, sources: dict[Level | None, Source]) -> Iterator[Read]:
    for rule in rules:
        level = Level.of(parent, rule)
        name = source_step(Into(level.groups[0])) if isinstance(rule.key, Literal) else None
        sources[level] = source = sources[parent] if isinstance(rule.key, Itself) else (*sources[parent], name)
        if rule.children:
            yield from _reads(step, rule.children, level, sources)
        elif step.kind != "modify":
            yield Read(source, Need.KEY if step.kind == "remove" else Need.VALUE)
        else:
            used = [part for option in rule.value for part in parts(option)]
            blind = (rule.mode or step.options) == "overwrite" and not rule.only_if_present and Current() not in used
            yield Read(source, Need.KEY if blind else Need.VALUE)
            for find in _finds(used, level):
                yield Read((*sources[find.level], *map(source_step, find.path)), Need.VALUE)


def _finds(expressions: list[Expression], level: Level) -> Iterator[Find]:
    for expression in expressions:
        if isinstance(expression, Lookup | FromContext):
            try:
                terms = list(within(level.find(expression)))
            except Unreachable:
                continue
            yield from (term for term in terms if isinstance(term, Find) and term.level)
