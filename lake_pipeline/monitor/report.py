"""Deliveries together with what their views made of them."""

from collections.abc import Collection, Iterator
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


def reports(catalog: FeedCatalog, day: date, only: Collection[str] | None = None) -> Iterator[Report]:
    """A report for each of the day's deliveries, or for those with these ids."""
    views = {name: catalog.view_ledger(name, day).files for name in catalog.feed.views}
    ledger = catalog.ledger(day)
    for delivery in ledger.deliveries():
        guid = delivery.file_id
        if only is None or guid in only:
            made = {name: results[guid] for name, results in views.items() if guid in results}
            yield Report(delivery, ledger.files[guid].fingerprint, made)
