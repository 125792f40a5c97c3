"""The feed options that say how a file is read."""

from typing import Literal

from pydantic import BaseModel, ConfigDict

ColumnType = Literal["string", "int", "float", "decimal", "bool", "date", "datetime"]
LakeFormat = Literal["csv", "parquet"]


class ReadOptions(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    format: Literal["csv", "excel", "json", "jsonl", "xml", "raw"] | None = None
    columns: dict[str, ColumnType] = {}
