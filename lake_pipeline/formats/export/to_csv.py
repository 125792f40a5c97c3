"""Lists and objects become JSON text."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import NoneType
from typing import Any

from lake_pipeline.formats import csv_text
from lake_pipeline.formats.export.columns import Column
from lake_pipeline.formats.export.records import Batch, Records, as_json, as_text

_CELLS_AT_ONCE = 1_000_000


def write(records: Records, target: Path) -> None:
    records.write(lambda _: records.names(), partial(_write, target))


def _write(target: Path, names: list[str], batches: Iterator[Batch]) -> None:
    with open(target, "w", encoding="utf-8", newline="") as file:
        file.write(csv_text.lines([_cells([name]) for name in names]))
        for part in (part for batch in batches for part in _parts(batch, _CELLS_AT_ONCE // len(names))):
            empty = [""] * len(part.rows)
            cells = {
                name: Column(_cells(values), places).padded(len(empty), "")
                for name, (values, places) in part.columns.items()
            }
            file.write(csv_text.lines([cells.get(name, empty) for name in names]))


def _parts(batch: Batch, height: int) -> Iterator[Batch]:
    if len(batch.rows) <= height:
        return iter([batch])
    return (Batch(batch.rows[start : start + height]) for start in range(0, len(batch.rows), height))


def _cells(values: list[Any]) -> list[str]:
    types = set(map(type, values))
    if types.isdisjoint((str, list, dict)):
        return as_json(values)[1:-1].replace("null", "").split(",")
    if types != {str}:
        values = [value or "" for value in (values if types == {str, NoneType} else map(as_text, values))]
    return list(csv_text.quoted(values))
