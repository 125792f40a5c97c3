"""Code for the writes of a shift. Containers are made on first use, and kept in variables where the plan allows."""

from collections.abc import Iterator
from contextlib import contextmanager

from lake_pipeline.jolt.analysis.levels import Into
from lake_pipeline.jolt.analysis.output import Slot, Write
from lake_pipeline.jolt.analysis.shift import ROOT, ShiftPlan
from lake_pipeline.jolt.emit.terms import Terms
from lake_pipeline.jolt.runtime.writing import collide, container_at, loose, put_all, put_at

_EMPTY = {"dict": "{}", "list": "[]"}


class Writer:
    def __init__(self, terms: Terms, plan: ShiftPlan, optimise: bool) -> None:
        self._terms, self._code, self._plan, self._optimise = terms, terms.code, plan, optimise
        self._made: dict[Slot, str] = {}  # the container that exists from the start
        self._keys: dict[Slot, str] = {}  # of the write in hand

    @contextmanager
    def output(self) -> Iterator[None]:
        """Around the walk: start an output, and then make it the document."""
        code, top = self._code, self._plan.output
        root = top.children.get(ROOT)
        if self._optimise and root and root.has_one_kind:
            self._made[root] = name = code.let("output", _EMPTY[_kind(next(iter(root.children.values())))])
            yield
            code.line(f"document = {name} or None")
        else:
            self._made[top] = name = code.let("output", "{}")
            yield
            code.line(f"document = {name}.get('root')")

    def write_all(self, write: Write, children: str) -> None:
        """The write for every child of a container at once."""
        code, last = self._code, write.slots[-1]
        with self._path(write, write.slots[:-1]):
            container = self._container(write, last)
            if last.appends:
                code.line(f"{container} += {children}")
            elif last.is_empty_for(write):
                code.line(f"{container} |= {children}")
            else:
                code.line(f"if {container}.keys().isdisjoint({children}): {container} |= {children}")
                code.line(f"else: {code.use(put_all)}({container}, {children})")

    @contextmanager
    def _path(self, write: Write, slots: list[Slot]) -> Iterator[None]:
        """Work out all keys first: if one fails, nothing is made."""
        assert write.level.rule
        self._code.enter(write.level.rule, "tried")
        moves = {slot: self._terms.move(slot.move) for slot in slots if not slot.appends}
        self._keys = {slot: key for slot, (key, _) in moves.items()}
        with self._code.when(*(condition for _, condition in moves.values())):
            self._code.enter(write.level.rule, "wrote")
            yield

    def write(self, write: Write, value: str) -> None:
        code, last = self._code, write.slots[-1]
        with self._path(write, write.slots):
            container, key = self._container(write, last), self._keys.get(last, "")
            if last.appends:
                code.line(f"{container}.append({value})")
            elif not isinstance(last.move, Into):
                code.line(f"if len({container}) == {key}: {container}.append({value})")
                code.line(f"else: {code.use(put_at)}({container}, {key}, {value})")
            elif self._optimise and last.is_empty_for(write):
                code.line(f"{container}[{key}] = {value}")
            elif last.gathers(write):
                old = code.let("old", f"{container}.get({key})")
                code.line(f"if {old} is None: {container}[{key}] = {value}")
                code.line(f"elif type({old}) is list: {old}.append({value})")
                code.line(f"else: {code.use(collide)}({container}, {key}, {value})")
            else:
                code.line(f"if {key} in {container}: {code.use(collide)}({container}, {key}, {value})")
                code.line(f"else: {container}[{key}] = {value}")

    def _container(self, write: Write, child: Slot) -> str:
        """A variable for the container that `child` is a place in."""
        code, slot, kind = self._code, child.parent, _kind(child)
        assert slot
        if slot in self._made:
            return self._made[slot]
        if not self._is_held(write, child):
            self._open(write, slot, kind, name := code.name("out"), held=False)
            return name
        name = code.once(self._terms.frames[slot.scope].head, slot, self._declare)
        with code.block(f"if {name} is None"):
            self._open(write, slot, kind, name, held=True)
        return name

    def _declare(self) -> str:
        self._code.line(f"{(name := self._code.name('out'))} = None")
        return name

    def _is_held(self, write: Write, child: Slot) -> bool:
        """A container that may be loose is held only to be appended to: values that met in it would be changed."""
        path = write.slots[: write.slots.index(child)]
        return (
            self._optimise
            and path[-1].keeps_container
            and (path[-1].scope is not write.level or len(path[-1].writes) > 1)
            and (child.appends or path[-1].has_one_kind)
            and all(self._plan.is_stable(slot.move) for slot in path)
        )

    def _open(self, write: Write, slot: Slot, kind: str, name: str, held: bool) -> None:
        """Put a slot's container in `name`."""
        code, empty = self._code, _EMPTY[kind]
        parent, key = self._container(write, slot), self._keys.get(slot, "")
        if slot.appends:
            code.line(f"{parent}.append({name} := {empty})")
        elif not isinstance(slot.move, Into):
            code.line(f"if len({parent}) == {key}: {parent}.append({name} := {empty})")
            code.line(f"else: {name} = {code.use(container_at)}({parent}, {key}, {kind})")
        elif self._optimise and slot.is_empty_for(write, held and slot.has_one_kind):
            code.line(f"{parent}[{key}] = {name} = {empty}")
        else:
            code.line(f"{name} = {parent}.get({key})")
            code.line(f"if {name} is None: {parent}[{key}] = {name} = {empty}")
            if not (self._optimise and slot.has_one_kind):
                code.line(f"elif type({name}) is not {kind}: {name} = {code.use(loose)}({name}, {kind})")


def _kind(child: Slot) -> str:
    return "dict" if isinstance(child.move, Into) else "list"
