"""A dictionary, a list and a set for what a run knows of each file. A day of any size fits into a few megabytes."""

from lake_pipeline.catalog.compact.key_set import KeySet
from lake_pipeline.catalog.compact.shelf import Shelf
from lake_pipeline.catalog.compact.tape import Tape

__all__ = ["KeySet", "Shelf", "Tape"]
