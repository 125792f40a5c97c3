"""A view's JSON Lines as a table. The columns come from all the records, so a late field is not lost."""

from lake_pipeline.formats.export.job import Export
from lake_pipeline.formats.export.parts import export_in_parts
from lake_pipeline.formats.export.records import Unfit

__all__ = ["Export", "Unfit", "export_in_parts"]
