"""Column names for a file that lies in a `partition_date=` folder."""

from collections.abc import Iterable
from itertools import count

PARTITION = "partition_date"


def beside_partition(names: Iterable[str]) -> list[str]:
    """A column of the folder's name is renamed: readers would put the folder's day in its place, or fail."""
    names = list(names)
    taken = set(map(str.lower, names))
    for position, name in enumerate(names) if PARTITION in taken else ():
        if name.lower() == PARTITION:
            names[position] = next(f"{name}_{n}" for n in count(2) if f"{PARTITION}_{n}" not in taken)
            taken.add(names[position].lower())
    return names
