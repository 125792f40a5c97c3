"""Writes that meet something, or that miss the end of a list."""

from collections.abc import Mapping
from typing import Any

from msgspec import Raw

from lake_pipeline.jolt.errors import Misjudged, TransformError
from lake_pipeline.jolt.syntax.attributes import fill
from lake_pipeline.jolt.values import MAX_INDEX, FarIndex, Json


def pad(items: list[Json], index: int) -> None:
    if index >= len(items):
        if type(index) is FarIndex:
            raise TransformError(f"the list index {index} is over the limit of {MAX_INDEX:,}; use it as a key instead")
        items += [None] * (index + 1 - len(items))


def collide(container: Json, slot: str | int, value: Json) -> None:
    old = container[slot]
    if old is None:
        container[slot] = value
    elif type(old) is list:
        old.append(value)
    elif type(old) is Raw:
        raise Misjudged
    else:
        container[slot] = [old, value]


def put_all(fields: dict[str, Json], children: dict[str, Json]) -> None:
    for key, value in children.items():
        fields.setdefault(key, None)
        collide(fields, key, value)


def put_at(items: list[Json], index: int, value: Json) -> None:
    pad(items, index)
    collide(items, index, value)


def container_at(items: list[Json], index: int, kind: type) -> Any:
    if index >= len(items):
        pad(items, index)
    found = items[index]
    if found is None:
        found = items[index] = kind()
    return found if type(found) is kind else loose(found, kind)


def loose(found: Json, kind: type) -> Any:
    """A path has met a value of the wrong type. The write goes to a container that is in no slot, and is lost."""
    if type(found) is Raw:
        raise Misjudged
    return kind()


def remove_items(items: list[Json], descending_indexes: tuple[int, ...]) -> None:
    for index in descending_indexes:
        del items[index : index + 1]


def own(value: Json, copies: dict[int, tuple[Json, Json]]) -> Json:
    """This document's copy of a value from the spec or the context. Asking twice gives the same copy."""
    if type(value) is not dict and type(value) is not list:
        return value
    if id(value) not in copies:
        copied = value.copy()
        copies[id(value)] = value, copied  # holding the original keeps its id from being used again
        for slot, child in value.items() if type(value) is dict else enumerate(value):
            if type(child) is dict or type(child) is list:
                copied[slot] = own(child, copies)
    return copies[id(value)][1]


def fill_value(value: Json, attributes: Mapping[str, str]) -> Json:
    """A value from the spec with its attributes put in."""
    if type(value) is dict:
        return {fill(key, attributes): fill_value(child, attributes) for key, child in value.items()}
    if type(value) is list:
        return [fill_value(child, attributes) for child in value]
    return fill(value, attributes) if type(value) is str else value
