"""A CRC is enough to notice that one of our own files was damaged or edited, and quicker than a hash."""

import zlib
from pathlib import Path
from typing import BinaryIO


class Summing:
    """Writes to a file, and keeps the checksum of all that it wrote."""

    def __init__(self, file: BinaryIO) -> None:
        self.checksum = 0
        self._file = file

    def write(self, data: bytes) -> None:
        self.checksum = zlib.crc32(data, self.checksum)
        self._file.write(data)


def checksum_of(path: Path) -> int:
    checksum = 0
    with open(path, "rb", buffering=0) as file:
        while block := file.read(1 << 16):
            checksum = zlib.crc32(block, checksum)
    return checksum
