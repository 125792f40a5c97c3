"""The flatten and unflatten operations, after NiFi's FlattenJson."""

import json
import re
from collections.abc import Callable
from functools import lru_cache

from lake_pipeline.jolt.errors import TransformError
from lake_pipeline.jolt.runtime.writing import pad
from lake_pipeline.jolt.values import Json, as_index

MODES = ("keep-arrays", "normal", "dot-notation", "keep-primitive-arrays")

_KEYS_REMEMBERED = 4096
_BRACKETS = r'\[([0-9]{1,9})\]|\[("(?:[^"\\\0-\x1f]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*+")\]'
_NUMERAL = re.compile("0|[1-9][0-9]{0,8}").fullmatch


class Flattener:
    """A key that could be misread is written as `["a.b"]`, so that unflatten always restores the document."""

    def __init__(self, mode: str, separator: str) -> None:
        self._mode, self._separator = mode, separator
        between = re.escape(separator)
        self._part = re.compile(rf"{_BRACKETS}|(?:\A|{between})((?:(?!{between}|{_BRACKETS}).)++)", re.DOTALL)
        self._join: Callable[[str, str | int], str] = lru_cache(_KEYS_REMEMBERED)(self._joined)
        self._split: Callable[[str], list[str | int]] = lru_cache(_KEYS_REMEMBERED)(self._parts)

    def flatten(self, value: Json) -> Json:
        if self._opens(value):
            flat: dict[str, Json] = {}
            self._spread(value, "", flat)
            return flat
        return list(map(self.flatten, value)) if type(value) is list else value

    def unflatten(self, value: Json) -> Json:
        if type(value) is list:
            return list(map(self.unflatten, value))
        if type(value) is not dict or not value:
            return value
        top: list[Json] = [None]
        for key, child in value.items():
            if type(child) is dict or type(child) is list:
                child = self.unflatten(child)
            if not _place(top, self._split(key), child):
                raise TransformError(f"the key {key!r} needs a place that another key has taken")
        return top[0]

    def _opens(self, value: Json) -> bool:
        if type(value) is not list:
            return type(value) is dict and bool(value)
        if self._mode == "keep-primitive-arrays":
            return not {dict, list}.isdisjoint(map(type, value))
        return self._mode != "keep-arrays" and bool(value)

    def _spread(self, value: Json, prefix: str, flat: dict[str, Json]) -> None:
        join = self._join
        for key, child in value.items() if type(value) is dict else enumerate(value):
            if type(child) is not dict and type(child) is not list:
                flat[join(prefix, key)] = child
            elif self._opens(child):
                self._spread(child, join(prefix, key), flat)
            else:
                flat[join(prefix, key)] = self.flatten(child)

    def _joined(self, prefix: str, key: str | int) -> str:
        dotted = self._mode == "dot-notation"
        if isinstance(key, int):
            if not dotted:
                return f"{prefix}[{key}]"
        elif (
            not key
            or (key + self._separator).index(self._separator) < len(key)
            or "[" in key
            or "]" in key
            or (dotted and _NUMERAL(key))
        ):
            return f"{prefix}[{json.dumps(key, ensure_ascii=False)}]"
        return f"{prefix}{self._separator}{key}" if prefix else str(key)

    def _parts(self, key: str) -> list[str | int]:
        """The path that a flat key spells. A key that spells none, such as `a..b`, stays one key."""
        parts: list[str | int] = []
        position = 0
        while position < len(key) and (found := self._part.match(key, position)):
            index, quoted, name = found.group(1, 2, 3)
            if name and self._mode == "dot-notation" and _NUMERAL(name):
                index = name
            parts.append(as_index(index) or 0 if index else json.loads(quoted) if quoted else name)
            position = found.end()
        return parts if key and position == len(key) and not key.startswith(self._separator) else [key]


def _place(top: list[Json], path: list[str | int], value: Json) -> bool:
    container: Json = top
    slot: str | int = 0
    for part in path:
        kind: type = dict if type(part) is str else list
        if container[slot] is None:
            container[slot] = kind()
        container, slot = container[slot], part
        if not isinstance(container, kind):
            return False
        if isinstance(container, dict):
            container.setdefault(part, None)
        elif isinstance(container, list) and isinstance(part, int):
            pad(container, part)
    if container[slot] is not None:
        return value is None
    container[slot] = value
    return True
