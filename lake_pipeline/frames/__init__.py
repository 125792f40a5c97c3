"""Reading a feed, a view or the metadata into pandas."""

import tempfile
from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import NamedTuple

import msgspec
import pandas as pd

from lake_pipeline.catalog import paths
from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.config.loader import as_config, nearest
from lake_pipeline.config.model import Config
from lake_pipeline.formats.options import ColumnType
from lake_pipeline.frames import parsing
from lake_pipeline.storage import FileProblem, StorageError

Day = date | str | None
Setup = Config | str | Path | None


class _File(NamedTuple):
    path: str
    delivery: Delivery


def read_feed(
    feed: str, start: Day = None, end: Day = None, *, with_metadata: bool = False, config: Setup = None
) -> pd.DataFrame:
    """A feed's records from `start` to `end`, both included, with `partition_date` or with all their metadata."""
    catalog = _catalog(config, feed)
    if catalog.feed.format == "raw":
        raise ValueError(f"{feed} is a raw feed and has no records; read_metadata gives each file's lake_path")
    files = [_File(found.lake_path, found) for found in catalog.deliveries(_day(start), _day(end)) if found.lake_path]
    frame, lengths = _read(catalog, files, catalog.feed.columns)
    return _joined(frame, files, lengths, with_metadata)


def read_view(
    feed: str, view: str, start: Day = None, end: Day = None, *, with_metadata: bool = False, config: Setup = None
) -> pd.DataFrame:
    """A view's records, as `read_feed` gives a feed's."""
    catalog = _catalog(config, feed)
    if view not in catalog.feed.views:
        raise ValueError(f"{feed} has no view {view!r}. {nearest(view, catalog.feed.views)}")
    files = [file for day in catalog.days(_day(start), _day(end)) for file in _view_files(catalog, view, day)]
    frame, lengths = _read(catalog, files, {})
    settings = catalog.feed.views[view]
    if (field := settings.route_by) and settings.format == "parquet":  # which has it in the folder's name
        frame[field] = pd.Series([paths.route_of(file.path) for file in files], dtype="str").repeat(lengths).array
    return _joined(frame, files, lengths, with_metadata)


def read_metadata(feed: str | None = None, start: Day = None, end: Day = None, *, config: Setup = None) -> pd.DataFrame:
    """A row for each delivery of a feed, or of all feeds."""
    config = as_config(config)
    catalogs = [_catalog(config, name) for name in ([feed] if feed else config.feeds)]
    return _metadata([found for catalog in catalogs for found in catalog.deliveries(_day(start), _day(end))])


def _catalog(setup: Setup, feed: str) -> FeedCatalog:
    config = as_config(setup)
    if feed not in config.feeds:
        raise ValueError(f"There is no feed {feed!r}. {nearest(feed, config.feeds)}")
    return FeedCatalog(config, feed)


def _day(day: Day) -> date | None:
    if isinstance(day, str):
        return date.fromisoformat(day)
    return day and date(day.year, day.month, day.day)  # it may be a datetime


def _view_files(catalog: FeedCatalog, view: str, day: date) -> Iterator[_File]:
    results = catalog.view_ledger(view, day).files
    for delivery in catalog.table(day):
        if delivery.lake_path and delivery.file_id not in results:
            raise ValueError(f"the view {view} has not been made for {day}; backfill that day")
        yield from (_File(path, delivery) for path in (results[delivery.file_id].paths if delivery.lake_path else ()))


def _metadata(deliveries: Sequence[Delivery]) -> pd.DataFrame:
    frame = pd.DataFrame(map(msgspec.structs.astuple, deliveries), columns=Delivery.__struct_fields__)
    return frame.astype({"rows": "Int64", "registered_at": "datetime64[us, UTC]", "loaded_at": "datetime64[us, UTC]"})


def _joined(frame: pd.DataFrame, files: Sequence[_File], lengths: list[int], with_metadata: bool) -> pd.DataFrame:
    metadata = _metadata([file.delivery for file in files])
    metadata = metadata if with_metadata else metadata[["partition_date"]]
    metadata = metadata.rename(columns={name: f"{name}_metadata" for name in frame.columns})
    return frame.join(metadata.loc[metadata.index.repeat(lengths)].reset_index(drop=True))


def _read(
    catalog: FeedCatalog, files: Sequence[_File], types: Mapping[str, ColumnType]
) -> tuple[pd.DataFrame, list[int]]:
    """The files as one frame, and how many rows each gave."""
    frames: list[pd.DataFrame] = []
    lengths: list[int] = []
    with tempfile.TemporaryDirectory() as scratch:
        for suffix, group in groupby(files, lambda file: file.path.rpartition(".")[2]):
            local = list(_fetched(catalog, [file.path for file in group], Path(scratch)))
            frame, rows = parsing.read(suffix, local, types)
            frames.append(frame)
            lengths += rows
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(types)), lengths


def _fetched(catalog: FeedCatalog, wanted: Sequence[str], scratch: Path) -> Iterator[Path]:
    for path, local in zip(wanted, catalog.lake.fetch(wanted, scratch), strict=True):
        if isinstance(local, FileProblem):
            raise StorageError(f"{path}: {local}; a backfill of its day makes it again")
        yield local
