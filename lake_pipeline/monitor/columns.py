"""How a delivery's columns differ from those of the feed's delivery before it."""

from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog


class ColumnChange(NamedTuple):
    source_name: str
    added: list[str]
    missing: list[str]


def column_changes(catalog: FeedCatalog, days: Mapping[date, Sequence[Delivery]]) -> dict[date, list[ColumnChange]]:
    """The changes on each of some consecutive days."""
    changes: dict[date, list[ColumnChange]] = {day: [] for day in days}
    deliveries = [delivery for day in sorted(days) for delivery in days[day] if _has_columns(delivery)]
    before = _last_columns(catalog, min(days) - timedelta(days=1)) if deliveries else None
    for delivery in deliveries:
        columns = delivery.columns
        if before and columns != before and (differing := set(columns) ^ set(before)):
            added, missing = ([name for name in names if name in differing] for names in (columns, before))
            changes[delivery.partition_date].append(ColumnChange(delivery.source_name, added, missing))
        before = columns
    return changes


def _last_columns(catalog: FeedCatalog, last: date) -> list[str] | None:
    for day in reversed(catalog.days(last=last)):
        for delivery in filter(_has_columns, reversed(catalog.ledger(day).deliveries())):
            return delivery.columns
    return None


def _has_columns(delivery: Delivery) -> bool:
    return delivery.status == "loaded" and bool(delivery.columns)
