"""Many small files at once. Most of the time for each is spent in the kernel, where threads run side by side."""

from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from itertools import chain
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_FEWEST_EACH = 100


def in_shares(work: Callable[[Sequence[Item]], list[Result]], items: Sequence[Item], threads: int) -> list[Result]:
    """What `work(items)` would give."""
    size = max(_FEWEST_EACH, -(-len(items) // threads))
    if len(items) <= size:
        return work(items)
    with ThreadPoolExecutor(threads) as pool:
        shares = (items[start : start + size] for start in range(0, len(items), size))
        return list(chain.from_iterable(pool.map(work, shares)))
