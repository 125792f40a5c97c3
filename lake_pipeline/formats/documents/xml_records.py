"""The records of an XML file, in the shape that xmltodict gives them."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any
from xml.parsers import expat

import msgspec

from lake_pipeline.formats.detected import Detected
from lake_pipeline.formats.errors import Rejected, TooLarge, listed, shown
from lake_pipeline.formats.options import MB, ReadOptions
from lake_pipeline.formats.source import Source
from lake_pipeline.formats.text import Text

_DECLARATION = re.compile(r"\s*<\?xml\s[^>]*\?>")
_DECLARED_ENCODING = re.compile(rb"""\s*<\?xml\s[^>]*encoding\s*=\s*["']([\w.:-]+)""")
# Of a document that is not standalone, expat drops unknown entities in silence: the unread DTD might define them.
_STANDALONE = '<?xml version="1.0" standalone="yes"?>'


def read(source: Source, options: ReadOptions, detected: Detected) -> Iterator[list[bytes]]:
    """Batches of compact records: the elements at `record_path`, or else the whole document as one."""
    text = Text(source, options.encoding or _declared_encoding(source.head))
    detected.encoding = text.encoding
    chunks = text.chunks()
    head = next(chunks)
    if declaration := _DECLARATION.match(head):
        head = "\n" * declaration[0].count("\n") + head[declaration.end() :]
    parser = _Parser(options)
    for chunk in chain([_STANDALONE + head], chunks):
        yield parser.feed(chunk)
    yield parser.finish()


def _declared_encoding(head: bytes) -> str | None:
    if not (declared := _DECLARED_ENCODING.match(head)):
        return None
    name = declared[1].decode()
    try:
        if b"<?xml".decode(name, "replace") != "<?xml":  # .NET declares utf-16 over text that is saved otherwise
            return None
    except (LookupError, UnicodeError):
        raise Rejected(f"line 1 declares the unknown encoding {shown(name)}; set `encoding`") from None
    encoding = codecs.lookup(name).name
    return "cp1252" if encoding == "iso8859-1" else encoding  # senders of Latin-1 use the euro sign all the same


class _Parser:
    """Switches expat between two sets of handlers: one looks for the next record, the other builds it."""

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._expat = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = parser.specified_attributes = True
        parser.EntityDeclHandler = self._refuse_entity
        self._records: list[bytes] = []
        self._found = False
        self._others: dict[str, None] = {}
        self._open_paths = [""]
        self._fed = 0
        self._record_start: int | None = None
        self._build_start, self._build_end, self._build_text = self._builder()
        self._search()

    def feed(self, text: str, final: bool = False) -> list[bytes]:
        data = text.encode()
        self._fed += len(data)
        try:
            self._expat.Parse(data, final)
        except expat.ExpatError as error:
            cause = "the XML is cut short before its end" if final else "not well-formed XML"
            raise Rejected(
                f"line {error.lineno}, column {error.offset + 1}: {cause}: {expat.ErrorString(error.code)}"
            ) from None
        self._check_size(self._fed)
        records, self._records = self._records, []
        return records

    def finish(self) -> list[bytes]:
        records = self.feed("", final=True)
        if not self._found:
            has = f", which has {listed(self._others)}" if self._others else ""
            raise Rejected(f"`record_path` {shown(self._options.record_path or '')} is not in the file{has}")
        return records

    def _search(self) -> None:
        parser = self._expat
        parser.StartElementHandler, parser.EndElementHandler = self._search_start, self._search_end
        parser.CharacterDataHandler = None
        self._record_start = None

    def _search_start(self, name: str, attributes: dict[str, str]) -> None:
        path = self._open_paths[-1] + name
        if path == (self._options.record_path or path):
            parser = self._expat
            parser.StartElementHandler, parser.EndElementHandler = self._build_start, self._build_end
            parser.CharacterDataHandler = self._build_text
            self._record_start = parser.CurrentByteIndex
            self._build_start(name, attributes)
            return
        if len(self._open_paths) > self._options.max_depth:
            raise self._too_deep()
        if len(self._others) < 20:
            self._others[path] = None
        self._open_paths.append(path + ".")

    def _search_end(self, name: str) -> None:
        self._open_paths.pop()

    def _builder(self) -> tuple[Any, Any, Any]:
        """The handlers run for every element, so their state is in closure variables, the cheapest to reach."""
        force_list = frozenset(self._options.force_list)
        max_depth, open_paths = self._options.max_depth, self._open_paths
        texts: list[str] = []  # of all open elements; those of the innermost begin at `first_text`
        parents: list[tuple[dict[str, Any] | None, int]] = []
        node: dict[str, Any] | None = None
        first_text = 0

        def start(name: str, attributes: dict[str, str]) -> None:
            nonlocal node, first_text
            if node is None:  # the parent's first child, so the first time at this depth
                node = {}
            if len(parents) + len(open_paths) > max_depth:
                raise self._too_deep()
            parents.append((node, first_text))
            first_text = len(texts)
            node = None
            if attributes:
                node = {}
                for key in attributes:
                    node["@" + key] = attributes[key]

        def end(name: str) -> None:
            nonlocal node, first_text
            value: Any
            if len(texts) == first_text + 1:
                value = texts.pop().strip() or None
            else:
                value = "".join(texts[first_text:]).strip() or None
                del texts[first_text:]
            if node is not None:
                if value:
                    node["#text"] = value
                value = node
            siblings: Any
            siblings, first_text = parents.pop()
            if not parents:
                node = None
                self._emit(name, value)
                return
            node = siblings
            if name not in siblings:
                siblings[name] = [value] if name in force_list else value
            elif type(siblings[name]) is list:
                siblings[name].append(value)
            else:
                siblings[name] = [siblings[name], value]

        return start, end, texts.append

    def _emit(self, name: str, value: object) -> None:
        self._check_size(self._expat.CurrentByteIndex)
        self._records.append(msgspec.json.encode(value if self._options.record_path else {name: value}))
        self._found = True
        self._search()

    def _check_size(self, position: int) -> None:
        # Between records, expat holds back a tag or comment until it is whole.
        start = self._expat.CurrentByteIndex if self._record_start is None else self._record_start
        if position - start > self._options.max_record_mb * MB:
            raise TooLarge(
                f"line {self._expat.CurrentLineNumber}: one record is larger than {self._options.max_record_mb} MB; "
                "set `record_path` to the element that repeats, or raise `max_record_mb`"
            )

    def _too_deep(self) -> Rejected:
        line = self._expat.CurrentLineNumber
        return TooLarge(f"line {line}: nested more than {self._options.max_depth} deep; raise `max_depth`")

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise Rejected(
            f"line {self._expat.CurrentLineNumber}: the DTD declares the entity {shown(name)}; "
            "entities are never expanded or fetched, so have the file sent with their text in place"
        )
