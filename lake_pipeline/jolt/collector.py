"""Decoding many records makes many containers, and no cycles."""

import gc
from collections.abc import Callable
from functools import wraps
from typing import ParamSpec, TypeVar

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


def uncollected(method: Callable[Arguments, Result]) -> Callable[Arguments, Result]:
    """Pause the collector, which would search the many new containers for cycles again and again."""

    @wraps(method)
    def paused(*arguments: Arguments.args, **options: Arguments.kwargs) -> Result:
        collecting = gc.isenabled()
        gc.disable()
        try:
            return method(*arguments, **options)
        finally:
            if collecting:
                gc.enable()

    return paused
