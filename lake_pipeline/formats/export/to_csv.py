"""Lists and objects become JSON text."""

import shutil
from collections.abc import Iterable, Iterator
from pathlib import Path
from types import NoneType
from typing import Any

from lake_pipeline.formats import csv_text
from lake_pipeline.formats.export.columns import Column
from lake_pipeline.formats.export.records import Batch, as_json, as_json_lines, as_text
from lake_pipeline.formats.export.survey import Layout

_CELLS_AT_ONCE = 1_000_000


def write(target: Path, layout: Layout, batches: Iterator[Batch]) -> None:
    with open(target, "wb") as file:
        file.write(_header(layout))
        file.writelines(_rows(layout, batches))


def write_part(target: Path, layout: Layout, batches: Iterator[Batch]) -> None:
    with open(target, "wb") as file:
        file.writelines(_rows(layout, batches))


def assemble(target: Path, layout: Layout, parts: Iterable[Path]) -> None:
    with open(target, "wb") as file:
        file.write(_header(layout))
        for path in parts:
            with open(path, "rb") as part:
                shutil.copyfileobj(part, file)


def _header(names: Layout) -> bytes:
    return csv_text.lines([_cells([name]) for name in names]).encode()


def _rows(names: Layout, batches: Iterator[Batch]) -> Iterator[bytes]:
    for piece in (piece for batch in batches for piece in _pieces(batch, _CELLS_AT_ONCE // len(names))):
        empty = [""] * len(piece.rows)
        cells = {
            name: Column(_cells(values), places).padded(len(empty), "")
            for name, (values, places) in piece.columns.items()
        }
        yield csv_text.lines([cells.get(name, empty) for name in names]).encode()


def _pieces(batch: Batch, height: int) -> Iterator[Batch]:
    if len(batch.rows) <= height:
        return iter([batch])
    return (Batch(batch.rows[start : start + height]) for start in range(0, len(batch.rows), height))


def _cells(values: list[Any]) -> list[str]:
    types = set(map(type, values))
    if types.isdisjoint((str, list, dict)):
        return as_json(values)[1:-1].replace("null", "").split(",")
    if types == {dict} and all(values):  # each has a key in quotes, so all are quoted in one go
        [text] = csv_text.quoted([as_json_lines(values)])
        return text.replace("\n", '"\n"').split("\n")
    if str not in types:
        values = ["" if text == "null" else text for text in as_json_lines(values).split("\n")]
    elif types != {str}:
        values = [value or "" for value in (values if types == {str, NoneType} else map(as_text, values))]
    return list(csv_text.quoted(values))
