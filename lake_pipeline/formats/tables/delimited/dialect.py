"""How the cells of a text table are told apart. The csv module and Arrow parse; both see only well-formed records."""

import csv
import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import repeat
from typing import NamedTuple

import numpy
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from numpy.typing import NDArray

from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.grid import Row

NO_DELIMITER = "\x1e"  # for a single column
SMALL_BYTES = 20_000  # below this, setting Arrow up costs more than it saves
_TINY_BYTES = 5_000  # and below this, so does NumPy

csv.field_size_limit(2**31 - 1)  # `max_record_mb` is the limit


class Dialect(NamedTuple):
    delimiter: str
    quoting: bool = True
    spaced: bool = False  # a space follows each delimiter, and is no part of the cell

    def rows(self, data: bytes, first_line: int) -> Iterator[Row]:
        number, after_gap = first_line, False
        for lines_read, cells in self._cells(data):
            if filled := cells and (cells[0].strip() or "".join(cells).strip()):
                yield Row(number, cells, after_gap)
            number, after_gap = first_line + lines_read, not filled

    def _cells(self, data: bytes) -> Iterator[tuple[int, list[str]]]:
        """Each record's cells, after the number of lines up to its end."""
        if not self.spaced and b'"' not in data:  # twice as quick as the csv module
            return enumerate(map(str.split, map(bytes.decode, data.splitlines()), repeat(self.delimiter)), 1)
        reader = csv.reader(
            map(bytes.decode, data.splitlines(keepends=True)),
            delimiter=self.delimiter,
            quoting=csv.QUOTE_MINIMAL if self.quoting else csv.QUOTE_NONE,
            skipinitialspace=self.spaced,
        )
        return ((reader.line_num, cells) for cells in reader)

    def columns(self, records: bytes, width: int, only: Sequence[int] = ()) -> list[pa.Array] | None:
        """The records by column, all or `only` some, or None if one of them is not `width` wide."""
        has_quotes = self.quoting and b'"' in records
        if (self.spaced and has_quotes) or records.startswith(b"\xef\xbb\xbf"):  # Arrow would drop that character
            return None
        names = list(map(str, range(width)))
        try:
            table = pyarrow.csv.read_csv(
                pa.py_buffer(records),
                pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=len(records) + 1),
                pyarrow.csv.ParseOptions(
                    delimiter=self.delimiter, quote_char=has_quotes and '"', newlines_in_values=has_quotes
                ),
                pyarrow.csv.ConvertOptions(
                    column_types=dict.fromkeys(names, arrays.TEXT),
                    include_columns=list(map(str, only)),
                    check_utf8=False,
                ),
            )
        except pa.ArrowInvalid:
            return None
        if not table.num_rows:
            return None
        columns = [column.chunk(0) for column in table.combine_chunks().columns]
        return [pc.ascii_ltrim(column, " ") for column in columns] if self.spaced else columns

    def padded(self, lines: bytes, width: int) -> tuple[bytes, NDArray[numpy.intp]]:
        """The lines with delimiters added up to `width` cells, and how many cells each had.

        This takes every quote to enclose and every line to be a record, so the result must be checked by parsing it.
        """
        codes = numpy.frombuffer(lines, numpy.uint8)
        ends = numpy.flatnonzero(codes == ord("\n"))
        delimiters = numpy.flatnonzero(codes == ord(self.delimiter))
        if self.quoting and b'"' in lines:
            quotes = numpy.flatnonzero(codes == ord('"'))
            delimiters = delimiters[quotes.searchsorted(delimiters) % 2 == 0]
        widths = numpy.diff(delimiters.searchsorted(ends), prepend=0) + 1
        places = (ends - (codes[ends - 1] == ord("\r"))).repeat((width - widths).clip(0))
        return numpy.insert(codes, places, ord(self.delimiter)).tobytes(), widths

    def end_of_records(self, lines: bytes) -> int:
        """How far `lines` are whole records with sound quotes."""
        if not self.quoting or b'"' not in lines:
            return len(lines)
        if _TINY_BYTES < len(lines) <= SMALL_BYTES and _quotes_enclose(memoryview(lines), self.delimiter):
            return len(lines)
        if len(lines) > SMALL_BYTES and (end := _even_quotes(lines)):
            if _quotes_enclose(memoryview(lines)[:end], self.delimiter):
                return end
            whole = pa.Array.from_buffers(pa.binary(end), 1, [None, pa.py_buffer(lines)]).cast(pa.binary())
            if pc.match_substring_regex(whole, rf"\A{_records(self, possessive='')}\z").true_count:
                return end
        return _compiled(_records(self, possessive="+")).match(lines).end()  # type: ignore[union-attr]

    def stray_quote(self, record: bytes) -> int | None:
        """Where an unsound record has text after a closing quote; None if the quote is only still open."""
        delimiter, cell = _escaped(self), _cell(self, "+")
        match = _compiled(rf'(?:{cell}{delimiter})*+ *"(?:[^"]++|"")*+"').match(record)
        return match.end() if match else None


def count_lines(data: bytes) -> int:
    codes = numpy.frombuffer(data, numpy.uint8)  # ten times as quick as `bytes.count`
    feeds = codes == ord("\n")
    lone_returns = numpy.count_nonzero((codes[:-1] == ord("\r")) > feeds[1:]) + data.endswith(b"\r")
    return int(numpy.count_nonzero(feeds) + lone_returns)


def _escaped(dialect: Dialect) -> str:
    return rf"\x{ord(dialect.delimiter):02x}"


def _cell(dialect: Dialect, possessive: str) -> str:
    """A cell is in quotes, or does not start with one: inch marks and company names have bare quotes inside."""
    ends, many = rf"{_escaped(dialect)}\r\n", "*" + possessive
    lead = f" {many}" if dialect.spaced else ""
    trail = "" if dialect.delimiter == " " else f" {many}"
    return rf'{lead}(?:"[^"]{many}(?:""[^"]{many}){many}"{trail}|[^"{ends}][^{ends}]{many}|)'


def _records(dialect: Dialect, possessive: str) -> str:
    """The grammar, for RE2 and, made possessive so that it never backtracks, for `re`."""
    cell = _cell(dialect, possessive)
    end = r"(?:\r\n|[\r\n]|\Z)" if possessive else r"[\r\n]"
    return rf"(?:{cell}(?:{_escaped(dialect)}{cell})*{possessive}{end})*{possessive}"


@lru_cache
def _compiled(pattern: str) -> re.Pattern[bytes]:
    return re.compile(pattern.encode())


def _quotes_enclose(lines: memoryview, delimiter: str) -> bool:
    """Whether quotes open and close by turns, each at a cell's edge or doubled: the usual case, quick to see."""
    codes = numpy.frombuffer(lines, numpy.uint8)
    quotes = numpy.flatnonzero(codes == ord('"'))
    if len(quotes) % 2 or codes[-1] != ord("\n"):
        return False
    beside = codes.take(quotes[::2] - 1).tobytes() + codes.take(quotes[1::2] + 1).tobytes()
    return not beside.translate(None, f'{delimiter}\r\n"'.encode())


def _even_quotes(lines: bytes) -> int:
    """A guess at the last line end outside quotes. Bare quotes mislead it, so the grammar has the last word."""
    end, odd = len(lines), int(numpy.count_nonzero(numpy.frombuffer(lines, numpy.uint8) == ord('"'))) % 2
    for _ in range(200):
        if not odd:
            return end
        start = lines.rfind(b"\n", 0, max(end - 1, 0)) + 1
        end, odd = start, odd ^ (lines.count(b'"', start, end) % 2)
    return len(lines)
