"""Two ways in which steps keep storage and workers busy at the same time."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import AbstractContextManager, ExitStack
from datetime import date
from typing import TypeVar

Item = TypeVar("Item")

_DAYS_AT_ONCE = 8
_FILES_AT_ONCE = 2000


def day_groups(
    days: Sequence[date], read: Callable[[date], Item], files: Callable[[Item], int]
) -> Iterator[dict[date, Item]]:
    """What `read` gives for each day, in groups that fit in memory. A group is emptied when the next is asked for.

    Days with few files are read side by side, since each waits for storage several times.
    """
    group: dict[date, Item] = {}
    with ThreadPoolExecutor(_DAYS_AT_ONCE) as threads:
        while days:
            largest = max(map(files, group.values()), default=_FILES_AT_ONCE)
            count = min(_DAYS_AT_ONCE, _FILES_AT_ONCE // max(1, largest))
            some, days = days[:count], days[count:]
            group.update(zip(some, threads.map(read, some), strict=True))
            if not days or sum(map(files, group.values())) >= _FILES_AT_ONCE:
                yield group
                group.clear()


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
