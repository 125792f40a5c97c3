"""A delivered file as a stream of bytes, unpacked if need be, that can be read any number of times."""

import gzip
import zlib
from collections.abc import Iterator
from pathlib import Path

from lake_pipeline.formats.errors import Rejected, TooLarge
from lake_pipeline.formats.options import MB, ReadOptions

CHUNK_BYTES = 1 << 19


class Source:
    def __init__(self, path: Path, name: str, options: ReadOptions, max_bytes: int | None = None) -> None:
        self.path = path
        self._max_unpacked_mb = options.max_unpacked_mb
        self._max_bytes = max_bytes
        with open(path, "rb") as file:
            self.head = file.read(CHUNK_BYTES)
        self.packed = self.head.startswith(b"\x1f\x8b") or name.lower().endswith(".gz")
        if self.packed:
            self.head = next(self._read(), b"")
        self._check_size(len(self.head))
        if not self.head:
            raise Rejected("the file is empty")

    def chunks(self) -> Iterator[bytes]:
        return iter([self.head]) if len(self.head) < CHUNK_BYTES else self._read()

    def _read(self) -> Iterator[bytes]:
        size = 0
        try:
            with gzip.open(self.path) if self.packed else open(self.path, "rb") as file:
                while chunk := file.read(CHUNK_BYTES):
                    size += len(chunk)
                    self._check_size(size)
                    yield chunk
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise Rejected(f"the gzip data is damaged or cut short ({error}); have the file sent again") from None

    def _check_size(self, size: int) -> None:
        if self._max_bytes is not None and size > self._max_bytes:
            raise TooLarge(f"the file is larger than the {self._max_bytes / MB:g} MB that can be read as one document")
        if self.packed and size > self._max_unpacked_mb * MB:
            raise TooLarge(f"the file unpacks to more than {self._max_unpacked_mb} MB; raise `max_unpacked_mb`")
