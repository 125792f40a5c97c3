"""What has been seen of a file's records, and the columns that they need."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator

from lake_pipeline.formats.export.records import Batch, Unfit
from lake_pipeline.formats.export.shapes import Shape, Type

Layout = dict[str, Type]

MAX_COLUMNS = 16_384  # as many as Excel has
_WIDE_COLUMNS = 2_000
_SPARSE_CELLS = 500_000  # in a batch, whose text has room for far fewer values


class Survey:
    def __init__(self, omit: Collection[str], typed: bool) -> None:
        self.names: dict[str, None] = {}
        self._omit = omit
        self._typed = typed
        self._shapes: dict[str, Shape] = defaultdict(Shape)
        self._most_rows = 0  # in one batch

    def seeing(self, batches: Iterable[Batch]) -> Iterator[Batch]:
        for batch in batches:
            self._note(batch.names, len(batch.rows))
            if self._typed:
                for name, column in batch.columns.items():
                    self._shapes[name].see(column.values)
            yield batch

    def merge(self, later: "Survey") -> None:
        self._note(later.names, later._most_rows)
        for name, shape in later._shapes.items():
            self._shapes[name].merge(shape)

    def layout(self) -> Layout:
        names = [name for name in self.names if name not in self._omit] or self.names
        return {name: self._shapes[name].type() if self._typed else str for name in names}

    def is_too_wide(self) -> bool:
        """For parts, which spell out every null and have a cost for each column."""
        if len(self.names) > _WIDE_COLUMNS:
            return True
        if self._typed:
            return sum(shape.cells(self._most_rows) for shape in self._shapes.values()) > _SPARSE_CELLS
        return len(self.names) * self._most_rows > _SPARSE_CELLS

    def _note(self, names: Iterable[str], rows: int) -> None:
        self.names.update(dict.fromkeys(names))
        self._most_rows = max(self._most_rows, rows)
        if len(self.names) > MAX_COLUMNS:
            raise Unfit(f"the records have over {MAX_COLUMNS:,} different fields; use format: jsonl")
