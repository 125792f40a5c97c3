"""Decoding JSON Lines no further than a chain needs."""

from collections import defaultdict
from typing import Any, TypedDict

import msgspec

from lake_pipeline.jolt.analysis.reads import Need, Read
from lake_pipeline.jolt.codec import read_fraction
from lake_pipeline.jolt.values import Json

_DEEPEST = 8
_SCALAR = str | int | bool | None  # a fraction in place of an object is refused, and its chunk is decoded whole
_SAMPLE = 1024
_FEW_DOTS = 6  # in the sample; with more, one search of the chunk is cheaper than a look at each fraction
_NUMBERS = bytes(ord("0") if byte in b"0123456789.-" else ord("e") if byte in b"eE" else 32 for byte in range(256))
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Reader:
    """With `raw`, a value that only passes through is left as its text, in a `msgspec.Raw`."""

    def __init__(self, reads: list[Read], raw: bool) -> None:
        shape = _shape(reads, 0, msgspec.Raw if raw else Any)
        self._whole = _Decoder(shape)
        self._seen = _seen_fields(reads) if raw and shape is Any else None
        self._some = _Decoder(TypedDict("Seen", dict.fromkeys(self._seen or (), Any), total=False))  # type: ignore[operator]

    def read(self, chunk: bytes) -> list[Json]:
        """Raises ValueError for bad JSON, and for some good JSON that is not of the expected shape."""
        if not chunk.isascii():
            chunk.decode()  # what is skipped is not checked otherwise
        if self._seen is None or not _is_mostly_unseen(chunk, self._seen):
            return self._whole.lines(chunk)
        documents = _FIELDS.decode_lines(chunk)
        any(map(dict.update, documents, self._some.lines(chunk)))
        return documents


class _Decoder:
    def __init__(self, shape: Any) -> None:
        self._may_search = shape is Any  # a shape skips most fractions
        self._quick = msgspec.json.Decoder(shape)
        self._exact = msgspec.json.Decoder(shape, float_hook=read_fraction)

    def lines(self, chunk: bytes) -> list[Json]:
        if self._may_search and chunk.count(b".", 0, _SAMPLE) > _FEW_DOTS and _floats_are_exact(chunk):
            try:
                return self._quick.decode_lines(chunk)
            except msgspec.ValidationError:
                pass  # perhaps a number that is too large for a float
        return self._exact.decode_lines(chunk)


def _floats_are_exact(chunk: bytes) -> bool:
    """A float keeps any 15 digits, unless its exponent is near the limit."""
    numbers = chunk.translate(_NUMBERS)
    return b"0" * 16 not in numbers and b"0e0000" not in numbers


def _shape(reads: list[Read], depth: int, unseen: Any) -> Any:
    """The type to decode as. Keys that it does not name are skipped."""
    needs = {read.need for read in reads if len(read.source) == depth}
    below = [read for read in reads if len(read.source) > depth]
    if Need.VALUE in needs or (below and Need.TEXT in needs) or depth == _DEEPEST:
        return Any
    if not below:
        return unseen if depth else Any
    by_name = defaultdict(list)
    for read in below:
        by_name[_name(read, depth)].append(read)
    if None in by_name:
        item = _shape(below, depth + 1, unseen)
        return Any if item is Any else dict[str, item] | list[item] | _SCALAR  # type: ignore[valid-type]
    fields = {name: _shape(group, depth + 1, unseen) for name, group in by_name.items()}
    return TypedDict("Fields", fields, total=False) | list[Any] | _SCALAR  # type: ignore[operator]


def _name(read: Read, depth: int) -> str | None:
    name = key.fixed if (key := read.source[depth]) else None
    return name if name and name.isascii() else None  # msgspec does not find the other names


def _seen_fields(reads: list[Read]) -> frozenset[str] | None:
    """The top-level fields that are looked at, if they can be named."""
    seen = [read for read in reads if read.sees((None,)) or read == Read((), Need.TEXT)]
    names = {_name(read, 0) if read.source else None for read in seen}
    return None if None in names else frozenset(filter(None, names))


def _is_mostly_unseen(chunk: bytes, seen: frozenset[str]) -> bool:
    """Whether, to judge by the first line, a second pass for the seen fields costs less than decoding the others."""
    try:
        fields = _FIELDS.decode(chunk[: chunk.find(b"\n") + 1 or None])
    except ValueError:
        return False
    nested = sum(len(text) for name, text in fields.items() if name not in seen and bytes(text)[0] in b"[{")
    return 2 * nested > sum(map(len, fields.values()))
