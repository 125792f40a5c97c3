"""Decoding JSON Lines no further than a chain needs."""

from contextlib import suppress

import msgspec

from lake_pipeline.jolt.analysis.reads import Need, Read
from lake_pipeline.jolt.analysis.shape import WHOLE, Style, shape_of
from lake_pipeline.jolt.codec import read_fraction
from lake_pipeline.jolt.values import Json

_SAMPLE = 1024
_FEW_DOTS = 4  # in the sample; with more, one search of the chunk is cheaper than a look at each fraction
_BYTES_A_FIELD = 20  # of nested JSON, that cost as much as decoding a field on its own
_NUMBERS = bytes(ord("0") if byte in b"0123456789.-" else ord("e") if byte in b"eE" else 32 for byte in range(256))
_FIELDS = msgspec.json.Decoder(dict[str, msgspec.Raw])


class Reader:
    def __init__(self, reads: list[Read], style: Style) -> None:
        self.shape = shape_of(reads, style)
        self._exact = msgspec.json.Decoder(self.shape.type, float_hook=read_fraction)
        repeated_values = any(read.need is Need.VALUE and None in read.source for read in reads)
        many_fractions = self.shape is WHOLE or not style.raw or repeated_values
        self._quick = msgspec.json.Decoder(self.shape.type) if many_fractions else None
        self.seen = _seen_fields(reads) if style.raw and self.shape is WHOLE else None

    def read(self, chunk: bytes) -> list[Json]:
        """Raises ValueError for bad JSON, and for some good JSON that is not of the expected shape."""
        if self.seen is not None and _has_much_unseen(chunk, self.seen):
            return self._by_field(chunk, self.seen)
        if self._quick and _has_many_fractions(chunk[:_SAMPLE]) and _floats_are_exact(chunk):
            with suppress(msgspec.ValidationError):  # perhaps a number that is too large for a float
                return self._quick.decode_lines(chunk)
        return self._exact.decode_lines(chunk)

    def _by_field(self, chunk: bytes, seen: frozenset[str]) -> list[Json]:
        """Objects that keep all their fields, of which only some are decoded."""
        documents, decode = _FIELDS.decode_lines(chunk), self._exact.decode
        for name in seen:
            for document in documents:
                if name in document:
                    document[name] = decode(document[name])
        return documents


def _has_many_fractions(sample: bytes) -> bool:
    """A guess: it leaves out the dots of dates and other texts, but an escaped quote misleads it."""
    return sample.count(b".") > _FEW_DOTS and b"".join(sample.split(b'"')[::2]).count(b".") > _FEW_DOTS


def _floats_are_exact(chunk: bytes) -> bool:
    """A float keeps any 15 digits, unless its exponent is near the limit. (`rfind` is quicker here than `in`.)"""
    numbers = chunk.translate(_NUMBERS)
    return numbers.rfind(b"0" * 16) < 0 and numbers.rfind(b"0e0000") < 0


def _seen_fields(reads: list[Read]) -> frozenset[str] | None:
    """The top-level fields that are looked at, if they can be named."""
    keys = [read.source[0] if read.source else None for read in reads if read.sees((None,))]
    names = [key.fixed if key else None for key in keys]
    return None if None in names else frozenset(name for name in names if name is not None)


def _has_much_unseen(chunk: bytes, seen: frozenset[str]) -> bool:
    """Whether, to judge by the first line, it pays to decode field by field."""
    try:
        fields = _FIELDS.decode(chunk[: chunk.find(b"\n") + 1 or None])
    except ValueError:
        return False
    saved = sum(len(text) for name, text in fields.items() if name not in seen and bytes(text)[0] in b"[{")
    scanned_twice = sum(len(text) for name, text in fields.items() if name in seen)
    return saved >= _BYTES_A_FIELD * len(seen) + scanned_twice // 4
