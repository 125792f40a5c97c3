"""A source as text: chardet names the encoding unless the feed does, and decoding is strict."""

import codecs
import io
import re
from collections.abc import Iterator
from itertools import chain, filterfalse, islice

from lake_pipeline.formats.errors import Rejected, TooLarge, shown
from lake_pipeline.formats.options import MB
from lake_pipeline.formats.source import Source

ENCODINGS = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be"),
    *("cp1250", "cp1251", "cp1252", "cp850", "cp866", "koi8-r"),
)
SAMPLE_BYTES = 64_000
_ASCII, _NOT_ASCII = bytes(range(128)), bytes(range(128, 256))
_IN_TEXT = b"\x01\t\n\f\r" + bytes(range(0x1A, 256))
_UTF16_MARKS = (codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
# KÖLN in cp850 and Poznań in cp1250, which are K™LN and Poznañ in cp1252.
# Each pattern starts with its rare byte, which `re` finds quickly.
_TELLTALES = {
    "cp850": re.compile(rb"[\x99\x9a](?<=[A-Z].)[A-Z]"),
    "cp1250": re.compile(rb"\xf1(?<=[a-z].)(?:[cs ]|$)"),
}
_WIDE = re.compile(rb"\0?([^\0]\0){3}")
_OFTEN_MISTAKEN = set("øñõ’–€£®°µ")
_ONLY_WORDS = bytes(byte if byte > 127 or chr(byte).isalpha() else ord(" ") for byte in range(256))


class Text:
    def __init__(self, source: Source, encoding: str | None) -> None:
        self._source = source
        sample = _sample(source)
        self.encoding = encoding or (_detect(sample) if sample else "utf-8")
        _refuse_garbling(sample, self.encoding)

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
        newlines = io.IncrementalNewlineDecoder(None, translate=True)
        line = 1 + sum(newlines.decode(text).count("\n") for text in chain(earlier, [before + " "]))
        byte, context = error.object[error.start], re.split("[\r\n]", before[-30:])[-1]
        return Rejected(f"line {line}: byte 0x{byte:02X} after {shown(context)} is not valid {self.encoding}; {advice}")


def _sample(source: Source) -> bytes:
    """What chardet is shown: the words of the first line and of the lines that are not ASCII, however late they come.

    Each word counts once and figures not at all; chardet's models are of prose, and a table's repeats mislead them.
    """
    if len(source.head[:500].translate(None, _IN_TEXT)) > 4 or source.head.startswith(_UTF16_MARKS):
        return source.head[:SAMPLE_BYTES]  # UTF-16, which cannot be cut at single bytes, or no text at all
    lines: list[bytes] = []
    size, rest = 0, b""
    for chunk in chain(source.chunks(), [b""]):
        data = rest + chunk
        end = len(data.rstrip(_NOT_ASCII)) if chunk and len(rest) < SAMPLE_BYTES else len(data)
        data, rest = data[:end], data[end:]  # a character may go on in the next chunk
        if not data.isascii():
            lines += filterfalse(bytes.isascii, data.splitlines())
            size = sum(map(len, lines))
        if size > SAMPLE_BYTES:
            break
    if not lines:
        return b""
    first_line = source.head[:500].splitlines()[0]
    text = b"\n".join([first_line if first_line.isascii() else b"", *lines[:2000]])
    words = b" ".join([*dict.fromkeys(text.translate(_ONLY_WORDS).split()), b""])
    return words if any(_accented_words(words)) else text  # a lone sign means nothing without its figures


def _accented_words(text: bytes) -> Iterator[bytes]:
    return (word for word in filterfalse(bytes.isascii, text.translate(_ONLY_WORDS).split()) if len(word) > 1)


def _detect(sample: bytes) -> str:
    import chardet

    verdict = chardet.detect(sample, include_encodings=ENCODINGS, max_bytes=len(sample), no_match_encoding=None)
    if verdict["encoding"] is None:
        raise Rejected(
            "this is not text in a usual encoding; set `encoding`, or `format` if it is another kind of file"
        )
    encoding = codecs.lookup(verdict["encoding"]).name.removesuffix("-sig")
    if not encoding.startswith("utf") and (rival := _rival(sample, encoding)):
        _refuse_ambiguity(sample, rival, encoding)
        return rival  # both read it alike, and this is the commoner
    return encoding


def _rival(sample: bytes, verdict: str) -> str | None:
    """The code page that this verdict is known to be mistaken for, on text like this."""
    words = list(_accented_words(sample))
    if verdict == "koi8-r":  # cp1251 in capitals has the same bytes as KOI8-R in small letters
        return "cp1251"
    if verdict in ("cp1251", "cp866"):
        return "cp1252" if all(word.translate(None, _NOT_ASCII) for word in words) else None  # Cittа for Città
    if words and not any(word.translate(None, _NOT_ASCII) for word in words):
        return "cp1251"
    for encoding, telltale in _TELLTALES.items():
        if encoding != verdict and telltale.search(b" ".join(words)):
            return encoding
    if verdict == "cp1252":
        return None
    western, other = (b" ".join(words).decode(name, "replace") for name in ("cp1252", verdict))
    disputed = {letter for letter, alternative in zip(western, other, strict=True) if letter != alternative}
    return "cp1252" if disputed <= _OFTEN_MISTAKEN else None  # Bodř for Bodø


def _refuse_ambiguity(sample: bytes, one: str, other: str) -> None:
    words = b" ".join(word for word in sample.split() if not word.isascii())
    if words.decode(one, "replace") != words.decode(other, "replace"):
        raise Rejected(
            f"the text has {shown(words.decode(one, 'replace'), 30)} if it is {one} and "
            f"{shown(words.decode(other, 'replace'), 30)} if it is {other}; set `encoding` to the right one"
        )


def _refuse_garbling(sample: bytes, encoding: str) -> None:
    """A code page takes any bytes, so strict decoding would not notice that the text is Unicode, or mostly so."""
    is_wide = sample.startswith(_UTF16_MARKS) or bool(_WIDE.match(sample))
    if is_wide and not encoding.startswith(("utf-16", "utf-32")):
        raise Rejected(f"the text is utf-16 and would be garbled as {encoding}; set `encoding`")
    if not encoding.startswith(("cp12", "cp8", "iso8859", "koi8", "mac-")):
        return
    valid = sample.decode(errors="ignore")
    if not valid.isascii() and 2 * len(valid.encode().translate(None, _ASCII)) >= len(sample.translate(None, _ASCII)):
        word = next(word for word in valid.split(" ") if not word.isascii())
        raise Rejected(
            f"{shown(word)} is utf-8 and would be garbled as {encoding}; set `encoding: utf-8`, "
            "or have the file sent again if it is damaged or mixes encodings"
        )
