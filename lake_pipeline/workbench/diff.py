"""How a result differs from the expected one."""

from decimal import Decimal
from difflib import SequenceMatcher
from itertools import takewhile
from typing import Any

import msgspec

from lake_pipeline.workbench.text import pretty, visible

_WINDOW = 1000  # lines; matching them takes more than linear time


def diff(expected: Any, actual: Any, ordered: bool = False, context: int = 3) -> list[str]:
    """Lines of `- expected` and `+ actual` under `@ path` headings; none if the two are the same.

    They are compared as JSON text, because to Python 1 == 1.0 == True.
    """
    old, new = _lines(expected, ordered), _lines(actual, ordered)
    if old == new:
        return []
    first = _shared_start(old, new)
    skipped, unneeded = max(0, first - context), max(0, _shared_start(old[first:][::-1], new[first:][::-1]) - context)
    is_cut = max(len(old), len(new)) - skipped - unneeded > _WINDOW
    paths = _paths(old)[skipped:]
    old, new = (side[skipped : len(side) - unneeded][:_WINDOW] for side in (old, new))
    lines = []
    for hunk in SequenceMatcher(None, old, new).get_grouped_opcodes(context):
        lines.append(f"@ {next(paths[start] for kind, start, *_ in hunk if kind != 'equal') or 'the top level'}")
        for kind, old_start, old_end, new_start, new_end in hunk:
            lines += [("  " if kind == "equal" else "- ") + line for line in old[old_start:old_end]]
            lines += [f"+ {line}" for line in new[new_start:new_end] if kind != "equal"]
    return [visible(line) for line in lines] + ["@ more differences follow"] * is_cut


def _shared_start(old: list[str], new: list[str]) -> int:
    return sum(1 for _ in takewhile(bool, map(str.__eq__, old, new)))


def _lines(value: Any, ordered: bool) -> list[str]:
    """Without commas, or a new last item would seem to change the one before it."""
    value = value if ordered else msgspec.to_builtins(value, builtin_types=(Decimal,), order="sorted")
    return [line.removesuffix(",") for line in pretty(value).split("\n")]


def _paths(lines: list[str]) -> list[str]:
    """The path of the object or list that each line is in, and one for the end."""
    paths = []
    opened: list[tuple[str, int]] = [("", 0)]  # a container's path, and its items so far
    for line in map(str.strip, lines):
        path, items = opened.pop()
        paths.append(path.removeprefix("."))
        if line not in ("}", "]"):
            opened.append((path, items + 1))
        if line.endswith(("{", "[")):
            name = f".{line[1:-4]}" if line.startswith('"') else f"[{items}]"
            opened.append((path + name if len(paths) > 1 else "", 0))
    return [*paths, ""]
