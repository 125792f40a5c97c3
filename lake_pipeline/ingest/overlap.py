"""Two ways in which steps keep storage and workers busy at the same time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from datetime import date
from typing import TypeVar

Item = TypeVar("Item")

_DAYS_AT_ONCE = 8


def for_each_day(days: Sequence[date], read: Callable[[date], Item]) -> dict[date, Item]:
    """The days are read side by side, since each waits for storage several times."""
    with ThreadPoolExecutor(_DAYS_AT_ONCE) as threads:
        return dict(zip(days, threads.map(read, days), strict=True))


def one_ahead(batches: Iterable[Item], work: Callable[[Item], AbstractContextManager[None]]) -> Iterator[Item]:
    """Enter each batch's work before leaving that of the batch before it. Gives each batch once it is done.

    Entering hands a batch to the workers and leaving stores its results, so workers are busy during the storing.
    """
    with ExitStack() as latest:
        begun: list[Item] = []
        for batch in batches:
            with latest.pop_all():
                latest.enter_context(work(batch))
            yield from begun
            begun = [batch]
    yield from begun
