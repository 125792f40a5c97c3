"""The records of an XML file, in the shape that xmltodict gives them."""

import codecs
import re
from collections.abc import Iterator
from itertools import chain
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder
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
_PIECE_LENGTH = 16_000  # a small tree stays in the processor's cache
_encode = msgspec.json.Encoder().encode


def read(source: Source, options: ReadOptions, detected: Detected) -> Iterator[list[bytes]]:
    """Batches of compact records: the elements at `record_path`, or else the whole document as one."""
    text = Text(source, options.encoding or _declared_encoding(source.head))
    detected.encoding = text.encoding
    chunks = text.chunks()
    head = next(chunks)
    if declaration := _DECLARATION.match(head):
        head = re.sub(r"[^\n]", " ", declaration[0]) + head[declaration.end() :]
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
    """expat grows a tree with no Python in between. After each piece, what is whole in it is read and cut off.

    ElementTree's own parser would replace the prefixes with their namespaces.
    """

    def __init__(self, options: ReadOptions) -> None:
        self._options = options
        self._force_list = frozenset(options.force_list)
        builder = TreeBuilder()
        self._document = builder.start("", {})
        self._expat = parser = expat.ParserCreate("utf-8")
        parser.buffer_text = parser.specified_attributes = True
        parser.StartElementHandler, parser.EndElementHandler = builder.start, builder.end
        parser.CharacterDataHandler = builder.data
        parser.EntityDeclHandler = self._refuse_entity
        self._records: list[bytes] = []
        self._found = False
        self._others: dict[str, None] = {}
        self._held_bytes = 0  # since the tree was last cut

    def feed(self, text: str, final: bool = False) -> list[bytes]:
        for start in range(0, len(text) or 1, _PIECE_LENGTH):
            self._parse(text[start : start + _PIECE_LENGTH].encode(), final)
            self._harvest(self._document, "", self._options.max_depth, final)
            if self._held_bytes > self._options.max_record_mb * MB:
                raise TooLarge(
                    f"line {self._expat.CurrentLineNumber}: one record is larger than {self._options.max_record_mb} "
                    "MB; set `record_path` to the element that repeats, or raise `max_record_mb`"
                )
        records, self._records = self._records, []
        return records

    def finish(self) -> list[bytes]:
        records = self.feed("", final=True)
        if not self._found:
            has = f", which has {listed(self._others)}" if self._others else ""
            raise Rejected(f"`record_path` {shown(self._options.record_path or '')} is not in the file{has}")
        return records

    def _parse(self, data: bytes, final: bool) -> None:
        self._held_bytes += len(data)
        try:
            self._expat.Parse(data, final)
        except expat.ExpatError as error:
            cause = "the XML is cut short before its end" if final else "not well-formed XML"
            place = f"line {error.lineno}, column {error.offset + 1 - len(_STANDALONE) * (error.lineno == 1)}"
            raise Rejected(f"{place}: {cause}: {expat.ErrorString(error.code)}") from None

    def _harvest(self, parent: Element, prefix: str, depth_left: int, closed: bool) -> None:
        """Takes the records under `parent`. Unless that is closed, its last child may still grow."""
        wanted, whole = self._options.record_path, len(parent) if closed else len(parent) - 1
        if len(parent) and not depth_left:
            raise self._too_deep()
        for position, child in enumerate(parent):
            path = prefix + child.tag
            if wanted not in (None, path):
                if len(self._others) < 20:
                    self._others[path] = None
                self._harvest(child, path + ".", depth_left - 1, position < whole)
            elif position < whole:
                value = self._value(child, depth_left - 1)
                self._records.append(_encode(value if wanted else {path: value}))
                self._found = True
            else:
                self._check_open_depth(child, depth_left - 1)
        if whole > 0:
            del parent[:whole]
            self._held_bytes = 0

    def _value(self, element: Element, depth_left: int) -> object:
        node: dict[str, Any] = {}
        for key, attribute in element.items():
            node["@" + key] = attribute
        text = element.text or ""
        if len(element) and not depth_left:
            raise self._too_deep()
        force_list = self._force_list
        for child in element:
            value: Any
            if len(child) or child.keys():
                value = self._value(child, depth_left - 1)
            elif value := child.text:
                value = value.strip() or None
            if (name := child.tag) not in node:
                node[name] = [value] if name in force_list else value
            elif type(node[name]) is list:
                node[name].append(value)
            else:
                node[name] = [node[name], value]
            if tail := child.tail:
                text += tail
        text = text.strip()
        if node and text:
            node["#text"] = text
        return node or text or None

    def _check_open_depth(self, element: Element, depth_left: int) -> None:
        for _ in range(depth_left + 1):
            if not len(element):
                return
            element = element[-1]
        raise self._too_deep()

    def _too_deep(self) -> Rejected:
        line = self._expat.CurrentLineNumber
        return TooLarge(f"at or before line {line}: nested more than {self._options.max_depth} deep; raise `max_depth`")

    def _refuse_entity(self, name: str, *_: object) -> None:
        raise Rejected(
            f"line {self._expat.CurrentLineNumber}: the DTD declares the entity {shown(name)}; "
            "entities are never expanded or fetched, so have the file sent with their text in place"
        )
