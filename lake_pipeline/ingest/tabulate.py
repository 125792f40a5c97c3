"""In a worker: metadata as scratch files. Workers have Arrow already, and the run is spared its slow import."""

from typing import NamedTuple

import msgspec


class Tabulation(NamedTuple):
    source: str  # the deliveries as JSON Lines
    target: str


def tabulate(task: Tabulation) -> None:
    from lake_pipeline.catalog import table

    table.write(task.source, task.target)


def write_record(task: tuple[bytes, str]) -> None:
    """A delivery's JSON, laid out for people."""
    text, target = task
    with open(target, "wb", buffering=4096) as file:
        file.write(msgspec.json.format(text) + b"\n")
