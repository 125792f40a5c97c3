"""What a conversion made of an archive copy, as a row of the metadata table."""

from datetime import date
from typing import NamedTuple

from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.formats import Detected
from lake_pipeline.ingest.discover import named_day
from lake_pipeline.ingest.session import Session


class Converted(NamedTuple):
    size: int
    sha256: str
    detected: Detected | None
    error: str | None


def describe(session: Session, copy: Archived, result: Converted, superseded: bool) -> Delivery:
    catalog, day = session.catalog, copy.day
    delivery = Delivery(
        file_id=copy.file_id,
        feed=catalog.name,
        partition_date=day,
        source_name=copy.name,
        size_bytes=result.size,
        sha256=result.sha256,
        registered_at=copy.registered_at,
        status="superseded" if superseded else "loaded" if result.detected else "rejected",
        error=result.error,
        warnings=_day_warnings(catalog, day, copy.name),
        archive_path=catalog.archive_path(copy),
        run_id=session.run.run_id,
    )
    if detected := result.detected:
        delivery.format, delivery.encoding = detected.format, detected.encoding
        delivery.delimiter, delivery.sheet = detected.delimiter, detected.sheet
        delivery.rows, delivery.columns = detected.rows, detected.columns
        delivery.warnings += detected.warnings
        if delivery.status == "loaded":
            delivery.loaded_at = session.run.clock()
            delivery.lake_path = catalog.paths.data_file(day, copy.file_id, detected.suffix)
    return delivery


def _day_warnings(catalog: FeedCatalog, day: date, name: str) -> list[str]:
    pattern = catalog.feed.date_from_name
    if not pattern or (named := named_day(catalog, name)) == day:
        return []
    if named:
        return [
            f"the date in the name, {named}, was outside the partitions; the file is under the day it arrived, "
            "and must be withdrawn before it is sent again for its own day"
        ]
    return [f"the name has no date like {pattern}; the file is under the day it arrived"]
