"""What reading a file found out about it."""

from dataclasses import dataclass, field
from typing import Any

from lake_pipeline.formats.options import Format


@dataclass
class Detected:
    format: Format
    encoding: str | None = None
    delimiter: str | None = None
    sheet: str | None = None
    header_row: int | None = None
    decimal: str | None = None
    day_first: bool | None = None
    rows: int | None = None  # None for a raw file, which is not read
    columns: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    suffix: str = ""  # of the lake file
    checksum: int | None = None  # of the lake file, if it holds the very records that were sent

    def warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)

    def as_options(self) -> dict[str, Any]:
        """The feed options that pin what was detected."""
        names = ("format", "encoding", "delimiter", "sheet", "header_row", "decimal", "day_first")
        return {name: value for name in names if (value := getattr(self, name)) is not None}
