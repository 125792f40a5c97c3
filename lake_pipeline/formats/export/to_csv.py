"""Cells are spelled a column at a time, which is several times as fast as the csv module."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from types import NoneType
from typing import Any

from lake_pipeline.formats.export.columns import Column
from lake_pipeline.formats.export.records import Batch, Records, as_json, as_text

_CELLS_AT_ONCE = 1_000_000


def write(records: Records, target: Path) -> None:
    records.write(lambda _: records.names(), partial(_write, target))


def _write(target: Path, names: list[str], batches: Iterator[Batch]) -> None:
    with open(target, "w", encoding="utf-8", newline="") as file:
        file.write(_lines([_cells([name]) for name in names]))
        for part in (part for batch in batches for part in _parts(batch, _CELLS_AT_ONCE // len(names))):
            empty = [""] * len(part.rows)
            cells = {
                name: Column(_cells(values), places).padded(len(empty), "")
                for name, (values, places) in part.columns.items()
            }
            file.write(_lines([cells.get(name, empty) for name in names]))


def _parts(batch: Batch, height: int) -> Iterator[Batch]:
    if len(batch.rows) <= height:
        return iter([batch])
    return (Batch(batch.rows[start : start + height]) for start in range(0, len(batch.rows), height))


def _lines(columns: list[list[str]]) -> str:
    if len(columns) == 1:  # readers pass over an empty line
        columns = [[cell or '""' for cell in columns[0]]]
    return "\n".join(map(",".join, zip(*columns, strict=True))) + "\n"


def _cells(values: list[Any]) -> list[str]:
    types = set(map(type, values))
    if types.isdisjoint((str, list, dict)):
        return as_json(values)[1:-1].replace("null", "").split(",")
    if types != {str}:
        values = [value or "" for value in (values if types == {str, NoneType} else map(as_text, values))]
    if not _needs_quotes("".join(values)):
        return values
    return ['"' + text.replace('"', '""') + '"' if _needs_quotes(text) else text for text in values]


def _needs_quotes(text: str) -> bool:
    return "," in text or '"' in text or "\n" in text or "\r" in text
