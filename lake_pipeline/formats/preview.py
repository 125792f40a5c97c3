"""The first rows of a file that we wrote, as short text for people to look at."""

import csv
import json
from collections.abc import Iterable
from itertools import islice
from pathlib import Path

_ROWS = 5
_COLUMNS = 30
_CELL_LENGTH = 100
_HEAD = 1 << 17  # no more than the csv module takes as one field


def preview(path: Path, suffix: str) -> list[dict[str, str | None]]:
    try:
        return [
            {_cell(name) or "": _cell(value) for name, value in islice(_as_row(record).items(), _COLUMNS)}
            for record in islice(_records(path, suffix), _ROWS)
        ]
    except Exception:  # no value in a file may stop its load by being hard to show
        return []


def _records(path: Path, suffix: str) -> Iterable[object]:
    if suffix == ".parquet":
        import pyarrow.parquet

        batches = pyarrow.parquet.ParquetFile(path).iter_batches(_ROWS)
        return (record for batch in islice(batches, 1) for record in batch.to_pylist())
    with open(path, "rb") as file:
        whole_lines = [line.decode() + "\n" for line in file.read(_HEAD).split(b"\n")[:-1]]
    return csv.DictReader(whole_lines) if suffix == ".csv" else map(json.loads, whole_lines)


def _as_row(record: object) -> dict[object, object]:
    return record if isinstance(record, dict) else {"value": record}


def _cell(value: object) -> str | None:
    if value is None:
        return None
    text = json.dumps(value, ensure_ascii=False) if isinstance(value, bool | dict | list) else str(value)
    return (text[:_CELL_LENGTH] + "…" * (len(text) > _CELL_LENGTH)).encode(errors="replace").decode()
