"""The tree of all places that a shift can write to, and which of its writes can meet there.

Every answer errs on the side of a check: the emitter leaves one out only where it could never fire.
"""

from dataclasses import dataclass, field
from functools import cached_property

from lake_pipeline.jolt.analysis.levels import (
    At,
    Capture,
    Count,
    Find,
    Into,
    Level,
    Move,
    Text,
    may_equal,
    scope,
    within,
)
from lake_pipeline.jolt.syntax.keys import Star

_MOST_COMPARED = 64  # past this, slots and writes are taken to meet, so that wide specs compile in linear time


@dataclass(eq=False)
class Write:
    level: Level
    order: int
    slots: list["Slot"] = field(default_factory=list)

    def may_follow(self, other: "Write", pinned: frozenset[Level]) -> bool:
        """Whether `other` can run first, given that the `pinned` levels are on the same key for both."""
        mine, theirs = [*self.level.chain()][::-1], [*other.level.chain()][::-1]
        for level, other_level in zip(mine, theirs, strict=False):
            if level is not other_level:
                return (level.in_loop and other_level.in_loop) or other.order < self.order
            if level.repeats and level not in pinned:
                return True
        return other.order < self.order


@dataclass(eq=False)
class Slot:
    """A place in the output, named by the path to it. One Slot stands for all values of the terms in that path."""

    parent: "Slot | None"
    move: Move
    scope: Level  # during which its path names one place
    children: dict[Move, "Slot"] = field(default_factory=dict)
    writes: list[Write] = field(default_factory=list)  # to it, or through it
    ends: list[Write] = field(default_factory=list)  # to it

    def add(self, write: Write, path: tuple[Move, ...]) -> None:
        slot = self
        for move in path:
            if move not in slot.children:
                slot.children[move] = Slot(slot, move, scope(move, slot.scope))
            slot = slot.children[move]
            slot.writes.append(write)
            write.slots.append(slot)
        slot.ends.append(write)

    @property
    def appends(self) -> bool:
        return self.move == At(None)

    @cached_property
    def in_new_item(self) -> bool:
        """It is, or lies in, an item that the write itself appends."""
        return self.appends or bool(self.parent and self.parent.in_new_item)

    @cached_property
    def pinned(self) -> frozenset[Level]:
        """The levels whose key can be told from the path."""
        return self.parent.pinned | _pins(self.move) if self.parent else frozenset()

    @cached_property
    def rivals(self) -> "list[tuple[Slot, frozenset[Level]]] | None":
        """The other slots that can be the same place, each with the levels that both pin. None if too many."""
        if self.parent is None:
            return []
        if self.parent.rivals is None:
            return None
        found: list[tuple[Slot, frozenset[Level]]] = []
        for parent, pinned in [(self.parent, self.parent.pinned), *self.parent.rivals]:
            candidates = parent.children_like(self.move)
            if len(found) + len(candidates) > _MOST_COMPARED:
                return None
            for slot in candidates:
                if slot is not self and _may_coincide(slot.move, self.move):
                    found.append((slot, pinned | _pins(self.move) if slot.move == self.move else pinned))
        return found

    def children_like(self, move: Move) -> list["Slot"]:
        if not _is_fixed(move):
            return list(self.children.values())
        return [*self._varying_children, *([self.children[move]] if move in self.children else [])]

    @cached_property
    def _varying_children(self) -> list["Slot"]:
        return [slot for move, slot in self.children.items() if not _is_fixed(move)]

    @cached_property
    def _claimants(self) -> "list[Slot] | None":
        return None if self.rivals is None else [self, *(slot for slot, _ in self.rivals)]

    @cached_property
    def may_hold_value(self) -> bool:
        """It may be, or lie in, a value that a write put there, and not a container made for a path."""
        if self.parent is None or self.in_new_item:
            return False
        return self.parent.may_hold_value or self._claimants is None or any(slot.ends for slot in self._claimants)

    @cached_property
    def has_one_kind(self) -> bool:
        """Whatever is found in it, or on the way to it, is the kind of container that every path wants."""
        if self.may_hold_value or self._claimants is None or (self.parent and not self.parent.has_one_kind):
            return False
        return len({type(move) for slot in self._claimants for move in slot.children}) == 1

    @cached_property
    def keeps_container(self) -> bool:
        """While its scope runs, nothing replaces the container in it, so a variable can hold that."""
        if self.in_new_item:
            return False
        slot: Slot | None = self
        while slot and slot.parent:
            ends = [write for claimant in slot._claimants or () for write in claimant.ends]
            if slot._claimants is None or any(self.scope in write.level.chain() for write in ends):
                return False
            slot = slot.parent
        return True

    def is_empty_for(self, write: Write, held: bool = False) -> bool:
        """Nothing is in it when `write` comes. If `held`, writes that share its variable do not count."""
        if self.in_new_item:
            return True
        if self.rivals is None or (self.parent and self.parent.may_hold_value):
            return False
        if held and any(level.repeats and level not in self.pinned for level in self.scope.chain()):
            return False
        return not any(
            len(slot.writes) > _MOST_COMPARED or any(write.may_follow(other, pinned) for other in slot.writes)
            for slot, pinned in (self.rivals if held else [(self, self.pinned), *self.rivals])
        )

    def gathers(self, write: Write) -> bool:
        """Whether the spec means several values to meet here, as opposed to rules or keys that may coincide."""
        if self.in_new_item or any(isinstance(part, Find) for slot in write.slots for part in within(slot.move)):
            return False
        spelt = {part for slot in write.slots for part in within(slot.move) if isinstance(part, Capture)}
        return write.may_follow(write, self.pinned | {part.level for part in spelt if _is_told(part.level, spelt)})

    def is_written_again(self, write: Write) -> bool:
        """Whether another write can come to the value that `write` puts here, and so change it."""
        if self.rivals is None or self.rivals or (self.parent and self.parent.may_hold_value):
            return True
        return not self.in_new_item and (len(self.writes) > 1 or write.may_follow(write, self.pinned))


def _is_told(level: Level, captures: set[Capture]) -> bool:
    """Whether they hold a level's whole key, or all that its stars took."""
    return Capture(level, 0) in captures or all(Capture(level, n) in captures for n in range(1, len(level.groups)))


def _is_fixed(move: Move) -> bool:
    if isinstance(move, At):
        return isinstance(move.index, int)
    return isinstance(move.key, Text) and move.key.fixed is not None


def _may_coincide(one: Move, other: Move) -> bool:
    if isinstance(one, Into) and isinstance(other, Into):
        return may_equal(*(move.key if isinstance(move.key, Text) else None for move in (one, other)))
    if isinstance(one, At) and isinstance(other, At):
        return one == other or not (_is_fixed(one) and _is_fixed(other))
    return False


def _pins(move: Move) -> frozenset[Level]:
    """The levels whose different keys always make this move differ."""
    term = move.key if isinstance(move, Into) else move.index
    if isinstance(term, Count):
        return frozenset([term.during] if term.during.counter is not term.level else [])
    captures = [part for part in term.parts if isinstance(part, Capture)] if isinstance(term, Text) else []
    if len(captures) != 1 or (isinstance(move, At) and not is_whole_key(term)):
        return frozenset()
    level, group = captures[0].level, captures[0].group
    one_star = level.rule and isinstance(level.rule.key, Star) and len(level.groups) == 2
    return frozenset([level] if not group or one_star else [])


def is_whole_key(term: object) -> Level | None:
    """The star level whose key a term is, and nothing more."""
    if isinstance(term, Text) and len(term.parts) == 1 and isinstance(part := term.parts[0], Capture):
        return None if part.group else part.level
    return None
