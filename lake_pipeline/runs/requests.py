"""Days as a few runs, each for a range of partitions."""

from collections.abc import Iterable, Mapping
from datetime import date

import dagster as dg

from lake_pipeline.config.model import Config

FEED_TAG = "lake/feed"
FORCE_TAG = "lake/force"
DAYS_PER_RUN = 92  # a long backfill lets the feed's new files in between its runs
_LARGEST_GAP = 14  # going over this many idle days is cheaper than another run


def day_ranges(config: Config, days: Iterable[date]) -> list[tuple[date, date]]:
    """Ranges that cover those of the days that are partitions."""
    ranges: list[tuple[date, date]] = []
    today = config.today()
    for day in sorted(day for day in days if config.start_date <= day <= today):
        if ranges and (day - ranges[-1][0]).days < DAYS_PER_RUN and (day - ranges[-1][1]).days <= _LARGEST_GAP:
            ranges[-1] = (ranges[-1][0], day)
        else:
            ranges.append((day, day))
    return ranges


def run_requests(config: Config, days: Iterable[date], tags: Mapping[str, str]) -> list[dg.RunRequest]:
    """Without run keys, because the key of a failed run would never fire again."""
    return [
        dg.RunRequest(partition_key=str(first), tags=tags)
        if first == last
        else dg.RunRequest(tags={**tags, **_range_tags(first, last)})
        for first, last in day_ranges(config, days)
    ]


def _range_tags(first: date, last: date) -> dict[str, str]:
    return {"dagster/asset_partition_range_start": str(first), "dagster/asset_partition_range_end": str(last)}
