"""How a delivery's columns differ from those of the feed's delivery before it."""

from collections import deque
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog


class ColumnChange(NamedTuple):
    source_name: str
    added: list[str]
    missing: list[str]


class ColumnWatch:
    """Is shown consecutive days in turn."""

    def __init__(self, catalog: FeedCatalog) -> None:
        self._catalog = catalog
        self._before: list[str] | None = None

    def changes(self, deliveries: Iterable[Delivery]) -> list[ColumnChange]:
        changes = []
        for delivery in filter(_has_columns, deliveries):
            columns = delivery.columns
            before = self._before or _last_columns(self._catalog, delivery.partition_date - timedelta(days=1))
            if before and columns != before and (differing := set(columns) ^ set(before)):
                added, missing = ([name for name in names if name in differing] for names in (columns, before))
                changes.append(ColumnChange(delivery.source_name, added, missing))
            self._before = columns
        return changes


def _last_columns(catalog: FeedCatalog, last: date) -> list[str] | None:
    for day in reversed(catalog.days(last=last)):
        if newest := deque(filter(_has_columns, catalog.ledger(day).deliveries()), maxlen=1):
            return newest[0].columns
    return None


def _has_columns(delivery: Delivery) -> bool:
    return delivery.status == "loaded" and bool(delivery.columns)
