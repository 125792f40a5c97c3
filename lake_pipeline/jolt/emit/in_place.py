"""Code for default, remove and cardinality, which change the document where it is."""

from collections.abc import Iterator

from lake_pipeline.jolt.codec import copy
from lake_pipeline.jolt.emit.code import Code
from lake_pipeline.jolt.emit.matching import branches, each_child, each_slot, star_test
from lake_pipeline.jolt.errors import TransformError
from lake_pipeline.jolt.runtime.writing import pad, remove_items
from lake_pipeline.jolt.syntax.keys import ANY, Itself, Literal, Star
from lake_pipeline.jolt.syntax.rules import Rule, fits_list, precedence
from lake_pipeline.jolt.values import as_index


def default(code: Code, rules: list[Rule]) -> None:
    step = code.place
    code.line("if document is None: document = {}")
    _default_children(code, rules, "document", "dict")
    if all(map(fits_list, rules)):
        _default_children(code, rules, "document", "list")
    else:
        code.place = step
        message = "the document is a list, and the spec names keys; put its rules below a * to reach each item"
        code.line(f"elif type(document) is list: raise {code.use(TransformError)}({message!r})")


def _default_children(code: Code, rules: list[Rule], container: str, kind: str) -> None:
    with code.block(f"if type({container}) is {kind}"):
        if kind == "list" and (indexes := [_index(rule) or 0 for rule in rules if _creates(rule)]):
            code.line(f"{code.use(pad)}({container}, {max(indexes)})")
        for rule in sorted(rules, key=_default_order):
            for slot, value in _default_slots(code, rule, container, kind):
                code.enter(rule)
                if rule.children is None:
                    filler = code.value(rule.value)
                    if isinstance(rule.value, list):
                        filler = f"{code.use(copy)}({filler})" if rule.value else "[]"
                    code.line(f"if {value} is None: {container}[{slot}] = {filler}")
                else:
                    value = code.let("value", value)
                    code.line(f"if {value} is None: {container}[{slot}] = {value} = {'[]' if rule.mode else '{}'}")
                    _default_children(code, rule.children, value, rule.mode or "dict")


def _default_slots(code: Code, rule: Rule, container: str, kind: str) -> Iterator[tuple[str, str]]:
    """Yield the slot and value of a rule, inside the block that reaches them."""
    if not isinstance(rule.key, Literal):
        slot, value = code.name("key"), code.name("value")
        with code.block(
            f"for {slot}, {value} in " + (f"{container}.items()" if kind == "dict" else f"enumerate({container})")
        ):
            yield slot, value
    elif kind == "dict":
        key = code.text(rule.key.text)
        with code.when("" if _creates(rule) else f"{key} in {container}"):
            yield key, f"{container}.get({key})"
    else:
        with code.when("" if _creates(rule) else f"{_index(rule)} < len({container})"):
            yield str(_index(rule)), f"{container}[{_index(rule)}]"


def _creates(rule: Rule) -> bool:
    return isinstance(rule.key, Literal) and not rule.only_if_present


def _default_order(rule: Rule) -> tuple[int, int, str]:
    written = rule.place.path[-1].replace("[]", "")
    return (1, written.rstrip("|").count("|"), written) if rule.only_if_present else (2 * (rule.key == ANY), 0, "")


def remove(code: Code, rules: list[Rule], container: str = "document") -> None:
    for rule in rules:
        if rule.children is not None:
            for value in _children(code, rule, container):
                code.enter(rule)
                remove(code, rule.children, value)
    leaves = [rule for rule in rules if rule.children is None]
    with code.when(f"type({container}) is dict" if leaves else ""):
        for rule in leaves:
            if isinstance(rule.key, Star):
                key = code.name("key")
                test = star_test(code, rule.key, key) or "True"
                header = f"for {key} in [{key} for {key} in {container} if {test}]"
            elif isinstance(rule.key, Literal):
                header = f"if {(key := code.text(rule.key.text))} in {container}"
            with code.block(header):
                code.enter(rule)
                code.line(f"del {container}[{key}]")
    if indexes := {
        rule: 0 if rule.key == ANY else _index(rule) for rule in leaves if rule.key == ANY or _index(rule) is not None
    }:
        with code.block(f"elif type({container}) is list"):
            for rule, index in indexes.items() if code.tracing else ():
                with code.when(f"{index} < len({container})"):
                    code.enter(rule)
            descending = tuple(sorted({int(index or 0) for index in indexes.values()}, reverse=True))
            everything = any(rule.key == ANY for rule in leaves)
            code.line(f"{container}.clear()" if everything else f"{code.use(remove_items)}({container}, {descending})")


def _children(code: Code, rule: Rule, container: str) -> Iterator[str]:
    """Yield a variable for the child that a remove rule matches, inside the block that reaches it."""
    key, value = code.name("key"), code.name("value")
    if isinstance(rule.key, Literal):
        index = _index(rule)
        item = (
            ""
            if index is None
            else f"{container}[{index}] if type({container}) is list and {index} < len({container}) else "
        )
        code.line(f"{value} = {container}.get({code.text(rule.key.text)}) if type({container}) is dict else {item}None")
        with code.when(f"{value} is not None" if code.tracing else ""):
            yield value
    elif rule.key == ANY:
        with code.block(f"for {value} in {each_child(container)}"):
            yield value
    elif isinstance(rule.key, Star):
        pairs = f"list({container}.items()) if type({container}) is dict else ()"
        with code.block(f"for {key}, {value} in {pairs}"), code.when(star_test(code, rule.key, key)):
            yield value


def cardinality(code: Code, rules: list[Rule], container: str = "", slot: str = "", value: str = "document") -> None:
    """Apply the rules below the `value` in a slot of a container. The document itself has neither."""
    own = next((rule for rule in rules if isinstance(rule.key, Itself)), None)
    if own:
        code.enter(own)
        value = _adjust(code, own.value, container, slot, value)
    literals = [(rule.key.text, rule) for rule in rules if isinstance(rule.key, Literal)]
    stars = sorted((rule for rule in rules if isinstance(rule.key, Star)), key=precedence)
    if not stars and all(_index(rule) is None for _, rule in literals):
        with code.when(f"type({value}) is dict" if literals else ""):
            for text, rule in literals:
                with code.block(f"if {(key := code.text(text))} in {value}"):
                    _cardinality_rule(code, rule, value, key, code.let("value", f"{value}[{key}]"))
        return
    key, child = code.name("key"), code.name("value")
    with code.block(f"for {key}, {child} in list({each_slot(value)})"):
        text = code.let("key", f"str({key})") if literals or stars[0].key != ANY else key
        tests = [(star_test(code, rule.key, text), rule) for rule in stars if isinstance(rule.key, Star)]
        for rule in branches(code, text, literals, tests):
            _cardinality_rule(code, rule, value, key, child)


def _cardinality_rule(code: Code, rule: Rule, container: str, slot: str, value: str) -> None:
    code.enter(rule)
    if rule.children is None:
        _adjust(code, rule.value, container, slot, value)
    else:
        cardinality(code, rule.children, container, slot, value)


def _adjust(code: Code, wanted: str, container: str, slot: str, value: str) -> str:
    """Returns a variable for what the rules beside an @ see: nothing, if ONE found no list."""
    target, result = f"{container}[{slot}]" if container else "document", code.name("value")
    if wanted == "ONE":
        code.line(f"if type({value}) is list: {target} = {result} = {value}[0] if {value} else None")
        code.line(f"else: {result} = None")
        return result
    code.line(f"if type({value}) is list: {result} = {value}")
    code.line(f"elif {value} is None: {target} = {result} = []")
    with code.block("else"):
        if container:
            code.line(f"if type({container}) is dict: del {target}")  # as in Java, the key moves to the end
        code.line(f"{target} = {result} = [{value}]")
    return result


def _index(rule: Rule) -> int | None:
    return as_index(rule.key.text) if isinstance(rule.key, Literal) else None
