"""What the UI shows for a day: numbers that it plots, and tables, whose cells it shows as plain text."""

from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from heapq import nlargest
from itertools import chain, groupby, islice
from pathlib import Path
from typing import Any, Generic, TypeVar

import dagster as dg

from lake_pipeline.catalog.compact import Tape
from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.paths import Archived
from lake_pipeline.catalog.state import Ledger, Preview, ViewLedger, ViewResult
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


def archive(copies: Tape[Archived]) -> Metadata:
    newest = [{"file": copy.name, "archive_path": copy.path} for copy in nlargest(_MOST_ROWS, copies.values())]
    return {"files": len(copies)} | _titled("copies", newest, len(copies))


def lake(ledger: Ledger, feed: Feed) -> Metadata:
    shown, columns, is_table = deliveries(ledger), dict[str, None](), False
    loaded = (delivery for delivery in ledger.deliveries() if delivery.status == "loaded")
    for (format, names), _ in groupby(loaded, lambda delivery: (delivery.format, delivery.columns)):
        is_table |= format in TABLES
        columns |= dict.fromkeys(names if len(columns) < _MOST_COLUMNS else ())
    types = {name: feed.columns.get(name, "string") if is_table else "json" for name in columns}
    return shown | _contents(types, ledger.preview if shown["files"] else [], shown["rows"])


def deliveries(ledger: Ledger) -> Metadata:
    numbers, listed = dict.fromkeys(["files", "rows", "bytes", "rejected"], 0), _TroubledFirst[Delivery]()
    for delivery in ledger.deliveries():
        if delivery.status == "loaded":
            numbers["files"] += 1
            numbers["rows"] += delivery.rows or 0
            numbers["bytes"] += delivery.size_bytes
        numbers["rejected"] += delivery.status == "rejected"
        listed.add(delivery, delivery.error, delivery.warnings)
    rows: list[Row] = [
        {"file": d.source_name, "status": d.status, "rows": d.rows, "bytes": d.size_bytes, "note": d.note()}
        for d in listed
    ]
    return numbers | _titled("deliveries", rows, len(ledger.files))


def view(ledger: ViewLedger) -> Metadata:
    numbers, listed = dict.fromkeys(["files", "rows", "bytes", "dropped", "failed"], 0), _TroubledFirst[ViewResult]()
    for result in ledger.files.values():
        numbers["files"] += len(result.paths)
        numbers["rows"] += result.rows
        numbers["bytes"] += result.size_bytes
        numbers["dropped"] += result.dropped
        numbers["failed"] += result.error is not None
        listed.add(result, result.error, result.warning)
    rows: list[Row] = [
        {"file": r.source_name, "rows": r.rows, "dropped": r.dropped, "note": r.error or r.warning} for r in listed
    ]
    preview = ledger.preview if numbers["rows"] else []
    types = {name: "json" for row in preview for name in row}
    return numbers | _titled("deliveries", rows, len(ledger.files)) | _contents(types, preview, numbers["rows"])


class _TroubledFirst(Generic[Item]):
    """As many items as a table shows: errors, then warnings, then the rest, each from the last one added."""

    def __init__(self) -> None:
        self._kinds = [deque[Item](maxlen=_MOST_ROWS) for _ in range(3)]

    def add(self, item: Item, error: object, warning: object) -> None:
        self._kinds[0 if error else 1 if warning else 2].appendleft(item)

    def __iter__(self) -> Iterator[Item]:
        return islice(chain(*self._kinds), _MOST_ROWS)


def _contents(types: Mapping[str, str], preview: Preview, rows: int) -> Metadata:
    columns = [dg.TableColumn(name, kind) for name, kind in list(types.items())[:_MOST_COLUMNS]]
    schema = {"dagster/column_schema": dg.TableSchema(columns)} if columns else {}
    return {"dagster/partition_row_count": rows} | schema | _titled("preview", preview)


def _titled(title: str, rows: Sequence[Row], total: int = 0) -> Metadata:
    return {title: table(rows, total)} if any(rows) else {}
