"""Records as JSON Lines, and back."""

from collections.abc import Callable, Iterable, Iterator

import msgspec

from lake_pipeline.formats.detected import Detected
from lake_pipeline.formats.errors import Rejected

RECORDS_SEEN_FOR_KEYS = 1_000
MAX_KEYS = 200

_top_level = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode


def join(batches: Iterable[list[bytes]], detected: Detected) -> Iterator[bytes]:
    """A chunk of lines for each batch of compact records. Notes their number and keys in `detected`."""
    rows = 0
    keys: dict[str, object] = {}
    for records in batches:
        for record in records[: max(0, RECORDS_SEEN_FOR_KEYS - rows)]:
            if record.startswith(b"{") and len(keys) < MAX_KEYS:
                keys.update(_top_level(record))
        rows += len(records)
        if records:
            yield b"\n".join([*records, b""])
    detected.rows = rows
    detected.columns = [key[:200] for key in list(keys)[:MAX_KEYS]]


def decode_lines(chunks: Iterable[bytes], fraction: Callable[[str], object] | None) -> list[object]:
    decoder = msgspec.json.Decoder(float_hook=fraction)
    try:
        return [record for chunk in chunks for record in decoder.decode_lines(chunk)]
    except msgspec.ValidationError as error:
        raise Rejected(f"a number is too large to compute with ({error})") from None
