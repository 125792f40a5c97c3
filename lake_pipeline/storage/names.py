"""Which paths a store takes, and how to spell a sender's file name so that it is one."""

import hashlib
import re
import secrets
from pathlib import Path

from lake_pipeline.storage.store import StorageError

MAX_SEGMENT_BYTES = 255
# With our own folders in front, these stay within Azure's 1,024 characters and 63 segments, and macOS's 1,024 bytes.
MAX_NAME_BYTES = 768
MAX_SEGMENTS = 50

_NOT_A_NAME = frozenset(("", ".", ".."))
_EXTENSION = re.compile(r"(\.[A-Za-z0-9]{1,10}){1,2}\Z")  # two parts, for .csv.gz


def split_path(path: str) -> list[str]:
    """The segments of a path that stays below a store's root."""
    segments = path.split("/")
    if not _NOT_A_NAME.isdisjoint(segments) or "\0" in path:
        raise StorageError(f"{path!r} is not a path inside the store")
    return segments


def storable_name(name: str, forbidden: re.Pattern[str]) -> str:
    """`name`, or a spelling without `forbidden` characters that fits the limits and is marked with its hash."""
    segments = [segment for segment in forbidden.sub("_", name).split("/") if segment not in _NOT_A_NAME] or ["_"]
    if len(segments) > MAX_SEGMENTS or len("/".join(segments).encode()) > MAX_NAME_BYTES:
        segments = segments[-2:]
    segments = [_clip(segment, MAX_SEGMENT_BYTES) for segment in segments[:-1]] + segments[-1:]
    if "/".join(segments) == name and len(segments[-1].encode()) <= MAX_SEGMENT_BYTES:
        return name
    digest = hashlib.sha256(name.encode(errors="surrogatepass")).hexdigest()
    return "/".join([*segments[:-1], marked(segments[-1], digest[:12])])


def marked(file_name: str, mark: str) -> str:
    """`file_name` with `mark` before its extension, shortened if need be."""
    extension = _extension(file_name)
    ending = f"~{mark}{extension}"
    return _clip(file_name.removesuffix(extension), MAX_SEGMENT_BYTES - len(ending)) + ending


def copy_path(scratch: Path, path: str) -> Path:
    """An unused place in `scratch` for a copy of `path`."""
    return scratch / (secrets.token_hex(12) + _extension(path))


def _extension(name: str) -> str:
    match = _EXTENSION.search(name[-22:])
    return match.group() if match else ""


def _clip(text: str, size: int) -> str:
    clipped = text.encode(errors="replace")[:size].decode(errors="ignore")
    return clipped if clipped == text else clipped.rstrip(". ") or "_"
