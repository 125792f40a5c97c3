"""Our own JSON Lines files, read back a span at a time. `tables.lake_csv` does the same for CSV."""

import os
from collections.abc import Callable, Iterator
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

Span = tuple[int, int]
Template = list[str]  # of a line: its fixed texts and, between each two, the name of the column that goes there
TemplateFor = Callable[[list[str]], Template | None]  # given the names of the columns


class Filled(NamedTuple):
    """A template, filled in for some records."""

    lines: bytes
    records: int


def spans(path: Path, size: int) -> list[Span]:
    ends, length = [0], os.path.getsize(path)
    with open(path, "rb") as file:
        while ends[-1] < length:
            ends.append(file.seek(ends[-1] + size) + len(file.readline()))
    return list(pairwise(ends))


def records(path: Path, span: Span | None, size: int) -> Iterator[bytes]:
    """Whole lines, in chunks of about `size` bytes."""
    start, end = span or (0, os.path.getsize(path))
    with open(path, "rb") as file:
        file.seek(start)
        while file.tell() < end and (chunk := file.read(min(size, end - file.tell() - 1)) + file.readline()):
            yield chunk
