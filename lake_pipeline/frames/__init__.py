"""Reading a feed, a view or the metadata into pandas."""

import tempfile
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import date
from itertools import groupby
from pathlib import Path
from typing import NamedTuple, TypeVar

import msgspec
import numpy
import pandas as pd

from lake_pipeline.catalog import paths
from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.config.loader import as_config, nearest
from lake_pipeline.config.model import Config
from lake_pipeline.formats.hive import beside_partition
from lake_pipeline.formats.options import ColumnType
from lake_pipeline.frames import parsing
from lake_pipeline.ingest.load import types_version
from lake_pipeline.ingest.overlap import day_groups
from lake_pipeline.storage import FileProblem, StorageError

_BLOCK_ROWS = 1 << 15

Item = TypeVar("Item")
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
    files = _of_days(catalog, start, end, lambda day: _lake_files(catalog, day))
    types = dict(zip(beside_partition(catalog.feed.columns), catalog.feed.columns.values(), strict=True))
    frame, lengths = _read(catalog, files, types)
    return _joined(frame, files, lengths, with_metadata)


def read_view(
    feed: str,
    view: str,
    start: Day = None,
    end: Day = None,
    *,
    with_metadata: bool = False,
    skip_failed: bool = False,
    config: Setup = None,
) -> pd.DataFrame:
    """A view's records, as `read_feed` gives a feed's. A file on which the view failed is an error unless skipped."""
    catalog = _catalog(config, feed)
    if view not in catalog.feed.views:
        raise ValueError(f"{feed} has no view {view!r}. {nearest(view, catalog.feed.views)}")
    files = _of_days(catalog, start, end, lambda day: _view_files(catalog, view, day, skip_failed))
    frame, lengths = _read(catalog, files, {})
    return _joined(frame, files, lengths, with_metadata)


def read_metadata(feed: str | None = None, start: Day = None, end: Day = None, *, config: Setup = None) -> pd.DataFrame:
    """A row for each delivery of a feed, or of all feeds."""
    config = as_config(config)
    catalogs = [_catalog(config, name) for name in ([feed] if feed else config.feeds)]
    return _metadata([found for catalog in catalogs for found in _of_days(catalog, start, end, catalog.table)])


def _catalog(setup: Setup, feed: str) -> FeedCatalog:
    config = as_config(setup)
    if feed not in config.feeds:
        raise ValueError(f"There is no feed {feed!r}. {nearest(feed, config.feeds)}")
    return FeedCatalog(config, feed)


def _of_days(catalog: FeedCatalog, start: Day, end: Day, read: Callable[[date], Iterable[Item]]) -> list[Item]:
    groups = day_groups(catalog.days(_day(start), _day(end)), lambda day: list(read(day)), len)
    return [item for group in groups for items in group.values() for item in items]


def _day(day: Day) -> date | None:
    if isinstance(day, str):
        return date.fromisoformat(day)
    return day and date(day.year, day.month, day.day)  # it may be a datetime


def _lake_files(catalog: FeedCatalog, day: date) -> Iterator[_File]:
    has_types, version = bool(catalog.feed.columns), types_version(catalog.feed)
    for made in catalog.ledger(day).files.values():
        if path := made.delivery.lake_path:
            # A CSV file has no types of its own, and 1.250 as it was sent must not be read as a declared 1.250.
            if has_types and path.endswith(".csv") and not made.fingerprint.startswith(version):
                raise ValueError(f"{day} was not loaded with the `columns` that {catalog.name} has now; backfill it")
            yield _File(path, made.delivery)


def _view_files(catalog: FeedCatalog, view: str, day: date, skip_failed: bool) -> Iterator[_File]:
    results = catalog.view_ledger(view, day).files
    for delivery in filter(lambda delivery: delivery.lake_path, catalog.ledger(day).deliveries()):
        if (result := results.get(delivery.file_id)) is None:
            raise ValueError(f"the view {view} has not been made for {day}; backfill it")
        if result.error and not skip_failed:
            raise ValueError(f"{view} failed on {delivery.source_name} of {day}: {result.error}. See `skip_failed`.")
        yield from (_File(path, delivery) for path in result.paths if not result.error)


def _metadata(deliveries: Sequence[Delivery]) -> pd.DataFrame:
    frame = pd.DataFrame(map(msgspec.structs.astuple, deliveries), columns=Delivery.__struct_fields__)
    return frame.astype({"rows": "Int64", "registered_at": "datetime64[us, UTC]", "loaded_at": "datetime64[us, UTC]"})


def _joined(frame: pd.DataFrame, files: Sequence[_File], lengths: list[int], with_metadata: bool) -> pd.DataFrame:
    deliveries = [file.delivery for file in files]
    if with_metadata:
        metadata = _repeated(_metadata(deliveries), lengths)
    else:
        days = numpy.array([delivery.partition_date for delivery in deliveries], object)
        metadata = pd.DataFrame({"partition_date": days.repeat(lengths)}, copy=False)
    metadata.columns = pd.Index([_free_name(name, frame) for name in metadata.columns])
    return pd.concat([frame, metadata], axis=1)


def _free_name(name: str, frame: pd.DataFrame) -> str:
    return _free_name(f"{name}_metadata", frame) if name in frame else name


def _repeated(frame: pd.DataFrame, counts: list[int]) -> pd.DataFrame:
    """Each row so many times. Blocks that are alike are made once, and share the memory of their text."""
    rows = numpy.arange(len(frame)).repeat(counts)
    blocks: list[pd.DataFrame] = []
    for start in range(0, len(rows) or 1, _BLOCK_ROWS):
        wanted = rows[start : start + _BLOCK_ROWS]
        is_as_before = start and rows[start - _BLOCK_ROWS] == wanted[-1]
        blocks.append(blocks[-1][: len(wanted)] if is_as_before else frame.take(wanted))
    return pd.concat(blocks, ignore_index=True)


def _read(
    catalog: FeedCatalog, files: Sequence[_File], types: Mapping[str, ColumnType]
) -> tuple[pd.DataFrame, list[int]]:
    """The files as one frame, and how many rows each gave."""
    frames: list[pd.DataFrame] = []
    lengths: list[int] = []
    with tempfile.TemporaryDirectory() as scratch:
        for (suffix, field), group in groupby((file.path for file in files), _kind):
            wanted = list(group)
            frame, rows = parsing.read(suffix, list(_fetched(catalog, wanted, Path(scratch))), types)
            if field and suffix == "parquet":  # which has it in the folder's name alone
                values = [route[1] for route in map(paths.route_of, wanted) if route]
                frame[field] = pd.Series(values, dtype="str").repeat(rows).array
            frames.append(frame)
            lengths += rows
    return pd.concat(frames, ignore_index=True) if frames else pd.DataFrame(columns=list(types)), lengths


def _kind(path: str) -> tuple[str, str | None]:
    """A file's format, and the field that it is routed by."""
    route = paths.route_of(path)
    return path.rpartition(".")[2], route and route[0]


def _fetched(catalog: FeedCatalog, wanted: Sequence[str], scratch: Path) -> Iterator[Path]:
    for path, local in zip(wanted, catalog.lake.fetch(wanted, scratch), strict=True):
        if isinstance(local, FileProblem):
            raise StorageError(f"{path}: {local}; a backfill of its day makes it again")
        yield local
