"""A view's JSON Lines as a table. The columns come from all the records, so a late field is not lost."""

from collections.abc import Callable, Collection
from importlib import import_module
from pathlib import Path
from typing import Literal

from lake_pipeline.formats.export.records import Records, Unfit

__all__ = ["Unfit", "export"]


def export(
    lines: Path,
    target: Path,
    format: Literal["csv", "parquet", "xlsx"],
    omit: Collection[str] = (),
    fraction: Callable[[str], object] | None = None,
) -> None:
    """`fraction` reads a number with a fraction; where it gives a Decimal, every digit is written."""
    import_module(f"{__name__}.to_{format}").write(Records(lines, omit, fraction), target)
