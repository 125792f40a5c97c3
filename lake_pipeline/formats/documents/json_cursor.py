"""A position in a JSON text of any size. The libraries parse the values; this steps between them."""

import json
import re
from collections.abc import Iterator

import msgspec

from lake_pipeline.formats.errors import Rejected, TooLarge, shown
from lake_pipeline.formats.options import MB, ReadOptions

_SPACE = re.compile(r"[ \t\r\n]*")
_NOT_STRUCTURE = bytes(set(range(256)) - set(b'[]{}"'))
_ELEMENT_START = re.compile(r'\{\s*"[^"\\]*"|[\[{"]|')  # a number has none: any comma will do
# Values are copied as text, so their numbers need not be converted.
_decoder = json.JSONDecoder(parse_int=len, parse_float=len)
_elements = msgspec.json.Decoder(list[msgspec.Raw]).decode


def too_deep(valid_json: bytes, max_depth: int) -> bool:
    """Whether JSON values nest past `max_depth`. Each round peels off the innermost brackets."""
    if b"\\" in valid_json:
        valid_json = valid_json.replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = valid_json.translate(bytes.maketrans(b"{}", b"[]"), _NOT_STRUCTURE).replace(b'""', b"")
    brackets = b"".join(marks.split(b'"')[::2])
    for _ in range(max_depth):
        if not brackets:
            break
        brackets = brackets.replace(b"[]", b"")
    return bool(brackets)


class Cursor:
    def __init__(self, chunks: Iterator[str], options: ReadOptions, first_line: int = 1) -> None:
        self._chunks = chunks
        self._options = options
        self._text = ""
        self._at = 0
        self._first_line = first_line
        self._depth = 0
        self._may_guess = True

    def peek(self) -> str:
        """The next character that is not white space; empty at the end of the file."""
        while True:
            self._at = _SPACE.match(self._text, self._at).end()  # type: ignore[union-attr]
            if self._at < len(self._text) or not self._read_more():
                return self._text[self._at : self._at + 1]

    def value(self) -> bytes:
        """The next value, compact, and otherwise exactly as it is written."""
        self.peek()
        end = self._end_of_value()
        try:
            value = msgspec.json.format(self._text[self._at : end].encode(), indent=-1)
        except msgspec.DecodeError as error:  # NaN and half surrogate pairs, which the json module lets through
            raise self.fault(f"the value that starts here is not valid JSON ({error})") from None
        if value.count(b"[") + value.count(b"{") > self._depth_left and too_deep(value, self._depth_left):
            raise self._too_deep()
        self._at = end
        return value

    def values(self) -> list[bytes]:
        """The next element of an array, and as many of the following as can be had in one go."""
        return self._run_of_elements() or [self.value()]

    def elements(self) -> Iterator[None]:
        """Steps into an array and stops before each element, which the caller must take or skip."""
        return self._items("]")

    def members(self) -> Iterator[str]:
        """Steps into an object and stops before each key's value, which the caller must take or skip."""
        for _ in self._items("}"):
            if self.peek() != '"':
                raise self._unexpected("a key in double quotes")
            key = json.loads(self.value())
            if self.peek() != ":":
                raise self._unexpected("':'")
            self._at += 1
            yield key

    def skip(self) -> None:
        """Passes over a value of any size."""
        if (first := self.peek()) == "{":
            for _ in self.members():
                self.skip()
        elif first == "[":
            for _ in self.elements():
                if not self._run_of_elements():
                    self.skip()
        else:
            self.value()

    def fault(self, cause: str, at: int | None = None, kind: type[Rejected] = Rejected) -> Rejected:
        at = self._at if at is None else at
        line = self._first_line + self._text.count("\n", 0, at)
        near = self._text[at : at + 40].partition("\n")[0].rstrip()
        return kind(f"line {line}{f', at {shown(near)}' if near else ''}: {cause}")

    @property
    def _depth_left(self) -> int:
        return self._options.max_depth - self._depth

    def _items(self, closer: str) -> Iterator[None]:
        self._at += 1
        self._depth += 1
        if self._depth_left < 0:
            raise self._too_deep()
        if self.peek() != closer:
            yield
            while self.peek() == ",":
                self._at += 1
                if self.peek() == closer:
                    raise self.fault("not valid JSON: there is a comma after the last item")
                yield
            if self.peek() != closer:
                raise self._unexpected(f"',' or '{closer}'")
        self._at += 1
        self._depth -= 1

    def _run_of_elements(self) -> list[bytes]:
        """Guesses that a later element starts as this one does. If the text up to there parses, the guess was right."""
        if not (self._may_guess and self.peek() and (start := _ELEMENT_START.match(self._text, self._at))):
            return []
        self._may_guess = False  # once for each chunk, so that wrong guesses cost little
        end = min(len(self._text), self._at + self._options.max_record_mb * MB)
        for _ in range(8):
            if (end := self._text.rfind(start[0] or ",", self._at + 1, end)) < 0:
                break
            run = self._text[self._at : end + (not start[0])].rstrip(" \t\r\n")
            if not run.endswith(","):
                continue
            try:
                array = msgspec.json.format(f"[{run[:-1]}]".encode(), indent=-1)
            except (msgspec.DecodeError, RecursionError):
                continue
            if too_deep(array, self._depth_left + 1):
                break
            self._at += len(run) - 1
            return list(map(bytes, _elements(array)))
        return []

    def _end_of_value(self) -> int:
        limit = self._options.max_record_mb * MB
        while True:
            try:
                end = _decoder.raw_decode(self._text, self._at)[1]
            except RecursionError:
                raise self._too_deep() from None
            except json.JSONDecodeError as error:
                # A fault in the last few characters may only be where the chunk ends.
                open_string = error.msg.startswith("Unterminated")
                at_end = open_string or error.pos > len(self._text) - 16
                if at_end and len(self._text) - self._at > limit:
                    raise self._too_long() from None
                if at_end and self._read_more():
                    continue
                if open_string or error.pos >= len(self._text.rstrip()):
                    raise self._cut_short() from None
                cause = "JSON has no comments" if self._text.startswith(("//", "/*"), error.pos) else error.msg
                raise self.fault(f"not valid JSON: {cause.removesuffix(' at')}", error.pos) from None
            if end - self._at > limit:
                raise self._too_long()
            if end < len(self._text) - 2 or not self._read_more():  # a number may go on in the next chunk
                return end

    def _read_more(self) -> bool:
        """Doubles what is unread, so that a long value is parsed only a few times."""
        more: list[str] = []
        for chunk in self._chunks:
            more.append(chunk)
            if sum(map(len, more)) > min(len(self._text) - self._at, self._options.max_record_mb * MB // 4):
                break
        if not any(more):
            return False
        self._first_line += self._text.count("\n", 0, self._at)
        self._text = "".join([self._text[self._at :], *more])
        self._at = 0
        self._may_guess = True
        return True

    def _unexpected(self, expected: str) -> Rejected:
        return self.fault(f"not valid JSON: expected {expected}") if self.peek() else self._cut_short()

    def _cut_short(self) -> Rejected:
        return self.fault("the JSON is cut short before its end; have the file sent again", len(self._text.rstrip()))

    def _too_deep(self) -> Rejected:
        return self.fault(f"nested more than {self._options.max_depth} deep; raise `max_depth`", kind=TooLarge)

    def _too_long(self) -> Rejected:
        advice = "set `record_path` to the list of records in it, or raise `max_record_mb`"
        return self.fault(f"one record is larger than {self._options.max_record_mb} MB; {advice}", kind=TooLarge)
