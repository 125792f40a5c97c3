"""A source as text: chardet names the encoding unless the feed does, and decoding is strict."""

import codecs
from collections.abc import Iterator
from itertools import islice

from lake_pipeline.formats.errors import Rejected, TooLarge, shown
from lake_pipeline.formats.options import MB
from lake_pipeline.formats.source import Source

ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp850", "cp866", "koi8-r"),
)
SAMPLE_BYTES = 64_000


class Text:
    def __init__(self, source: Source, encoding: str | None) -> None:
        self._source = source
        sample = _telling_lines(source)
        if encoding:
            _refuse_garbling(sample, encoding)
        self.encoding = encoding or (_detect(sample) if sample else "utf-8")

    def chunks(self) -> Iterator[str]:
        """The text in order, without a byte-order mark."""
        decoder = codecs.getincrementaldecoder(self.encoding)()
        done = 0
        try:
            for chunk in self._source.chunks():
                text = decoder.decode(chunk)
                yield text if done else text.lstrip("\ufeff")
                done += 1
            decoder.decode(b"", final=True)
        except UnicodeError as error:
            raise self._undecodable(error, done) from None

    def whole_lines(self, max_line_mb: int) -> Iterator[bytes]:
        """The text as UTF-8, in pieces that end where a line or the file does."""
        rest = b""
        for chunk in self.chunks():
            data = rest + chunk.encode()
            # A CR at the very end may be the first half of a CRLF.
            end = max(data.rfind(b"\n"), data.rfind(b"\r", 0, -1)) + 1
            if len(data) > max_line_mb * MB and max(map(len, data.splitlines())) > max_line_mb * MB:
                raise TooLarge(f"a line is longer than {max_line_mb} MB; raise `max_record_mb` or check `format`")
            rest = data[end:]
            if end:
                yield data[:end]
        if rest:
            yield rest

    def _undecodable(self, error: UnicodeError, chunks_done: int) -> Rejected:
        advice = "set `encoding` to the one that the file has, or have it sent again if it is damaged"
        if not isinstance(error, UnicodeDecodeError):
            return Rejected(f"the text is not {self.encoding} ({error}); {advice}")
        earlier = codecs.iterdecode(islice(self._source.chunks(), chunks_done), self.encoding, "replace")
        before = error.object[: error.start].decode(self.encoding, "replace")
        line = 1 + sum(text.count("\n") for text in earlier) + before.count("\n")
        byte, context = error.object[error.start], before.rpartition("\n")[2][-30:]
        return Rejected(f"line {line}: byte 0x{byte:02X} after {shown(context)} is not valid {self.encoding}; {advice}")


def count_lines(data: bytes) -> int:
    return data.count(b"\n") + data.count(b"\r") - data.count(b"\r\n")


def _telling_lines(source: Source) -> bytes:
    """The lines that are not plain ASCII, however late they come: only they say anything about the encoding."""
    if b"\0" in source.head[:200] or source.head.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return source.head[:SAMPLE_BYTES]  # UTF-16 cannot be split at newline bytes
    lines: list[bytes] = []
    size = 0
    for chunk in source.chunks():
        if not chunk.isascii():
            lines += (line for line in chunk.splitlines() if not line.isascii())
            size = sum(map(len, lines))
        if size > SAMPLE_BYTES:
            break
    return b"\n".join(lines) + b"\n" if lines else b""


def _detect(sample: bytes) -> str:
    import chardet

    verdict = chardet.detect(sample, include_encodings=ENCODINGS, max_bytes=len(sample), no_match_encoding=None)
    if verdict["encoding"] is None:
        raise Rejected(
            "this is not text in a usual encoding; set `encoding`, or `format` if it is another kind of file"
        )
    encoding = codecs.lookup(verdict["encoding"]).name
    if encoding == "koi8-r":  # cp1251 in capitals has the same bytes as KOI8-R in small letters
        line = sample.splitlines()[0]
        raise Rejected(
            f"the text reads {shown(line.decode('cp1251', 'replace'))} as cp1251 and "
            f"{shown(line.decode('koi8-r'))} as koi8-r; set `encoding` to the right one"
        )
    return encoding.removesuffix("-sig")


def _refuse_garbling(sample: bytes, encoding: str) -> None:
    """A code page takes any bytes, so strict decoding would not notice a sender's change to Unicode."""
    if encoding.startswith("utf") or sample.isascii():
        return
    try:
        text = sample.decode()
    except UnicodeDecodeError:
        return
    raise Rejected(
        f"the text is utf-8 ({shown(text.splitlines()[0])}) and would be garbled as {encoding}; set `encoding`"
    )
