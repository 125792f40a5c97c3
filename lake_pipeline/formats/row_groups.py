"""Small batches gathered into row groups of a size that Parquet's readers like."""

from collections.abc import Iterable, Iterator

import pyarrow as pa


def row_groups(batches: Iterable[pa.Table], bytes_each: int) -> Iterator[pa.Table]:
    group, size = [], 0
    for batch in batches:
        group.append(batch)
        size += batch.nbytes
        if size > bytes_each:
            yield pa.concat_tables(group)
            group, size = [], 0
    if group:
        yield pa.concat_tables(group)
