"""In a worker: a day's metadata table. Workers have Arrow already, and the run is spared its slow import."""

from typing import NamedTuple


class Tabulation(NamedTuple):
    source: str  # the deliveries as JSON Lines
    target: str


def tabulate(task: Tabulation) -> None:
    from lake_pipeline.catalog import table

    table.write(task.source, task.target)
