"""What the UI shows for a day: numbers that it plots, and tables, whose cells it shows as plain text."""

from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import dagster as dg

from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.catalog.state import Ledger, Preview, ViewLedger
from lake_pipeline.config.model import Feed
from lake_pipeline.formats import TABLES
from lake_pipeline.storage import Account

Row = Mapping[str, str | int | None]
Metadata = dict[str, Any]
Item = TypeVar("Item")

_MOST_ROWS = 50
_MOST_COLUMNS = 200


def table(rows: Sequence[Row], total: int = 0) -> dg.TableMetadataValue:
    """The first rows. If only those are given, `total` is how many there are."""
    shown = list(rows[:_MOST_ROWS])
    names = list({name: None for row in shown for name in row})
    if more := (total or len(rows)) - len(shown):
        shown.append({names[0]: f"and {more} more; `lake-pipeline status` lists them"})
    # Dagster takes a key such as __class__ for an order to build an object; a space in front does not show.
    keys = {name: f" {name}" if name.startswith("__") else name for name in names}
    cells = ({key: "" if row.get(name) is None else str(row[name]) for name, key in keys.items()} for row in shown)
    schema = dg.TableSchema([dg.TableColumn(key) for key in keys.values()])
    return dg.MetadataValue.table(list(map(dg.TableRecord, cells)), schema)


def kind_of(place: Path | Account) -> str:
    return "azure" if isinstance(place, Account) else "file"


def archive(copies: Sequence[Archived]) -> Metadata:
    newest = [{"file": copy.name, "archive_path": copy.path} for copy in _last(copies)]
    return {"files": len(copies)} | _titled("copies", newest, len(copies))


def lake(ledger: Ledger, feed: Feed) -> Metadata:
    found = ledger.deliveries()
    loaded = [delivery for delivery in found if delivery.status == "loaded"]
    columns = {name: None for delivery in loaded for name in delivery.columns}
    is_table = any(delivery.format in TABLES for delivery in loaded)
    types = {name: feed.columns.get(name, "string") if is_table else "json" for name in columns}
    return deliveries(found) | _contents(types, ledger.preview if loaded else [], sum(d.rows or 0 for d in loaded))


def deliveries(found: Sequence[Delivery]) -> Metadata:
    loaded = [delivery for delivery in found if delivery.status == "loaded"]
    numbers = {
        "files": len(loaded),
        "rows": sum(delivery.rows or 0 for delivery in loaded),
        "bytes": sum(delivery.size_bytes for delivery in loaded),
        "rejected": sum(delivery.status == "rejected" for delivery in found),
    }
    troubled_first = _last(sorted(found, key=lambda delivery: (bool(delivery.error), bool(delivery.warnings))))
    rows: list[Row] = [
        {"file": d.source_name, "status": d.status, "rows": d.rows, "bytes": d.size_bytes, "note": d.note()}
        for d in troubled_first
    ]
    return numbers | _titled("deliveries", rows, len(found))


def view(ledger: ViewLedger) -> Metadata:
    results = list(ledger.files.values())
    numbers = {
        "files": sum(len(result.paths) for result in results),
        "rows": sum(result.rows for result in results),
        "bytes": sum(result.size_bytes for result in results),
        "dropped": sum(result.dropped for result in results),
        "failed": sum(result.error is not None for result in results),
    }
    troubled_first = _last(sorted(results, key=lambda result: (bool(result.error), bool(result.warning))))
    rows: list[Row] = [
        {"file": r.source_name, "rows": r.rows, "dropped": r.dropped, "note": r.error or r.warning}
        for r in troubled_first
    ]
    preview = ledger.preview if numbers["rows"] else []
    types = {name: "json" for row in preview for name in row}
    return numbers | _titled("deliveries", rows, len(results)) | _contents(types, preview, numbers["rows"])


def _contents(types: Mapping[str, str], preview: Preview, rows: int) -> Metadata:
    columns = [dg.TableColumn(name, kind) for name, kind in list(types.items())[:_MOST_COLUMNS]]
    schema = {"dagster/column_schema": dg.TableSchema(columns)} if columns else {}
    return {"dagster/partition_row_count": rows} | schema | _titled("preview", preview)


def _last(items: Sequence[Item]) -> Iterator[Item]:
    """As many as a table shows, from the end."""
    return reversed(items[-_MOST_ROWS:])


def _titled(title: str, rows: Sequence[Row], total: int = 0) -> Metadata:
    return {title: table(rows, total)} if any(rows) else {}
