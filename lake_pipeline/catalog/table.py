"""The metadata table as Parquet. `feed` and `partition_date` are in the folder names, as Hive has it."""

import io
from collections.abc import Iterator
from datetime import date
from pathlib import Path

import msgspec
import pyarrow as pa
import pyarrow.json
import pyarrow.parquet

from lake_pipeline.catalog.delivery import Delivery
from lake_pipeline.formats import lake_files

_GROUP_BYTES = 1 << 19  # about 500 rows
_TYPES = {
    "size_bytes": pa.int64(),
    "rows": pa.int64(),
    "format_version": pa.int32(),
    "registered_at": pa.timestamp("us", "UTC"),
    "loaded_at": pa.timestamp("us", "UTC"),
    "warnings": pa.list_(pa.string()),
    "columns": pa.list_(pa.string()),
}
_FIELDS = [name for name in Delivery.__struct_fields__ if name not in ("feed", "partition_date")]
SCHEMA = pa.schema([(name, _TYPES.get(name, pa.string())) for name in _FIELDS])
# Arrow imports pandas to turn a timestamp, or a Python value, into the other kind; text avoids that half second.
_AS_TEXT = pa.schema([(field.name, pa.string()) if pa.types.is_timestamp(field.type) else field for field in SCHEMA])


def write(source: str, target: str) -> None:
    """The table of the deliveries in a JSON Lines file."""
    parsing = pyarrow.json.ParseOptions(explicit_schema=SCHEMA, unexpected_field_behavior="ignore")
    with pyarrow.parquet.ParquetWriter(target, SCHEMA, compression="zstd") as table:
        for lines in lake_files.records(Path(source), None, _GROUP_BYTES):
            reading = pyarrow.json.ReadOptions(use_threads=False, block_size=len(lines))
            table.write_table(pyarrow.json.read_json(pa.BufferReader(lines), reading, parsing))


def decode(file: bytes, feed: str, day: date) -> Iterator[Delivery]:
    for batch in pyarrow.parquet.ParquetFile(io.BytesIO(file)).iter_batches(1000, use_threads=False):
        rows = batch.cast(_AS_TEXT).to_pylist()
        yield from msgspec.convert([row | {"feed": feed, "partition_date": day} for row in rows], list[Delivery])
