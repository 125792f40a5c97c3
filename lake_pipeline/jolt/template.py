"""Many specs only move values about. Their results for a table differ in those values alone, so one run gives all."""

import os
import re
from collections.abc import Callable, Iterable, Sequence

import msgspec

from lake_pipeline.jolt.codec import encode, encode_lines
from lake_pipeline.jolt.reader import Reader
from lake_pipeline.jolt.syntax.expressions import Call
from lake_pipeline.jolt.syntax.rules import Rule, Step
from lake_pipeline.jolt.values import Json

_LONGEST_TEXT = 4096  # a longer one, such as a whole lookup, is not worth keeping in memory for each delivery


def is_repeatable(steps: list[Step]) -> bool:
    """A function or a plugin may give something new for each record, as `uuid` does."""
    return not any(step.kind == "custom" or (step.kind == "modify" and _has_calls(step.rules)) for step in steps)


def template_of(names: Sequence[str], reader: Reader, run: Callable[[list[Json]], list[Json]]) -> list[str] | None:
    """Run on a record of marks, and see where they land."""
    mark = os.urandom(16).hex()  # no text of a spec or a lookup can be taken for it
    marks = {name: f"{mark}{at}" for at, name in enumerate(names)}
    if (record := _unseen(marks, reader)) is None:
        return None
    [result] = run([record])
    template = re.split(rf'"{mark}(\d+)"', encode_lines([result]).decode())
    template[1::2] = [names[int(at)] for at in template[1::2]]
    is_useful = len(template) > 1 and max(map(len, template)) <= _LONGEST_TEXT
    return template if type(result) is dict and is_useful else None


def _has_calls(rules: list[Rule]) -> bool:
    return any(
        _has_calls(rule.children) if rule.children is not None else Call in map(type, rule.value) for rule in rules
    )


def _unseen(fields: dict[str, str], reader: Reader) -> Json:
    """The record with its values as JSON text, on which a write that depends on one fails. None if any is looked at."""
    if reader.seen is not None:
        as_text = {name: msgspec.Raw(encode(text)) for name, text in fields.items()}
        return as_text if reader.seen.isdisjoint(fields) else None
    [record] = reader.read(encode(fields))
    return None if str in map(type, _values(record)) else record


def _values(record: Json) -> Iterable[Json]:
    if isinstance(record, msgspec.Struct):
        return msgspec.structs.astuple(record)
    return record.values() if isinstance(record, dict) else [record]
