"""The part of a document that a shift reads, as a type for the decoder, which then skips the rest."""

from collections import defaultdict
from typing import Any, TypedDict

from lake_pipeline.jolt.analysis.shift import Source

_DEEPEST = 8
_SCALAR = str | int | bool | None  # a fraction in place of an object fails, and is decoded without a shape


def shape(reads: list[tuple[Source, bool]], depth: int = 0) -> Any:
    below: dict[str | None, list[tuple[Source, bool]]] = defaultdict(list)
    for source, whole in reads:
        if len(source) > depth:
            name = key.fixed if (key := source[depth]) else None
            below[name if name and name.isascii() else None].append((source, whole))  # msgspec would miss the others
        elif whole:
            return Any
    if not below or depth == _DEEPEST or (None in below and len(below) > 1):
        return Any
    if None in below:
        item = shape(below[None], depth + 1)
        return Any if item is Any else dict[str, item] | list[item] | _SCALAR  # type: ignore[valid-type]
    fields = {name: shape(group, depth + 1) for name, group in below.items()}
    return TypedDict("Fields", fields, total=False) | list[Any] | _SCALAR  # type: ignore[operator]
