"""The plan of a shift: its levels in the order they run, what each reads, and its writes."""

from collections import defaultdict
from functools import cached_property

from lake_pipeline.jolt.analysis.levels import (
    At,
    Capture,
    Count,
    Find,
    Into,
    Level,
    Move,
    Term,
    Text,
    may_equal,
    within,
)
from lake_pipeline.jolt.analysis.output import Slot, Write, is_whole_key
from lake_pipeline.jolt.analysis.reads import EVERYTHING, Need, Read, Source, source_step
from lake_pipeline.jolt.runtime.walking import star_matcher
from lake_pipeline.jolt.syntax.attributes import is_fixed
from lake_pipeline.jolt.syntax.keys import ANY, Constant, Index, Itself, KeyOf, Literal, Lookup, Star, Template
from lake_pipeline.jolt.syntax.rules import Rule, Step, at, precedence

SPECIAL = Itself | KeyOf | Constant | Lookup
ROOT = Into(Text(("root",)))

_MOST_COMPARED = 64


class ShiftPlan:
    """`shared` says that the input may hold one container in several places, as an earlier step can leave it."""

    def __init__(self, step: Step, shared: bool) -> None:
        self._shared = shared
        self.root = Level(Level())
        self.output = Slot(None, ROOT, self.root)
        self.writes: dict[Level, list[Write]] = defaultdict(list)
        self.lookups: dict[Level, Find] = {}  # of the rules whose key is one
        self.sources: dict[Level | None, Source] = {self.root: (), self.root.parent: ()}
        self._looks: list[Read] = []  # all reads but those of the values that are written
        self._count = 0
        self._expand(self.root, step.rules)

    @cached_property
    def shares(self) -> bool:
        """Whether the output may hold one container in several places."""
        repeated = (len(writes) > 1 or any(map(_reads_again, level.chain())) for level, writes in self._data_writes)
        return self._shared or any(repeated)

    def reads(self, later: list[Read]) -> list[Read]:
        """What it reads of its input, given what the steps after it read of its output."""
        comes_back = (
            bool(self._exposed)
            and (  # a written value may be met again in some other place
                (self.shares and bool(later))
                or any(
                    self._exposes(read.source if read.need is Need.VALUE else read.source[:-1]) for read in self._looks
                )
            )
        )
        later = later if len(later) * self._count < _MOST_COMPARED**3 else [EVERYTHING]

        def is_seen(write: Write) -> bool:
            slot, place = write.slots[-1], tuple(source_step(above.move) for above in write.slots[1:])
            is_record = not place or (len(place) == 1 and isinstance(slot.move, At))  # the caller looks at those
            return comes_back or is_record or slot.gathers(write) or any(read.sees(place) for read in later)

        return self._looks + [
            Read(self._written(level), Need.VALUE if any(map(is_seen, writes)) else Need.TEXT)
            for level, writes in self._data_writes
        ]

    def may_change(self, level: Level) -> bool:
        """Whether a write can change the container that a level walks."""
        return self._exposes(self.sources[level])

    def bulk_write(self, level: Level) -> Write | None:
        """The one write below a level, if it just appends every child to a list or puts it under its own key."""
        star, *others = (child for child in level.children if not is_special(child))
        if others or not star.rule or star.rule.key != ANY or "count" in level.counter.uses or self.may_change(level):
            return None
        leaf = star.children[0] if [child.rule and child.rule.key for child in star.children] == [Itself()] else star
        writes = self.writes.get(leaf, [])
        if len(writes) != 1 or (write := writes[0]).slots[-1].move not in (At(None), Into(star.groups[0])):
            return None
        stays = (s.scope.depth <= level.depth and self.is_stable(s.move) and not s.appends for s in write.slots[:-1])
        return write if all(stays) else None

    def is_stable(self, term: Term) -> bool:
        """Whether a term's lookups give the same whenever they are made in their scope."""
        return not any(
            any(isinstance(part, Count) for part in within(find)) or self._exposes(self._source_of(find)[:-1])
            for find in within(term)
            if isinstance(find, Find) and find.path
        )

    @cached_property
    def _data_writes(self) -> list[tuple[Level, list[Write]]]:
        return [
            item for item in self.writes.items() if item[0].rule and not isinstance(item[0].rule.key, KeyOf | Constant)
        ]

    @cached_property
    def _exposed(self) -> list[Source]:
        """The output shares the input's containers, so a write into a value that was written changes the input."""
        return [
            self._written(level)
            for level, writes in self._data_writes
            if any(write.slots[-1].is_written_again(write) for write in writes)
        ]

    def _exposes(self, source: Source) -> bool:
        if len(self._exposed) > (0 if self._shared else _MOST_COMPARED):
            return True
        return any(len(path) <= len(source) and all(map(may_equal, path, source)) for path in self._exposed)

    def _expand(self, parent: Level, rules: list[Rule]) -> None:
        special = [rule for rule in rules if isinstance(rule.key, SPECIAL)]
        literal = [rule for rule in rules if isinstance(rule.key, Literal)]
        computed = sorted((rule for rule in rules if isinstance(rule.key, Star | Template | Index)), key=precedence)
        names = frozenset(rule.key.text for rule in literal if isinstance(rule.key, Literal))
        in_input_order = any(_may_match(rule, names) for rule in computed)
        for rule in special + literal + computed:
            with at(rule.place):
                level = self._level(parent, rule)
                level.excluded = names
                level.in_loop = not is_special(level) and (in_input_order or not isinstance(rule.key, Literal))
                parent.children.append(level)
                if level.in_loop:
                    self._looks.append(Read((*self.sources[parent], None), Need.KEY))
                for path in rule.value or ():
                    self._write(level, level.path(path))
            if rule.children:
                self._expand(level, rule.children)

    def _level(self, parent: Level, rule: Rule) -> Level:
        key, level = rule.key, Level(parent, rule)
        source = self.sources[parent]
        if isinstance(key, Itself | Lookup):
            level.groups, level.borrows = parent.groups, True
        elif isinstance(key, Constant):
            level.groups = (Text((key.text,)),)
        elif isinstance(key, KeyOf | Literal | Template):
            level.groups = (parent.text(key.ref if isinstance(key, KeyOf) else key),)
            self._note(level.groups[0])
        if isinstance(key, Lookup):
            self.lookups[level] = find = parent.find(key)
            self._note(find, Need.KEY)
            source = self._source_of(find) if rule.children else source
        elif not isinstance(key, SPECIAL):
            source = (*source, source_step(Into(level.groups[0])))
        self.sources[level] = source
        self._looks.append(Read(source, Need.KEY))
        return level

    def _write(self, level: Level, path: tuple[Move, ...]) -> None:
        self._count += 1
        write = Write(level, self._count)
        self.output.add(write, (ROOT, *path))
        self.writes[level].append(write)
        for move in path:
            self._note(move)

    def _note(self, term: Term, need: Need = Need.VALUE) -> None:
        """Record what a term needs of the input and of the keys."""
        if isinstance(term, At) and (level := is_whole_key(term.index)):
            level.uses.add("index")
        elif isinstance(term, Into | At):
            if isinstance(inner := term.key if isinstance(term, Into) else term.index, Text | Find):
                self._note(inner)
        elif isinstance(term, Find):
            self._looks.append(Read(self._source_of(term), need))
            for move in term.path:
                self._note(move)
        else:
            for part in within(term):
                if isinstance(part, Capture):
                    part.level.uses.add("stars" if part.group else "text")

    def _written(self, level: Level) -> Source:
        return self._source_of(self.lookups[level]) if level in self.lookups else self.sources[level]

    def _source_of(self, find: Find) -> Source:
        return (*self.sources[find.level], *map(source_step, find.path))


def is_special(level: Level) -> bool:
    """Whether its rule runs whatever keys the input has."""
    return level.rule is not None and isinstance(level.rule.key, SPECIAL)


def _reads_again(level: Level) -> bool:
    """Whether it may come to a value that another rule, or another match, comes to as well."""
    if level.parent and level.rule and isinstance(level.rule.key, Itself):
        others = [child for child in level.parent.children if child is not level]
        return any(
            child.children or not (child.rule and isinstance(child.rule.key, KeyOf | Constant)) for child in others
        )
    return is_special(level)


def _may_match(rule: Rule, names: frozenset[str]) -> bool:
    if not isinstance(rule.key, Star) or rule.key == ANY or not is_fixed("".join([*rule.key.around, *names])):
        return True
    return any(map(star_matcher(*rule.key.around), names))
