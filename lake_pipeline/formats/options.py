"""The feed options that say how a file is read."""

import codecs
import unicodedata
from functools import lru_cache
from typing import Literal

from pydantic import BaseModel, ConfigDict, Field, field_validator

ColumnType = Literal["string", "int", "float", "decimal", "bool", "date", "datetime"]
Format = Literal["csv", "excel", "json", "jsonl", "xml", "raw"]
LakeFormat = Literal["csv", "parquet"]

MB = 1_000_000


def column_key(name: str) -> str:
    """What is left of a column's name when case, spaces, underscores and hyphens are set aside."""
    return _key(name[:1000])  # a cell that is tried as a name may be of any size


@lru_cache(maxsize=1024)
def _key(name: str) -> str:
    return "".join(unicodedata.normalize("NFKC", name).casefold().replace("_", " ").replace("-", " ").split())


class ReadOptions(BaseModel):
    """How a feed's files are read. Whatever is left out is detected, file by file."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Format | None = Field(
        default=None, description="The kind of file; by default its extension decides. `raw` copies the bytes unread."
    )
    encoding: str | None = Field(default=None, description="The text encoding, such as utf-8 or cp1252.")
    delimiter: str | None = Field(
        default=None, description="The one character between the cells of a text table, or `tab`."
    )
    quoting: bool = Field(
        default=True, description="Whether a quote at the start of a cell encloses it; if false it is text."
    )
    sheet: str | None = Field(
        default=None, min_length=1, coerce_numbers_to_str=True, description="The name of the workbook's sheet to read."
    )
    header_row: int | None = Field(
        default=None,
        ge=0,
        strict=True,
        description="The header's line or sheet row, from 1; 0 if the table has no header.",
    )
    skip_rows: int | None = Field(
        default=None,
        ge=0,
        le=50,
        strict=True,
        description="How many filled rows under the header are not records; 0 keeps all.",
    )
    skip_footer: int | None = Field(
        default=None,
        ge=0,
        le=10_000,
        strict=True,
        description="How many filled rows at the end are not records; 0 keeps all.",
    )
    strict_rows: bool = Field(
        default=False, description="Reject a row with fewer cells than the header instead of padding it."
    )
    null_values: tuple[str, ...] = Field(default=(), description="Cell texts that mean null, beside the empty cell.")
    columns: dict[str, ColumnType] = Field(default={}, description="Columns that a table must have, with their types.")
    decimal: Literal[".", ","] | None = Field(default=None, description="The decimal mark of numbers written as text.")
    day_first: bool | None = Field(default=None, description="Whether 03/04/2026 is 3 April (true) or 4 March (false).")
    record_path: str | None = Field(
        default=None, description="The dotted path from the root to the records of a JSON or XML file."
    )
    force_list: tuple[str, ...] = Field(
        default=(), description="XML elements that are a list even when there is only one."
    )
    decimal_places: int = Field(
        default=18,
        ge=0,
        le=37,
        description="Places after the mark that a decimal column has in Parquet, of 38 digits in all.",
    )
    max_unpacked_mb: int = Field(
        default=20_000, ge=1, description="The most megabytes that a `.gz` file may unpack to."
    )
    max_workbook_mb: int = Field(default=1_000, ge=1, description="The most megabytes that a workbook may unpack to.")
    max_cells: int = Field(
        default=50_000_000, ge=1, description="The most cells, filled or not, that a sheet may span."
    )
    max_columns: int = Field(default=20_000, ge=1, description="The most columns in a table.")
    max_record_mb: int = Field(default=32, ge=1, le=1_000, description="The most megabytes in one row, cell or record.")
    max_depth: int = Field(default=100, ge=1, le=250, description="How deeply a JSON or XML file may nest.")

    @field_validator("encoding")
    @classmethod
    def _known_encoding(cls, name: str | None) -> str | None:
        if name is None:
            return None
        try:
            "a".encode(name)
        except (LookupError, ValueError):
            raise ValueError(f"{name!r} is not an encoding; usual ones are utf-8, utf-16, cp1252 and cp1251") from None
        return codecs.lookup(name).name

    @field_validator("delimiter")
    @classmethod
    def _one_character(cls, delimiter: str | None) -> str | None:
        if delimiter in ("tab", "\\t"):
            return "\t"
        if delimiter is not None and (len(delimiter) != 1 or not delimiter.isascii() or delimiter in '"\r\n\0'):
            raise ValueError(f"{delimiter!r} is not a delimiter; give one ASCII character, such as ';', or 'tab'")
        return delimiter

    @field_validator("null_values", "force_list", mode="before")
    @classmethod
    def _one_or_many(cls, given: object) -> object:
        names = [given] if isinstance(given, str) else given
        if isinstance(names, list) and not all(isinstance(name, str) for name in names):
            raise ValueError("put each value in quotes: YAML reads NULL, no and -999 as something other than text")
        return names

    @field_validator("record_path")
    @classmethod
    def _dotted(cls, path: str | None) -> str | None:
        if path is not None and (not all(path.split(".")) or path.startswith(("$.", "/")) or path.endswith("]")):
            raise ValueError(f"{path!r} is not a dotted path; write it like data.items")
        return path

    @field_validator("columns")
    @classmethod
    def _distinct_columns(cls, columns: dict[str, ColumnType]) -> dict[str, ColumnType]:
        seen: dict[str, str] = {}
        for name in columns:
            if not name.strip():
                raise ValueError("a column has no name")
            if (other := seen.setdefault(column_key(name), name)) != name:
                raise ValueError(f"{other!r} and {name!r} would match the same header")
        return columns
