"""The levels that a walk passes, and the terms that `&`, `@` and `#` become once they are tied to levels."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from lake_pipeline.jolt.errors import SpecError
from lake_pipeline.jolt.syntax.attributes import is_fixed
from lake_pipeline.jolt.syntax.expressions import FromContext
from lake_pipeline.jolt.syntax.keys import Index, Literal, Lookup, Matches, Ref, Segment, Star, Template
from lake_pipeline.jolt.syntax.rules import Rule


@dataclass(frozen=True)
class Capture:
    """The key that a star rule matched (group 0), or what one of its stars took."""

    level: "Level"
    group: int


@dataclass(frozen=True)
class Text:
    parts: tuple[str | Capture, ...]

    @property
    def fixed(self) -> str | None:
        """The text, if it is the same for all documents and attributes."""
        first = self.parts[0]
        return first if len(self.parts) == 1 and isinstance(first, str) and is_fixed(first) else None


@dataclass(frozen=True)
class Count:
    """The finished matches below a level. It stays the same while `during` runs."""

    level: "Level"
    during: "Level"


@dataclass(frozen=True)
class Find:
    level: "Level | None"  # None for the context
    path: tuple["Move", ...]


@dataclass(frozen=True)
class Into:
    key: Text | Find


@dataclass(frozen=True)
class At:
    index: int | Text | Find | Count | None  # None appends


Move = Into | At
Term = Text | Count | Find | Move


class Unreachable(SpecError):
    """A reference to a level or a star that does not exist."""


@dataclass(eq=False)
class Level:
    """One rule at work: a matched key and its value."""

    parent: "Level | None" = None
    rule: Rule | None = None
    groups: tuple[Text, ...] = (Text(("root",)),)
    children: list["Level"] = field(default_factory=list)
    excluded: frozenset[str] = frozenset()  # keys that a sibling takes first
    repeats: bool = False  # it can match many keys
    in_loop: bool = False  # it runs in the order of the input
    borrows: bool = False  # it has its parent's key and counter
    uses: set[str] = field(default_factory=set)  # of its key: "text", "stars", "index"; of its counter: "count"

    def __post_init__(self) -> None:
        self.depth: int = self.parent.depth + 1 if self.parent else 0
        if self.rule and isinstance(key := self.rule.key, Star):
            self.repeats = True
            stars = len(key.around) - 1 if key.around != ("", "") else 0
            self.groups = tuple(Text((Capture(self, group),)) for group in range(stars + 1))

    @classmethod
    def of(cls, parent: "Level", rule: Rule) -> "Level":
        """For a rule whose key is a name, an index or a pattern."""
        level = cls(parent, rule)
        if isinstance(key := rule.key, Literal | Index):
            level.groups = (Text((key.text if isinstance(key, Literal) else str(key.of),)),)
        return level

    def chain(self) -> Iterator["Level"]:
        """Itself and the levels above it."""
        level: Level | None = self
        while level:
            yield level
            level = level.parent

    @property
    def counter(self) -> "Level":
        return next(level for level in self.chain() if not level.borrows)

    def up(self, steps: int, written: str) -> "Level":
        if steps > self.depth:
            hint = f"From here, levels 0 to {self.depth - 1} exist, and {self.depth - 1} is the whole input."
            raise Unreachable(f"{written} reaches above the top of the input", hint)
        return list(self.chain())[steps]

    def text(self, key: Literal | Template | Ref) -> Text:
        parts: list[str | Capture] = []
        for part in key.parts if isinstance(key, Template) else [key.text if isinstance(key, Literal) else key]:
            for piece in [part] if isinstance(part, str) else self._group(part).parts:
                if isinstance(piece, str) and parts and isinstance(parts[-1], str):
                    parts[-1] += piece
                else:
                    parts.append(piece)
        return Text(tuple(parts))

    def find(self, lookup: Lookup | FromContext) -> Find:
        start = self.up(lookup.up, f"@({lookup.up},...)") if isinstance(lookup, Lookup) else None
        return Find(start, self.path(lookup.path))

    def path(self, segments: tuple[Segment, ...]) -> tuple[Move, ...]:
        return tuple(map(self._move, segments))

    def _move(self, segment: Segment) -> Move:
        if isinstance(segment, Literal) and segment.text.startswith("[") and segment.text.endswith("]"):
            return At(self.text(segment))  # Java takes even escaped brackets for an index, so this leads nowhere
        if not isinstance(segment, Index):
            return Into(self.find(segment) if isinstance(segment, Lookup) else self.text(segment))
        index = segment.of
        if isinstance(index, Matches):
            owner = self.up(index.up, f"[#{index.up}]").counter
            owner.uses.add("count")
            below = [level for level in self.chain() if level.depth > owner.depth and level.counter is not owner]
            return At(Count(owner, below[-1] if below else self))
        return At(
            self.find(index) if isinstance(index, Lookup) else self.text(index) if isinstance(index, Ref) else index
        )

    def _group(self, ref: Ref) -> Text:
        groups = self.up(ref.up, f"&{ref.up}").groups
        if ref.group >= len(groups):
            hint = f"Write &{ref.up} for the whole key. A lone * has no groups."
            raise Unreachable(f"{ref} asks for star {ref.group} of a key that has {len(groups) - 1}", hint)
        return groups[ref.group]


def within(term: Term | int | None) -> Iterator[Term | Capture]:
    """A term and all that it is made from."""
    if term is None or isinstance(term, int):
        return
    yield term
    if isinstance(term, Text):
        yield from (part for part in term.parts if isinstance(part, Capture))
    elif isinstance(term, Into | At):
        yield from within(term.key if isinstance(term, Into) else term.index)
    elif isinstance(term, Find):
        for move in term.path:
            yield from within(move)


def scope(term: Term, outermost: Level) -> Level:
    """The outermost level during which a term keeps its value."""
    levels = (
        part.during if isinstance(part, Count) else part.level
        for part in within(term)
        if isinstance(part, Capture | Count | Find)
    )
    return max([outermost, *filter(None, levels)], key=lambda level: level.depth)


def may_equal(one: Text | None, other: Text | None) -> bool:
    """False only where two keys can never be the same. None is a key that comes from the data."""
    if one is None or other is None:
        return True
    if one.fixed is not None and other.fixed is not None:
        return one == other
    for text, rival in ((one, other), (other, one)):
        first = text.parts[0]
        whole_key = len(text.parts) == 1 and isinstance(first, Capture) and not first.group
        if whole_key and isinstance(first, Capture) and rival.fixed in first.level.excluded:
            return False
    (head, other_head), (tail, other_tail) = ((_end(one, end), _end(other, end)) for end in (0, -1))
    return (head.startswith(other_head) or other_head.startswith(head)) and (
        tail.endswith(other_tail) or other_tail.endswith(tail)
    )


def _end(text: Text, end: int) -> str:
    """What a text is known to start (0) or finish (-1) with."""
    part = text.parts[end]
    if isinstance(part, Capture):
        key = part.level.rule.key if part.level.rule else None
        part = key.around[end] if isinstance(key, Star) and not part.group else ""
    return part if is_fixed(part) else ""
