"""What an xlsx file's XML says and calamine does not: number formats, formulas without a result, and sizes.

The sheets are searched rather than parsed, which would take longer than all the rest of the reading.
"""

import posixpath
import re
import zipfile
from array import array
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import IO
from xml.parsers import expat

from lake_pipeline.formats.errors import Rejected, TooLarge, shown
from lake_pipeline.formats.options import MB, ReadOptions
from lake_pipeline.formats.source import CHUNK_BYTES
from lake_pipeline.formats.tables.workbook.cells import Hidden, padding

_PREFIX = re.compile(rb"<(\w+:)worksheet\b")
_REFERENCE = re.compile(rb"""\sr=["']([A-Z]+)(\d+)""")
_FAR_COLUMN = re.compile(rb' r="([A-Z]{2,})\d+"[^>]*+(?<!/)>')
_FORMULA = re.compile(rb"<f(?:\s[^>]*+)?(?:(?<=/)>|/>|>[^<]*+</f>)\s*+(?:<v(?:\s[^>]*+)?(?<!/)>([^<]*+))?")
_UNPLACED = re.compile(rb"<c (?!r=)(?![^>]*\sr=)")
_BETWEEN_CELLS = re.compile(rb"<(?:\w+:)?(?:row|si|mergeCell|hyperlink|cfRule|dataValidation)[\s>]")
_SHARED_TEXT = re.compile(rb"<(?:\w+:)?si\b")
_SHARED_CELL = re.compile(rb""" t=["']s["'][^>]*>\s*<v>(\d+)""")
_SHORT_TEXT = 500
_ROW_OR_CELL = re.compile(rb"<(row|c)(?=[\s>/])([^>]*)>")


class Package:
    def __init__(self, file: IO[bytes], options: ReadOptions) -> None:
        self._options = options
        self._zip = zipfile.ZipFile(file)
        self._unpacked = 0
        self._count_unpacked(sum(part.file_size for part in self._zip.infolist()))
        self._parts = {name.replace("\\", "/").lower(): name for name in self._zip.namelist()}
        if "xl/workbook.xml" not in self._parts:
            raise Rejected(
                "this is a zip archive, but not an xlsx workbook; have the table itself sent, as xlsx or CSV"
            )
        links = self._tags("xl/_rels/workbook.xml.rels")
        targets = {link.get("Id"): link.get("Target", "") for _, _, link in links}
        workbook = self._tags("xl/workbook.xml")
        self._sheets = {
            sheet["name"]: posixpath.join("/xl", targets[sheet["id"]].removeprefix("xl/")).lstrip("/").lower()
            for _, tag, sheet in workbook
            if tag == "sheet"
        }
        self._recalculates = any(found.get("fullCalcOnLoad") in ("1", "true") for _, _, found in workbook)
        self._paddings = self._padded_styles() if "xl/styles.xml" in self._parts else {}
        self._text_sizes = array("q")
        if "xl/sharedstrings.xml" in self._parts:
            for xml in self._pieces("xl/sharedstrings.xml"):
                self._text_sizes.extend(map(len, _SHARED_TEXT.split(xml)[1:]))
        self._longest_text = max(self._text_sizes, default=0)

    def hidden(self, sheet: str) -> Hidden:
        """Also refuses a sheet that is too large for calamine to load."""
        hidden = Hidden()
        zeros: list[tuple[int, int]] = []
        only_zeros, rows, columns = self._recalculates, 0, 0
        for xml in self._rows(sheet):
            if (last_value := max(xml.rfind(b"</v>"), xml.rfind(b"</is>"))) > 0:
                row, column = _position(_cell_tag(xml, last_value))
                far = (_column(letters) for letters in set(_FAR_COLUMN.findall(xml)))
                rows, columns = max(rows, row + 1), max(columns - 1, column, *far) + 1
            self._check_size(sheet, xml, rows, columns)
            self._find_padded(xml, hidden)
            for formula in _FORMULA.finditer(xml):
                if formula[1] and (formula[1] != b"0" or not only_zeros):
                    only_zeros = False
                elif formula[1]:
                    zeros.append(_position(_cell_tag(xml, formula.start())))
                elif not _is_empty_text(tag := _cell_tag(xml, formula.start()), xml, formula.end(), formula[1]):
                    hidden.uncalculated.append(_position(tag))
        if only_zeros:  # some libraries store 0 for every formula and leave the work to whoever opens the file
            hidden.uncalculated += zeros
        return hidden

    def _rows(self, sheet: str) -> Iterator[bytes]:
        """The sheet's XML in pieces, as Excel would write it: without prefixes, and with every cell's place."""
        prefix, last_row = None, 0
        for xml in self._pieces(self._sheets[sheet]):
            if prefix := prefix or _PREFIX.search(xml, 0, 2000):
                xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
            if last_row or b"<c>" in xml or _UNPLACED.search(xml):
                xml, last_row = _with_references(xml, last_row)
            yield xml

    def _check_size(self, sheet: str, xml: bytes, rows: int, columns: int) -> None:
        if rows * columns > self._options.max_cells:
            raise TooLarge(
                f"sheet {shown(sheet)} reaches row {rows} and column {columns}, "
                f"more than {self._options.max_cells} cells; clear stray cells or raise `max_cells`"
            )
        if self._longest_text > _SHORT_TEXT:  # the file holds a text once, but each cell that uses it gets a copy
            sizes = (self._text_sizes[int(index)] for index in _SHARED_CELL.findall(xml))
            self._count_unpacked(sum(size for size in sizes if size > _SHORT_TEXT))

    def _count_unpacked(self, size: int) -> None:
        self._unpacked += size
        if self._unpacked > (limit := self._options.max_workbook_mb) * MB:
            raise TooLarge(f"the workbook unpacks to more than {limit} MB; raise `max_workbook_mb`")

    def _find_padded(self, xml: bytes, hidden: Hidden) -> None:
        if not self._paddings:
            return
        tags = defaultdict(list)
        for style in re.finditer(rb""" s=["'](%s)["'][^>]*""" % b"|".join(self._paddings), xml):
            tags[style[1]].append(xml[xml.rfind(b"<", 0, style.start()) : style.end()])
        for index, cells in tags.items():
            for letters, row in _REFERENCE.findall(b"".join(cells)):
                hidden.padded[_column(letters)][int(row) - 1] = self._paddings[index]

    def _pieces(self, part: str) -> Iterator[bytes]:
        """A part's XML, cut between cells."""
        rest = b""
        with self._zip.open(self._parts[part]) as file:
            while chunk := file.read(CHUNK_BYTES):
                xml = rest + chunk
                end = _last_start(xml, max(0, len(rest) - 30))
                rest = xml[end:]
                yield xml[:end]
                if len(rest) > self._options.max_record_mb * MB:
                    raise TooLarge(
                        f"a row or text is larger than {self._options.max_record_mb} MB; raise `max_record_mb`"
                    )
        yield rest

    def _padded_styles(self) -> dict[bytes, str]:
        tags = self._tags("xl/styles.xml")
        formats = {found["numFmtId"]: found["formatCode"] for parent, _, found in tags if parent == "numFmts"}
        styles = [formats.get(found.get("numFmtId", ""), "") for parent, _, found in tags if parent == "cellXfs"]
        return {b"%d" % index: code for index, style in enumerate(styles) if (code := padding(style))}

    def _tags(self, part: str) -> list[tuple[str, str, dict[str, str]]]:
        """The parent, name and attributes of each element of a small part, all without prefixes."""
        tags: list[tuple[str, str, dict[str, str]]] = []
        open_tags = [""]

        def start(name: str, attributes: dict[str, str]) -> None:
            name = name.rpartition(":")[2]
            tags.append((open_tags[-1], name, {key.rpartition(":")[2]: value for key, value in attributes.items()}))
            open_tags.append(name)

        def refuse(*_: object) -> None:
            raise Rejected(f"the workbook's {part} has a DTD, which no spreadsheet writes; entities are never expanded")

        parser = expat.ParserCreate()
        parser.StartElementHandler, parser.EndElementHandler = start, lambda name: open_tags.pop()
        parser.StartDoctypeDeclHandler = refuse
        with self._zip.open(self._parts[part]) as file:
            parser.ParseFile(file)
        return tags


def _last_start(xml: bytes, after: int) -> int:
    """Where the last row or shared text starts, or one of the many elements that may follow the rows."""
    start = len(xml)
    while (start := xml.rfind(b"<", after, start)) > 0 and not _BETWEEN_CELLS.match(xml, start):
        pass
    return max(start, 0)


def _is_empty_text(tag: bytes, xml: bytes, after: int, value: bytes | None) -> bool:
    """Whether a formula without a value has been calculated all the same."""
    has_value = value is not None or xml.startswith((b"<v", b"<is"), after)
    return has_value and bool(re.search(rb"""\st=["'](str|inlineStr)""", tag))


def _cell_tag(xml: bytes, inside: int) -> bytes:
    start = xml.rfind(b"<c ", 0, inside + 1)
    return xml[start : xml.find(b">", start)] if start >= 0 else b""


def _position(tag: bytes) -> tuple[int, int]:
    if not (reference := _REFERENCE.search(tag)):
        raise ValueError(f"a cell has no place: {tag[:40]!r}")
    return int(reference[2]) - 1, _column(reference[1])


@lru_cache(maxsize=1024)
def _column(letters: bytes) -> int:
    number = 0
    for letter in letters:
        number = number * 26 + letter - ord("A") + 1
    return number - 1


def column_letters(column: int) -> str:
    return (column_letters(column // 26 - 1) if column >= 26 else "") + chr(ord("A") + column % 26)


def _with_references(xml: bytes, row: int) -> tuple[bytes, int]:
    """Gives each cell the `r` attribute that a few writers leave out. Rows go on from `row`."""
    column = -1

    def placed(tag: re.Match[bytes]) -> bytes:
        nonlocal row, column
        if tag[1] == b"row":
            number = re.search(rb"""\sr=["'](\d+)""", tag[2])
            row, column = int(number[1]) if number else row + 1, -1
        elif _REFERENCE.search(tag[2]):
            column = _position(tag[2])[1]
        else:
            column += 1
            return b'<c r="%s%d"%s>' % (column_letters(column).encode(), row, tag[2])
        return tag[0]

    return _ROW_OR_CELL.sub(placed, xml), row
