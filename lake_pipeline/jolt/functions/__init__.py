"""The functions of modify steps. Importing a module registers its functions."""

from lake_pipeline.jolt.functions import dates, lists, numbers, strings
from lake_pipeline.jolt.functions.registry import FUNCTIONS, Function, Unsupported

__all__ = ["FUNCTIONS", "Function", "Unsupported", "dates", "lists", "numbers", "strings"]
