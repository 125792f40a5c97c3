"""Deliveries together with what their views made of them."""

from collections.abc import Iterator
from datetime import date
from typing import NamedTuple

from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.state import ViewResult


class Report(NamedTuple):
    delivery: Delivery
    made_by: str  # the fingerprint of its lake file
    views: dict[str, ViewResult]

    def view_errors(self) -> dict[str, str]:
        return {name: result.error for name, result in self.views.items() if result.error}

    def view_warnings(self) -> dict[str, str]:
        return {name: result.warning for name, result in self.views.items() if result.warning}

    def has_failed(self) -> bool:
        return self.delivery.status == "rejected" or bool(self.view_errors())


class DayReports:
    """A report for each of a day's deliveries, oldest first."""

    def __init__(self, catalog: FeedCatalog, day: date) -> None:
        self._views = {name: catalog.view_ledger(name, day).files for name in catalog.feed.views}
        self._files = catalog.ledger(day).files

    def __len__(self) -> int:
        return len(self._files)

    def __iter__(self) -> Iterator[Report]:
        for guid, made in self._files.items():
            views = {name: result for name, results in self._views.items() if (result := results.get(guid))}
            yield Report(made.delivery, made.fingerprint, views)
