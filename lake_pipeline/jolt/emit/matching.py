"""Code that finds the rule for a key, and walks the children of a container."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from typing import TypeVar

from lake_pipeline.jolt.emit.code import Code
from lake_pipeline.jolt.runtime.walking import star_matcher
from lake_pipeline.jolt.syntax.attributes import is_fixed
from lake_pipeline.jolt.syntax.keys import ANY, Star

Item = TypeVar("Item")

_LONGEST_CHAIN = 16  # of `elif`, which Python's compiler nests
_FEWEST_IN_TABLE = 7


def star_test(code: Code, star: Star, key: str, match: str = "") -> str:
    """A condition on the text in `key`; empty if it always holds. `match` is a variable for what the stars take."""
    head, *rest = star.around
    if star == ANY:
        return ""
    if not is_fixed("".join(star.around)):
        build = f"{code.use(star_matcher)}({', '.join(map(code.text, star.around))})"
        matcher = code.once(code.per_call, build, lambda: code.let("matcher", build))
    elif rest == [""] and not match and head[-1] < "\ud7ff":  # two comparisons cost less than any call
        return f"{head!r} < {key} < {head[:-1] + chr(ord(head[-1]) + 1)!r}"
    else:
        matcher = code.use(star_matcher(*star.around))
    test = code.remembered([key], f"{matcher}({key})")
    return f"({match} := {test})" if match else test


def branches(
    code: Code, key: str, literals: Sequence[tuple[str, Item]], tests: Sequence[tuple[str, Item]]
) -> Iterator[Item]:
    """Yield each item inside the branch for it: the literal that equals `key`, or else the first test that holds."""
    if len(literals) < _FEWEST_IN_TABLE or not all(is_fixed(text) for text, _ in literals):
        yield from _chain(code, [*((f"{key} == {code.text(text)}", item) for text, item in literals), *tests])
        return
    table = {text: number for number, (text, _) in enumerate(literals)}
    with code.block(f"if {key} in {code.use(table)}"):
        number = code.let("rule", f"{code.use(table)}[{key}]")
        yield from _bisect(code, number, [item for _, item in literals], 0)
    with code.block("else"):
        yield from _chain(code, tests)


def _chain(code: Code, tests: Sequence[tuple[str, Item]]) -> Iterator[Item]:
    with ExitStack() as nested:
        for position, (test, item) in enumerate(tests):
            if position and not position % _LONGEST_CHAIN:
                nested.enter_context(code.block("else"))
            first = not position % _LONGEST_CHAIN
            with code.when(test) if first else code.block(f"elif {test}" if test else "else"):
                yield item


def _bisect(code: Code, number: str, items: list[Item], start: int) -> Iterator[Item]:
    if len(items) == 1:
        yield items[0]
        return
    half = len(items) // 2
    with code.block(f"if {number} < {start + half}"):
        yield from _bisect(code, number, items[:half], start)
    with code.block("else"):
        yield from _bisect(code, number, items[half:], start + half)


def each_slot(container: str) -> str:
    """The (key or index, child) pairs of a value that may be of any type."""
    others = f"{container}.items() if type({container}) is dict else ()"
    return f"enumerate({container}) if type({container}) is list else {others}"


def each_child(container: str) -> str:
    return f"{container} if type({container}) is list else {container}.values() if type({container}) is dict else ()"
