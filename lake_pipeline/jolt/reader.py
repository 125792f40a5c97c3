"""Decoding JSON Lines no further than a chain needs."""

from contextlib import suppress
from typing import Any

import msgspec

from lake_pipeline.jolt.analysis.reads import Need, Read
from lake_pipeline.jolt.analysis.shape import WHOLE, Style, field_name, partial_dict, shape_of
from lake_pipeline.jolt.codec import read_fraction
from lake_pipeline.jolt.values import Json

_SAMPLE = 1024
_FEW_DOTS = 4  # in the sample; with more, one search of the chunk is cheaper than a look at each fraction
_NUMBERS = bytes(ord("0") if byte in b"0123456789.-" else ord("e") if byte in b"eE" else 32 for byte in range(256))
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Reader:
    def __init__(self, reads: list[Read], style: Style) -> None:
        self.shape = shape_of(reads, style)
        repeated_values = any(read.need is Need.VALUE and None in read.source for read in reads)
        fractions = self.shape is WHOLE or not style.raw or repeated_values
        self._all = _Decoder(self.shape.type, fractions)
        self._seen = _seen_fields(reads) if style.raw and self.shape is WHOLE else None
        self._some = _Decoder(partial_dict(dict.fromkeys(self._seen or (), Any)), fractions)

    def read(self, chunk: bytes) -> list[Json]:
        """Raises ValueError for bad JSON, and for some good JSON that is not of the expected shape."""
        if not chunk.isascii():
            chunk.decode()  # what is skipped is not checked otherwise
        if self._seen is None or (self._seen and not _has_much_unseen(chunk, self._seen)):
            return self._all.lines(chunk)
        documents = _FIELDS.decode_lines(chunk)
        if self._seen:
            any(map(dict.update, documents, self._some.lines(chunk)))
        return documents


class _Decoder:
    """`fractions` says that the type may ask for many."""

    def __init__(self, type: Any, fractions: bool) -> None:
        self._quick = msgspec.json.Decoder(type) if fractions else None
        self._exact = msgspec.json.Decoder(type, float_hook=read_fraction)

    def lines(self, chunk: bytes) -> list[Json]:
        if self._quick and chunk.count(b".", 0, _SAMPLE) > _FEW_DOTS and _floats_are_exact(chunk):
            with suppress(msgspec.ValidationError):  # perhaps a number that is too large for a float
                return self._quick.decode_lines(chunk)
        return self._exact.decode_lines(chunk)


def _floats_are_exact(chunk: bytes) -> bool:
    """A float keeps any 15 digits, unless its exponent is near the limit. (`rfind` is quicker here than `in`.)"""
    numbers = chunk.translate(_NUMBERS)
    return numbers.rfind(b"0" * 16) < 0 and numbers.rfind(b"0e0000") < 0


def _seen_fields(reads: list[Read]) -> frozenset[str] | None:
    """The top-level fields that are looked at, if they can be named."""
    seen = [read for read in reads if read.sees((None,))]
    names = frozenset(field_name(read, 0) if read.source else "" for read in seen)
    return None if "" in names else names


def _has_much_unseen(chunk: bytes, seen: frozenset[str]) -> bool:
    """Whether, to judge by the first line, a second pass for the seen fields costs less than decoding the others."""
    try:
        fields = _FIELDS.decode(chunk[: chunk.find(b"\n") + 1 or None])
    except ValueError:
        return False
    nested = sum(len(text) for name, text in fields.items() if name not in seen and bytes(text)[0] in b"[{")
    return 3 * nested > sum(map(len, fields.values()))
