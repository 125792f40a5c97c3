"""A table as lake CSV or Parquet."""

from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import chain, islice
from pathlib import Path
from typing import TypeVar

import pyarrow as pa
import pyarrow.compute as pc

from lake_pipeline.formats import csv_text
from lake_pipeline.formats.checksum import Summing
from lake_pipeline.formats.hive import beside_partition
from lake_pipeline.formats.row_groups import row_groups
from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.table import Table

Batch = TypeVar("Batch")

_BATCHES_WITHOUT_THREAD = 4
_BUFFER_BYTES = 1 << 16  # a small file takes a single write
_ROW_GROUP_BYTES = 6 << 20


def write_csv(table: Table, target: Path) -> int:
    """UTF-8 with a header, commas and LF, and quotes only where a cell needs them. Returns its checksum."""
    with open(target, "wb", _BUFFER_BYTES) as file:
        output = Summing(file)
        output.write(csv_text.lines([[name] for name in csv_text.quoted(beside_partition(table.types))]).encode())
        _while_reading_on(table.texts(), lambda columns: output.write(_csv_lines(columns)))
    return output.checksum


def _while_reading_on(batches: Iterator[Batch], write: Callable[[Batch], object]) -> None:
    """Write each batch in a thread while the next is read; Arrow lets go of the interpreter for both."""
    for batch in islice(batches, _BATCHES_WITHOUT_THREAD):
        write(batch)
    if (first := next(batches, None)) is None:
        return
    with ThreadPoolExecutor(1) as thread:
        writes = deque[Future[object]]()
        for batch in chain([first], batches):
            writes.append(thread.submit(write, batch))
            if len(writes) > 2:
                writes.popleft().result()
        for pending in writes:
            pending.result()


def _csv_lines(columns: list[arrays.Column]) -> bytes | pa.Buffer:
    if not isinstance(columns[-1], pa.Array):  # they came row by row, and Python is quicker on those
        return csv_text.lines([csv_text.quoted(arrays.strings(column)) for column in columns]).encode()
    *cells, last = (_csv_cells(arrays.texts(column)) for column in columns)
    if not cells:  # readers pass over an empty line
        last = pc.if_else(arrays.is_empty(last), arrays.scalar('""'), last)
    return arrays.content(arrays.joined(*cells, arrays.joined(last, "\n"), separator=","))


def _csv_cells(column: pa.Array) -> pa.Array:
    data = arrays.content(column).to_pybytes()
    special = bytes(byte for byte in b'",\r\n' if byte in data)
    if b'"' in special:
        column = pc.replace_substring(column, '"', '""')
    return arrays.quoted_where_found(column, special) if special else column


def write_parquet(table: Table, target: Path) -> None:
    from pyarrow.parquet import ParquetWriter

    schema = pa.schema(zip(beside_partition(table.types), table.schema.types, strict=True))
    with open(target, "wb") as file, ParquetWriter(file, schema) as writer:
        batches = (pa.Table.from_arrays(columns, schema=schema) for columns in table.values())
        _while_reading_on(row_groups(batches, _ROW_GROUP_BYTES), writer.write_table)
