"""Code for a shift: the walk over its input."""

from collections.abc import Callable

from lake_pipeline.jolt.analysis.levels import Level, Term, scope
from lake_pipeline.jolt.analysis.shape import Shape
from lake_pipeline.jolt.analysis.shift import ShiftPlan, is_special
from lake_pipeline.jolt.emit.code import Block, Code
from lake_pipeline.jolt.emit.matching import branches, star_test
from lake_pipeline.jolt.emit.terms import Frame, Terms
from lake_pipeline.jolt.emit.writes import Writer
from lake_pipeline.jolt.runtime import walking
from lake_pipeline.jolt.syntax.keys import ANY, Constant, Index, Itself, Key, KeyOf, Literal, Lookup, Star
from lake_pipeline.jolt.values import as_index


class Shift(Terms):
    def __init__(self, code: Code, plan: ShiftPlan, optimise: bool, shape: Shape) -> None:
        super().__init__(code)
        self._plan, self._optimise, self._shape = plan, optimise, shape
        self._writer = Writer(self, plan, optimise)
        self._level = plan.root

    def emit(self) -> None:
        root, trail = self._plan.root, "()" if self.code.tracing else ""
        self.frames[root.parent] = Frame("document", Block(), trail=trail, shape=self._shape)
        with self._writer.output():
            self._run(root, Frame("document", Block(), trail=trail))

    def computed(self, term: Term, compute: Callable[[], str]) -> str:
        """As far out as the term allows, but not out of a branch that few documents may take."""
        if not self._optimise or not self._plan.is_stable(term):
            return compute()
        outermost = scope(term, self._plan.root)
        home = next(level for level in self._level.chain() if level is outermost or _is_branch(level))
        return self.code.once(self.frames[home].head, term, compute)

    def _run(self, level: Level, frame: Frame, data: str = "") -> None:
        """All that a rule does once it has matched. `data` is what it writes, if not its value."""
        code = self.code
        self.frames[level], self._level = frame, level
        frame.shape = self._shape.at(self._plan.sources[level])
        if level.rule:
            code.enter(level.rule)
        if "count" in level.uses and level.children:
            frame.count = code.let("count", "0")
        frame.head = code.gap()
        if code.tracing and not level.children and not data:
            code.line(f"trace.taken.add({frame.trail})")
        for write in self._plan.writes.get(level, ()):
            self._writer.write(write, data or frame.value)
        for child in filter(is_special, level.children):
            self._special(child, frame)
        if literals := [child for child in level.children if not is_special(child) and not child.in_loop]:
            (self._attributes if frame.shape.struct else self._literals)(literals, frame)
        if looped := [child for child in level.children if child.in_loop]:
            self._loop(level, looped, frame)
        if level.parent and level.rule and (level.children or not is_special(level)):
            counter = level.parent.counter
            if "count" in counter.uses:
                code.line(f"{self.frames[counter].count} += 1")

    def _special(self, level: Level, parent: Frame) -> None:
        assert level.parent
        self._level, key = level.parent, _key(level)
        frame = Frame(parent.value, Block(), trail=parent.trail)
        if isinstance(key, Itself):
            self._run(level, frame)
        elif isinstance(key, KeyOf | Constant):
            self._run(level, frame, self.text(level.groups[0]))
        else:
            assert isinstance(key, Lookup)
            find = self._plan.lookups[level]
            value = self.computed(find, lambda: self.find(find, takes=not level.children))
            if level.children:
                frame = Frame(value, Block(), trail=self.trails[find])
            with self.code.when(f"{value} is not MISSING"):
                self._run(level, frame, value)

    def _attributes(self, levels: list[Level], parent: Frame) -> None:
        """Like `_literals`, where the decoder has made a struct of the object."""
        code, value, struct, attributes = self.code, parent.value, parent.shape.struct, parent.shape.attributes
        as_struct = code.use(walking.struct_maker(struct, attributes))
        fields = code.let("fields", f"{value} if type({value}) is {code.use(struct)} else {as_struct}({value})")
        for level in levels:
            child = code.let("value", f"{fields}.{attributes[level.groups[0].fixed or '']}")
            with code.block(f"if {child} is not MISSING"):
                self._run(level, Frame(child, Block()))

    def _literals(self, levels: list[Level], parent: Frame) -> None:
        code, value = self.code, parent.value
        scalar = f"{{{value}: None}} if type({value}) is str else {code.use(walking.keyed)}({value})"
        fields = code.let("fields", f"{value} if type({value}) is dict else {scalar}")
        for level in levels:
            key = self.text(level.groups[0])
            index = as_index(level.groups[0].fixed)
            if index is None:
                with code.block(f"if {key} in {fields}"):
                    self._run(level, self._frame(code.let("value", f"{fields}[{key}]"), parent, key))
            else:
                item = f"{value}[{index}] if type({value}) is list and {index} < len({value})"
                child = code.let("value", f"{item} else {fields}.get({key}, MISSING)")
                with code.block(f"if {child} is not MISSING"):
                    self._run(level, self._frame(child, parent, key))

    def _loop(self, owner: Level, levels: list[Level], parent: Frame) -> None:
        code = self.code
        self._level = owner
        if self._optimise and (write := self._plan.bulk_write(owner)):
            kind = "list" if write.slots[-1].appends else "dict"
            with code.block(f"if type({parent.value}) is {kind} and {parent.value}"):
                self._writer.write_all(write, parent.value)
            with code.block("else"):
                self._each(owner, levels, parent)
        else:
            self._each(owner, levels, parent)

    def _each(self, owner: Level, levels: list[Level], parent: Frame) -> None:
        code = self.code
        key, index, value, match = (code.name(stem) for stem in ("key", "index", "value", "match"))
        literals = [(rule.text, level) for level in levels if isinstance(rule := _key(level), Literal)]
        tests = [(self._test(level, key, match), level) for level in levels if not isinstance(_key(level), Literal)]
        uses = {use for level in levels for use in level.uses} | ({"text"} if _key(levels[0]) != ANY else set())
        if not self._optimise or self._plan.may_change(owner):
            if self._optimise and "index" in uses:
                code.line(f"{code.use(walking.numbered)}({parent.value})")  # for its check on the keys
            walk = walking.watched if self._plan.may_change(owner) else walking.named
            header, index = f"for {key}, {value} in {code.use(walk)}({parent.value})", ""
        else:
            header = self._header(parent.value, key * ("text" in uses), index * ("index" in uses), value)
        with code.block(header):
            for level in branches(code, key, literals, tests):
                frame = self._frame(value, parent, key)
                frame.key, frame.index, frame.match = key, index, match
                self._run(level, frame)

    def _header(self, value: str, key: str, index: str, child: str) -> str:
        """The loop that yields only what is used, in line for the type that this use suggests."""
        use = self.code.use
        if key and index:
            return f"for {index}, {key}, {child} in {use(walking.numbered)}({value})"
        if index:
            others = f"{use(walking.indexed)}({value})"
            return f"for {index}, {child} in enumerate({value}) if type({value}) is list else {others}"
        if key:
            others = f"[({value}, None)] if type({value}) is str else {use(walking.named)}({value})"
            return f"for {key}, {child} in {value}.items() if type({value}) is dict else {others}"
        return f"for {child} in {value} if type({value}) is list else {use(walking.unnamed)}({value})"

    def _test(self, level: Level, key: str, match: str) -> str:
        rule = _key(level)
        if isinstance(rule, Star):
            return star_test(self.code, rule, key, match if "stars" in level.uses else "")
        return "False" if isinstance(rule, Index) else f"{key} == {self.text(level.groups[0])}"

    def _frame(self, value: str, parent: Frame, key: str) -> Frame:
        if not self.code.tracing:
            return Frame(value, Block())
        is_scalar = f"not isinstance({parent.value}, (dict, list))"
        with self.code.when(is_scalar):  # it is used by any rule that matches it
            self.code.line(f"trace.taken.add({parent.trail})")
        return Frame(value, Block(), trail=self.code.let("trail", f"(*{parent.trail}, {key})"))


def _key(level: Level) -> Key:
    assert level.rule
    return level.rule.key


def _is_branch(level: Level) -> bool:
    return bool(level.children and level.parent and len(level.excluded) > 1 and not is_special(level))
