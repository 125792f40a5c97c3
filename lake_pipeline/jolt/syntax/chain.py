"""A whole spec: its steps, and the operation that each names."""

import re
from collections.abc import Callable

from lake_pipeline.jolt.errors import Place, SpecError, nearest
from lake_pipeline.jolt.runtime.flatten import MODES, Flattener
from lake_pipeline.jolt.syntax import rules
from lake_pipeline.jolt.syntax.rules import Rule, Step
from lake_pipeline.jolt.values import Json

_GRAMMARS: dict[str, tuple[rules.Reader, Callable[[list[Rule]], None]]] = {
    "shift": (rules.shift_entry, rules.check_shift),
    "default": (rules.default_entry, rules.check_default),
    "remove": (rules.remove_entry, lambda _: None),
    "cardinality": (rules.cardinality_entry, rules.check_distinct),
    "modify": (rules.modify_entry, rules.check_modify),
}
_MOST_RULES = 100_000
_MODIFY = {f"modify-{mode}{beta}": mode for mode in ("overwrite", "default", "define") for beta in ("", "-beta")}

BUILT_IN = ("shift", "default", "remove", "cardinality", "sort", "flatten", "unflatten", *_MODIFY)
CUSTOM: dict[str, Callable[[Json, Json], Json]] = {}


def parse(spec: Json) -> list[Step]:
    if isinstance(spec, dict):
        if (
            spec.get("operation") in (*BUILT_IN, *CUSTOM)
            and isinstance(spec.get("spec", {}), dict)
            and (spec.keys() == {"operation", "spec"} or spec == {"operation": "sort"})
        ):
            raise SpecError("this is one step, and a bare object would be read as a shift", "Put it in a list: [...].")
        spec = [{"operation": "shift", "spec": spec}]
    if not isinstance(spec, list) or not spec:
        raise SpecError("a spec is a list of one or more steps", 'Write [{"operation": "shift", "spec": {...}}].')
    return [_step(entry, number) for number, entry in enumerate(spec, 1)]


def _step(entry: Json, number: int) -> Step:
    name = entry.get("operation") if isinstance(entry, dict) else None
    if not isinstance(name, str):
        raise SpecError("the step names no operation", 'Write {"operation": "shift", "spec": {...}}.', Place(number))
    if name not in BUILT_IN and name not in CUSTOM:
        hint = nearest(name, (*BUILT_IN, *CUSTOM))
        hint = hint or "An operation of your own is written in Python, in a module under `plugins` in lake.yaml."
        raise SpecError(f"there is no operation {name!r}", hint, Place(number))
    place, spec = Place(number, name), entry.get("spec")
    with rules.at(place):
        if name in CUSTOM:
            return Step("custom", place, options=(CUSTOM[name], rules.literal(spec)))
        if name == "sort":
            return Step(name, place)
        if name in ("flatten", "unflatten"):
            return Step(name, place, options=_flattener({} if spec is None else spec, place))
        if not isinstance(spec, dict):
            raise SpecError('the step needs an object as its "spec"', 'Write "spec": {...}.')
        if _rule_count(spec) > _MOST_RULES:
            raise SpecError(f"the step has over {_MOST_RULES:,} rules once each a|b is written out", "Use * instead.")
        kind = "modify" if name in _MODIFY else name
        return Step(kind, place, rules.read_rules(spec, place, *_GRAMMARS[kind]), _MODIFY.get(name))


def _rule_count(spec: Json) -> int:
    count = 0
    for key, value in spec.items() if isinstance(spec, dict) else ():
        count += (1 + str(key).count("|")) * (1 + _rule_count(value))
    return count


def _flattener(spec: Json, place: Place) -> Flattener:
    if not isinstance(spec, dict):
        raise SpecError('the "spec" is an object of options', 'Write {"mode": "normal", "separator": "."}.')
    for option in spec.keys() - {"mode", "separator"}:
        raise SpecError(f"there is no option {option!r}", "Use mode or separator.", place.below(str(option)))
    mode, separator = spec.get("mode", MODES[0]), spec.get("separator", ".")
    if not isinstance(mode, str) or mode.replace(" ", "-") not in MODES:  # NiFi spells them with spaces
        raise SpecError(f"there is no mode {mode!r}", f"The modes are {', '.join(MODES)}.", place.below("mode"))
    if not isinstance(separator, str) or not re.fullmatch(r'[^][{"\d\ud800-\udfff]+', separator):
        hint = "Use text without brackets, quotes or digits."
        raise SpecError(f"{separator!r} cannot be the separator", hint, place.below("separator"))
    return Flattener(mode.replace(" ", "-"), separator)
