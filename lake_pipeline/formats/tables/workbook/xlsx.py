"""What an xlsx file's XML says and calamine does not: number formats, formulas without a result, and sizes.

The sheets are searched rather than parsed, which would take longer than all the rest of the reading.
"""

import posixpath
import re
import zipfile
from collections.abc import Iterator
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
_UNPLACED = re.compile(rb"<c(?![^>]*\sr=)\s")
_BETWEEN_CELLS = re.compile(rb"<(?:\w+:)?(?:row|si|mergeCell|hyperlink|cfRule|dataValidation)[\s>]")
_ROW_OR_CELL = re.compile(rb"<(row|c)(?=[\s>/])([^>]*)>")


class Package:
    def __init__(self, file: IO[bytes], options: ReadOptions) -> None:
        self._options = options
        self._zip = zipfile.ZipFile(file)
        if sum(part.file_size for part in self._zip.infolist()) > options.max_workbook_mb * MB:
            raise TooLarge(f"the workbook unpacks to more than {options.max_workbook_mb} MB; raise `max_workbook_mb`")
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
        if "xl/sharedstrings.xml" in self._parts:
            for _ in self._pieces("xl/sharedstrings.xml"):  # checks its size and checksum, as calamine does not
                pass

    def hidden(self, sheet: str) -> Hidden:
        hidden = Hidden()
        zeros: list[tuple[int, int]] | None = [] if self._recalculates else None
        rows, columns, prefix, last_row = 0, 26, None, 0
        styled = re.compile(rb""" s=["'](%s)["']""" % b"|".join(self._paddings))
        for xml in self._pieces(self._sheets[sheet]):
            if prefix := prefix or _PREFIX.search(xml, 0, 2000):
                xml = xml.replace(b"<" + prefix[1], b"<").replace(b"</" + prefix[1], b"</")
            if b"<c>" in xml or _UNPLACED.search(xml, 0, 5000):
                xml, last_row = _with_references(xml, last_row)
            if (last_value := max(xml.rfind(b"</v>"), xml.rfind(b"</is>"))) > 0:
                rows = max(rows, _position(_cell_tag(xml, last_value))[0] + 1)
            columns = max([columns, *(_column(letters) + 1 for letters in set(_FAR_COLUMN.findall(xml)))])
            if rows * columns > self._options.max_cells:
                raise TooLarge(
                    f"sheet {shown(sheet)} reaches row {rows} and column {columns}, "
                    f"more than {self._options.max_cells} cells; clear stray cells or raise `max_cells`"
                )
            for style in styled.finditer(xml) if self._paddings else ():
                if xml.startswith(b"<c", xml.rfind(b"<", 0, style.start())) and (tag := _cell_tag(xml, style.start())):
                    row, column = _position(tag)
                    hidden.padded.setdefault(column, {})[row] = self._paddings[style[1]]
            for formula in _FORMULA.finditer(xml):
                if formula[1] == b"0" and zeros is not None:
                    zeros.append(_position(_cell_tag(xml, formula.start())))
                elif formula[1]:
                    zeros = None
                elif not _is_empty_text(tag := _cell_tag(xml, formula.start()), xml, formula.end(), formula[1]):
                    hidden.uncalculated.append(_position(tag))
        # Some libraries store 0 for every formula and leave the work to whoever opens the file.
        hidden.uncalculated += zeros or []
        return hidden

    def _pieces(self, part: str) -> Iterator[bytes]:
        """A part's XML, cut between cells."""
        rest = b""
        with self._zip.open(self._parts[part]) as file:
            while chunk := file.read(CHUNK_BYTES):
                xml = rest + chunk
                end = _last_start(xml)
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


def _last_start(xml: bytes) -> int:
    """Where the last row or shared text starts, or one of the many elements that may follow the rows."""
    start = len(xml)
    while (start := xml.rfind(b"<", 0, start)) > 0 and not _BETWEEN_CELLS.match(xml, start):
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
