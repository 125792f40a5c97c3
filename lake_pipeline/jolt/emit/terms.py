"""Code for the terms of a path: captured keys, counters and lookups."""

from collections.abc import Callable
from dataclasses import dataclass

from lake_pipeline.jolt.analysis.levels import Capture, Count, Find, Into, Level, Move, Term, Text
from lake_pipeline.jolt.analysis.output import is_whole_key
from lake_pipeline.jolt.analysis.reads import source_step
from lake_pipeline.jolt.analysis.shape import WHOLE, Shape
from lake_pipeline.jolt.emit.code import Block, Code
from lake_pipeline.jolt.values import as_index, as_key


@dataclass
class Frame:
    """The variables of a level."""

    value: str
    head: Block  # runs before its rules
    key: str = ""  # an expression for the text of a star's key
    index: str = ""  # that key as a list index or None, if there is a variable for it
    match: str = ""
    count: str = "0"
    trail: str = ""  # an expression for its path in the input, when a shift is traced
    is_object: bool = False
    shape: Shape = WHOLE  # how its value was decoded


class Terms:
    def __init__(self, code: Code) -> None:
        self.code = code
        self.frames: dict[Level | None, Frame] = {None: Frame("context", Block())}
        self.trails: dict[Find, str] = {}

    def computed(self, term: Term, compute: Callable[[], str]) -> str:
        """Where a term is worked out: here, unless a subclass knows an earlier place."""
        return compute()

    def text(self, text: Text) -> str:
        parts = [self.code.text(part) if isinstance(part, str) else self._capture(part) for part in text.parts]
        if len(parts) == 1:
            return parts[0]
        captures = {name for name, part in zip(parts, text.parts, strict=True) if isinstance(part, Capture)}

        def compute() -> str:
            joined = self.code.joined(parts)
            return self.code.let("key", self.code.remembered(sorted(captures), joined))

        return self.computed(text, compute)

    def move(self, move: Move) -> tuple[str, str]:
        """An expression for a key or index, and the condition under which it is one."""
        term = move.key if isinstance(move, Into) else move.index
        if isinstance(term, Count):
            return self.frames[term.level].count, ""
        if isinstance(term, Text) and isinstance(move, Into):
            return self.text(term), ""
        if isinstance(term, int):
            return str(term), ""
        if term is None:
            return "None", "False"
        level = is_whole_key(term)
        name = (level and self.frames[level].index) or self.computed(move, lambda: self._convert(move, term))
        return name, f"{name} is not None"

    def find(self, find: Find, absent: str = "MISSING", takes: bool = True) -> str:
        """A variable for what a lookup finds, or else `absent` (or MISSING, in a struct).

        `takes` says that a trace counts all of it as used.
        """
        code, frame = self.code, self.frames[find.level]
        value, trail, shape = frame.value, frame.trail, frame.shape
        for position, move in enumerate(find.path):
            nothing = absent if position == len(find.path) - 1 else "None"
            slot, valid = self.move(move)
            key = source_step(move)
            if find.level is None and not position and key and key.fixed:
                code.context_keys.add(key.fixed)
            if shape.struct and key and key.fixed:
                fetch, tests = f"{value}.{shape.attributes[key.fixed]}", [f"type({value}) is {code.use(shape.struct)}"]
            elif isinstance(move, Into):
                fetch = f"{value}.get({slot}{'' if nothing == 'None' else ', ' + nothing})"
                tests = [] if frame.is_object and not position else [f"type({value}) is dict"]
            else:
                fetch, tests = f"{value}[{slot}]", [f"type({value}) is list", valid, f"{slot} < len({value})"]
            condition = " and ".join(filter(None, tests))
            value = code.let("found", f"{fetch} if {condition} else {nothing}" if condition else fetch)
            shape = shape.at((key,))
            trail = trail and code.let("trail", f"(*{trail}, str({slot}))")
        self.trails[find] = trail
        if trail and takes:
            with code.when(f"{value} is not MISSING"):
                code.line(f"trace.taken.add({trail})")
        return value

    def _convert(self, move: Move, term: Text | Find) -> str:
        code = self.code
        if isinstance(term, Text):
            return code.let("index", f"{code.use(as_index)}({self.text(term)})")
        value = self.find(term, "MISSING" if code.tracing else "None")
        if isinstance(move, Into):
            return code.let("key", f"{value} if type({value}) is str else {code.use(as_key)}({value})")
        return code.let("index", f"{code.use(as_index)}({value})")

    def _capture(self, capture: Capture) -> str:
        code, frame = self.code, self.frames[capture.level]
        expression = f"{frame.match}[{capture.group - 1}]" if capture.group else frame.key
        return code.once(frame.head, capture, lambda: code.let("key", expression))
