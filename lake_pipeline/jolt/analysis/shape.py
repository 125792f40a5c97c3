"""The reads of a chain as a tree, and that tree as a type for the decoder, which then skips all else."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any, NamedTuple, TypedDict

import msgspec

from lake_pipeline.jolt.analysis.reads import Need, Read, Source
from lake_pipeline.jolt.values import MISSING

_DEEPEST = 8
_SCALAR = str | int | bool | None  # a fraction in place of an object is refused, and its chunk is decoded whole
_FIELD_NAME = re.compile(r'[^"\\\0-\x1f]+').fullmatch  # what msgspec allows in a struct


class Style(NamedTuple):
    raw: bool  # values that only pass through stay JSON text, in a `msgspec.Raw`
    structs: bool  # objects with known keys become structs, which are quicker to make and read than dicts


@dataclass(eq=False)
class Shape:
    type: Any = Any
    fields: dict[str, "Shape"] = field(default_factory=dict)
    item: "Shape | None" = None  # of every child, where keys are not known
    struct: Any = None  # the class of an object here; None for dict
    attributes: dict[str, str] = field(default_factory=dict)  # of the struct, by key

    def at(self, source: Source) -> "Shape":
        shape = self
        for key in source:
            shape = shape.item or shape.fields.get((key and key.fixed) or "", WHOLE)
        return shape


WHOLE = Shape()


def shape_of(reads: list[Read], style: Style, depth: int = 0) -> Shape:
    needs = {read.need for read in reads if len(read.source) == depth}
    below = [read for read in reads if len(read.source) > depth]
    if Need.VALUE in needs or (below and Need.TEXT in needs) or depth == _DEEPEST:
        return WHOLE
    if not below:
        return Shape(msgspec.Raw) if style.raw and (depth or style.structs) else WHOLE
    by_name = defaultdict(list)
    for read in below:
        by_name[_field_name(read, depth, style.structs)].append(read)
    if "" in by_name:
        item = shape_of(below, style, depth + 1)
        return WHOLE if item is WHOLE else Shape(dict[str, item.type] | list[item.type] | _SCALAR, item=item)  # type: ignore[name-defined]
    shape = Shape(fields={name: shape_of(group, style, depth + 1) for name, group in by_name.items()})
    types = {name: child.type for name, child in shape.fields.items()}
    if style.structs:
        shape.attributes = {name: f"field{number}" for number, name in enumerate(types)}
        slots = [(attribute, types[name], MISSING) for name, attribute in shape.attributes.items()]
        rename = {attribute: name for name, attribute in shape.attributes.items()}
        shape.struct = msgspec.defstruct("Fields", slots, rename=rename, gc=False)
    shape.type = (shape.struct or TypedDict("Fields", types, total=False)) | list[Any] | _SCALAR  # type: ignore[operator]
    return shape


def _field_name(read: Read, depth: int, in_struct: bool) -> str:
    """The key of a read at a depth; nothing if it can be any, or is one that the decoder cannot look for."""
    name = ((key := read.source[depth]) and key.fixed) or ""
    return name if (_FIELD_NAME(name) if in_struct else name.isascii()) else ""
