"""Finds the delimiter from the first lines of a text table."""

import re
from itertools import islice

from lake_pipeline.formats.errors import Rejected, shown
from lake_pipeline.formats.options import ReadOptions
from lake_pipeline.formats.tables.delimited.dialect import NO_DELIMITER, Dialect
from lake_pipeline.formats.tables.grid import HEAD_ROWS, Row
from lake_pipeline.formats.tables.layout.header import declared_in, find_header
from lake_pipeline.formats.tables.layout.kinds import has_values

_DELIMITERS = "\t;|,"  # in a tie the first wins: text holds commas far more often than the others
_UNUSUAL_DELIMITERS = "~^\x01\x1f"
_OTHER_FORMAT = re.compile(
    r'\s*(?:(?P<markup><(?:\?xml|!doctype|html|table|meta|head)\b)|(?P<json>\[?\s*\{\s*")|%PDF-)', re.I
)
_PROSE_COMMA = re.compile(r", |(?<=\d),(?=\d)")


def detect_dialect(sample: str, first_line: int, options: ReadOptions, stated: str | None) -> tuple[Dialect, list[Row]]:
    """The dialect, and the sample's first rows in it. `stated` is the delimiter that the feed or the file names."""
    if not options.delimiter:
        _refuse_other_format(sample)
    readings = {}
    for delimiter in stated or _DELIMITERS:
        if delimiter in sample or stated:
            dialect = Dialect(delimiter, options.quoting, options.quoting and _is_spaced(sample, delimiter))
            readings[dialect] = rows = _rows(dialect, sample, first_line, options)
            if stated or (_is_steady(rows) and _is_sound(dialect, sample) and not _commas_part_more(rows[0])):
                return dialect, rows
    single = Dialect(NO_DELIMITER, options.quoting)
    lines = _rows(single, sample, first_line, options)
    readings = {dialect: rows for dialect, rows in readings.items() if rows}
    if readings:
        best = max(readings, key=lambda dialect: _merit(dialect, readings[dialect], sample, options))
        if not lines or not _is_single_column(best, readings[best], lines, options):
            return best, readings[best]
    _refuse_unusual_delimiter(lines)
    return single, lines


def _rows(dialect: Dialect, sample: str, first_line: int, options: ReadOptions) -> list[Row]:
    rows = dialect.rows(sample, first_line)
    if options.header_row:
        rows = (row for row in rows if row.number >= options.header_row)
    return list(islice(rows, HEAD_ROWS))


def _is_spaced(sample: str, delimiter: str) -> bool:
    """Whether quoted cells follow their delimiter after a space, as in `1, "Smith, J."`."""
    if f'{delimiter} "' not in sample or delimiter == " ":
        return False
    ends = re.escape(delimiter) + r"\r\n"
    outside_quotes = re.sub(rf'(?<![^{ends}])"[^"]*+(?:""[^"]*+)*+"', "x", sample)
    return bool(re.search(rf'{re.escape(delimiter)} "[^"]*+(?:""[^"]*+)*+"(?![^{ends}])', outside_quotes)) and not (
        re.search(rf"{re.escape(delimiter)}[^ {ends}]", outside_quotes.partition("\n")[0])
    )


def _is_steady(rows: list[Row]) -> bool:
    widths = {len(row.cells) for row in rows}
    return len(widths) == 1 and widths != {1}


def _is_sound(dialect: Dialect, sample: str) -> bool:
    if '"' not in sample:
        return True
    data = sample.encode()
    return dialect.stray_quote(data[dialect.end_of_records(data) :]) is None


def _commas_part_more(header: Row) -> bool:
    """`id,name,a|b` has commas between its cells, where `item;price, net` has them in its text."""
    text = " ".join(header.cells)
    return "," in text and _PROSE_COMMA.sub("", text).count(",") >= len(header.cells)


def _merit(dialect: Dialect, rows: list[Row], sample: str, options: ReadOptions) -> tuple[float, ...]:
    at = find_header(rows, options)
    header, below = rows[at], rows[at + 1 :]
    width = len(header.cells)
    fitting = sum(
        1 if len(row.cells) == width else 0.75 * (len(row.cells) > 1 and len(row.filled) <= width) for row in below
    )
    return (
        width > 1 and declared_in(header, options),
        width > 1,
        _is_sound(dialect, sample),
        (fitting + (not has_values(header))) / (len(below) + 1) - at / len(rows) / 2,
        not _commas_part_more(header),
    )


def _is_single_column(dialect: Dialect, rows: list[Row], lines: list[Row], options: ReadOptions) -> bool:
    """Whether the best delimiter is only something that the values of one column hold."""
    at = find_header(rows, options)
    if len(rows[at].cells) == 1:
        return True
    if options.columns and declared_in(rows[at], options):
        return False
    if options.columns and declared_in(lines[0], options) == len(options.columns):
        return True
    in_prose = dialect.delimiter == "," and not any("," in _PROSE_COMMA.sub("", line.cells[0]) for line in lines)
    if not in_prose or at == 0 or rows[at].after_gap:
        return False
    if not _is_steady(rows[at:]) or all(map(has_values, lines[at:])) or len(rows) == at + 1:
        return True
    raise Rejected(
        f"line {rows[at].number}: {shown(lines[at].cells[0])} may be a header under a title, or a value in a list with "
        f"one column; set `header_row: {rows[at].number}` for the one or `header_row: {rows[0].number}` for the other"
    )


def _refuse_other_format(sample: str) -> None:
    if match := _OTHER_FORMAT.match(sample):
        kind = {"markup": "HTML or XML", "json": "JSON"}.get(str(match.lastgroup), "PDF")
        raise Rejected(
            f"line 1: {shown(sample.strip()[:80], 40)} starts {kind}, not a table; "
            "have it saved as CSV or xlsx, or set `format`"
        )


def _refuse_unusual_delimiter(lines: list[Row]) -> None:
    for delimiter in _UNUSUAL_DELIMITERS:
        if len(lines) > 1 and all(delimiter in line.cells[0] for line in lines):
            raise Rejected(f"every line holds {shown(delimiter)}; set `delimiter` to it, or to ',' for a single column")
