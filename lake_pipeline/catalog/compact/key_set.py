"""A set that can only be asked whether it has a text, and takes eight bytes for each."""

from collections import defaultdict
from collections.abc import Iterable
from struct import Struct

_as_bytes = Struct("q").pack
_BUCKETS = 256


class KeySet:
    """It keeps their 64-bit hashes, as a fingerprint does. With a million keys, one answer in 10^12 is a wrong yes."""

    def __init__(self, keys: Iterable[str] = ()) -> None:
        self._buckets: dict[int, bytearray] = defaultdict(bytearray)
        self._count = 0
        for key in keys:
            self.add(key)

    def add(self, key: str) -> None:
        self._count += 1
        self._buckets[hash(key) % _BUCKETS] += _as_bytes(hash(key))

    def __len__(self) -> int:
        """How many were added."""
        return self._count

    def __contains__(self, key: str) -> bool:
        return _as_bytes(hash(key)) in self._buckets.get(hash(key) % _BUCKETS, b"")
