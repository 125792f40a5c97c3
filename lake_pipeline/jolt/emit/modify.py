"""Code for a modify step: the walk to each slot that a rule names."""

from typing import NamedTuple

from lake_pipeline.jolt.analysis.levels import Level
from lake_pipeline.jolt.emit.code import Block, Code
from lake_pipeline.jolt.emit.expressions import Expressions
from lake_pipeline.jolt.emit.matching import branches, each_slot, star_test
from lake_pipeline.jolt.emit.terms import Frame
from lake_pipeline.jolt.runtime.writing import pad
from lake_pipeline.jolt.syntax.expressions import Call, parts
from lake_pipeline.jolt.syntax.keys import ANY, Index, Literal, Lookup, Star
from lake_pipeline.jolt.syntax.rules import Rule, Step, precedence


class Target(NamedTuple):
    """A slot of a container, as expressions."""

    container: str
    slot: str
    value: str  # None where it is absent
    absent: str  # a condition; empty for a slot that is always there

    @property
    def present(self) -> str:
        return self.absent and f"not ({self.absent})"


class Modify(Expressions):
    def __init__(self, code: Code, step: Step, optimise: bool) -> None:
        super().__init__(code, optimise)
        self._step = step

    def emit(self) -> None:
        root = Level(Level())
        self.frames[root.parent], self.frames[root] = Frame("document", Block()), Frame("document", Block())
        self._children(root, self._step.rules, self._step.options)

    def _children(self, level: Level, rules: list[Rule], mode: str) -> None:
        code, frame, kind = self.code, self.frames[level], _kind(rules)
        container, size = frame.value, ""
        stars = sorted((rule for rule in rules if isinstance(rule.key, Star)), key=precedence)
        named = [rule for rule in rules if not isinstance(rule.key, Star)]
        with code.when(kind and f"type({container}) is {kind}"):
            frame.is_object = kind == "dict"
            if kind == "list":
                size = code.let("size", f"len({container})")
                if needed := [_index(rule) for rule in named if not rule.only_if_present]:
                    code.line(f"{code.use(pad)}({container}, {max(needed)})")
            one_rule_each = kind == "list" and mode == "define" and bool(stars)
            for rule in () if one_rule_each else named:
                self._rule(Level.of(level, rule), self._named(rule, container, size))
            if not stars:
                return
            key, value, match = code.name("key"), code.name("value"), code.name("match")
            pairs = f"{container}.items()" if kind == "dict" else each_slot(container)
            with code.block(f"for {key}, {value} in {f'list({pairs})' if _may_remove(rules) else pairs}"):
                target = Target(container, key, value, size and f"{value} is None and {key} >= {size}")
                tests = [(f"{key} == {_index(rule)}", rule) for rule in named if one_rule_each]
                tests += [(star_test(code, rule.key, key, match), rule) for rule in stars if isinstance(rule.key, Star)]
                for rule in branches(code, key, [], tests):
                    self._rule(Level.of(level, rule), target, key if kind == "dict" else f"str({key})", match)

    def _named(self, rule: Rule, container: str, size: str) -> Target:
        if isinstance(rule.key, Literal):
            key = self.code.text(rule.key.text)
            return Target(container, key, f"{container}.get({key})", f"{key} not in {container}")
        index = _index(rule)
        value = self.code.let("value", f"{container}[{index}] if {index} < len({container}) else None")
        return Target(container, str(index), value, f"{value} is None and {index} >= {size}")

    def _rule(self, level: Level, target: Target, key: str = "", match: str = "") -> None:
        code, rule = self.code, level.rule
        assert rule
        mode = rule.mode or self._step.options
        with code.when(target.present if rule.only_if_present else ""):
            self.frames[level] = frame = Frame(target.value, code.gap(), key, match=match)
            if rule.children is None:
                self._leaf(level, rule, target, _allows(mode, target))
                return
            frame.value = code.let("value", target.value)
            kind = _kind(rule.children)
            if kind:
                with code.when(f"{frame.value} is None", _allows(mode, target) if mode == "define" else ""):
                    code.line(f"{target.container}[{target.slot}] = {frame.value} = {'{}' if kind == 'dict' else '[]'}")
            with code.when(f"{frame.value} is not None" if code.tracing else ""):
                code.enter(rule)
            self._children(level, rule.children, mode)

    def _leaf(self, level: Level, rule: Rule, target: Target, allowed: str) -> None:
        code = self.code
        code.enter(rule)
        mutates = _mutates(rule)  # then the value is worked out even where it is not written
        with code.when("" if mutates else allowed):
            code.enter(rule, "tried")
            value, found = self.first(rule.value, level, target.absent)
            with code.when(found):
                code.enter(rule, "wrote")
                with code.when(allowed if mutates else ""):
                    code.line(f"{target.container}[{target.slot}] = {value}")


def _allows(mode: str, target: Target) -> str:
    return {"overwrite": "", "default": f"{target.value} is None", "define": target.absent or "False"}[mode]


def _kind(rules: list[Rule]) -> str:
    """The container that these rules need; nothing if either will do."""
    keys = [rule.key for rule in rules if rule.key != ANY]
    return "" if not keys else "list" if isinstance(keys[0], Index) else "dict"


def _index(rule: Rule) -> int:
    assert isinstance(rule.key, Index) and isinstance(rule.key.of, int)
    return rule.key.of


def _mutates(rule: Rule) -> bool:
    return any(isinstance(part, Call) and part.function.mutates for option in rule.value for part in parts(option))


def _may_remove(rules: list[Rule]) -> bool:
    """Whether a function below may take keys out of the container that is being walked."""
    return any(
        _mutates(rule) and any(isinstance(part, Lookup) for option in rule.value for part in parts(option))
        if rule.children is None
        else _may_remove(rule.children)
        for rule in rules
    )
