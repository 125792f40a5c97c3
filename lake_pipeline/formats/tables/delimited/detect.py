"""Finds the delimiter from the first lines of a text table."""

import re
from functools import cached_property
from itertools import islice

from lake_pipeline.formats.errors import Rejected, shown
from lake_pipeline.formats.options import ReadOptions
from lake_pipeline.formats.tables.delimited.dialect import NO_DELIMITER, Dialect
from lake_pipeline.formats.tables.grid import HEAD_ROWS, Row
from lake_pipeline.formats.tables.layout.header import declared_in, find_header

_DELIMITERS = "\t;|,"  # in a tie the first wins: text holds commas far more often than the others
_UNUSUAL_DELIMITERS = "~^\x01\x1f"
_OTHER_FORMAT = re.compile(
    r'\s*(?:(?P<markup><(?:\?xml|!doctype|html|table|meta|head)\b)|(?P<json>\[?\s*\{\s*")|%PDF-)', re.I
)
_PROSE_COMMA = re.compile(r", |(?<=\d),(?=\d)")


class Trial:
    """The sample as one delimiter reads it."""

    def __init__(self, dialect: Dialect, sample: bytes, first_line: int, options: ReadOptions) -> None:
        self.dialect, self._sample, self._options = dialect, sample, options
        rows = dialect.rows(sample, first_line)
        if options.header_row:
            rows = (row for row in rows if row.number >= options.header_row)
        self.rows = list(islice(rows, HEAD_ROWS))

    @cached_property
    def header_at(self) -> int:
        return find_header(self.rows, self._options)

    @property
    def header(self) -> Row:
        return self.rows[self.header_at]

    @cached_property
    def fit(self) -> float:
        """How well the rows under the header agree with it, up to 1."""
        width, below = len(self.header.cells), self.rows[self.header_at + 1 :]
        fitting = [len(row.cells) for row in below if len(row.cells) > 1 and not "".join(row.cells[width:]).strip()]
        return (sum(1 if count >= width else 0.75 for count in fitting) + 1) / (len(below) + 1) * (width > 1)

    @property
    def has_names(self) -> bool:
        return not any(cell[0].isdigit() for cell in self.header.filled)

    @cached_property
    def rest(self) -> bytes:
        """What follows the whole records with sound quotes."""
        return self._sample[self.dialect.end_of_records(self._sample) :]

    @property
    def has_sound_quotes(self) -> bool:
        return not self.rest or self.dialect.stray_quote(self.rest) is None

    @property
    def is_convincing(self) -> bool:
        in_prose = self.dialect.delimiter == "," and all(cell.startswith(" ") for cell in self.header.cells[1:])
        return self.fit > 0.7 and self.has_names and not in_prose

    def is_plainly_right(self) -> bool:
        return _is_steady(self.rows) and not _commas_part_more(self.rows[0]) and self.has_sound_quotes

    def merit(self, rivals: list["Trial"]) -> tuple[float, ...]:
        unsplit = {row.number for row in self.rows if len(row.cells) == 1}
        misses_a_header = any(rival.is_convincing and rival.header.number in unsplit for rival in rivals)
        is_unlikely_in_text = self.dialect.delimiter != "," and self.has_names and not _commas_part_more(self.header)
        is_split = len(self.header.cells) > 1
        return (
            is_split and declared_in(self.header, self._options),
            is_split,
            self.has_sound_quotes,
            self.fit + 0.3 * is_unlikely_in_text - 0.5 * misses_a_header - 0.2 * (not self.has_names),
            not _commas_part_more(self.header),
        )


def detect_dialect(sample: bytes, first_line: int, options: ReadOptions, stated: str | None) -> Trial:
    """The sample in the dialect that fits it. `stated` is the delimiter that the feed or the file names."""
    text = sample.decode()
    if not options.delimiter:
        _refuse_other_format(text)
    best = _best_trial(sample, text, first_line, options, stated)
    if best.dialect.delimiter in ",;" and _has_space_after_every_delimiter(best.rows):
        best = Trial(best.dialect._replace(spaced=True), sample, first_line, options)
    return best


def _best_trial(sample: bytes, text: str, first_line: int, options: ReadOptions, stated: str | None) -> Trial:
    trials: list[Trial] = []
    for delimiter in stated or filter(text.__contains__, _DELIMITERS):
        dialect = Dialect(delimiter, options.quoting, options.quoting and _is_spaced(text, delimiter))
        trial = Trial(dialect, sample, first_line, options)
        if stated or (trial.is_plainly_right() and all(earlier.fit < 0.7 for earlier in trials)):
            return trial
        if not trial.rows:  # nothing but delimiters
            return trial
        trials.append(trial)
    single = Trial(Dialect(NO_DELIMITER, options.quoting), sample, first_line, options)
    best = max(trials, key=lambda trial: trial.merit(trials), default=None)
    if best and not _is_single_column(best, single.rows, options):
        return best
    _refuse_hidden_table(single.rows)
    return single


def _has_space_after_every_delimiter(rows: list[Row]) -> bool:
    """`id, name` over `1, Ann`: the space belongs to the delimiter, not to the values."""
    if not all(cell[0] == " " for row in rows for cell in row.cells[1:] if cell):
        return False
    is_padded = any(row.cells[0].startswith(" ") for row in rows)
    return not is_padded and sum(any(row.cells[1:]) for row in rows) > 1


def _is_spaced(sample: str, delimiter: str) -> bool:
    """Whether quoted cells follow their delimiter after a space, as in `1, "Smith, J."`."""
    if '"' not in sample or f'{delimiter} "' not in sample or delimiter == " ":
        return False
    ends = re.escape(delimiter) + r"\r\n"
    outside_quotes = re.sub(rf'(?<![^{ends}])"[^"]*+(?:""[^"]*+)*+"', "x", sample)
    return bool(re.search(rf'{re.escape(delimiter)} "[^"]*+(?:""[^"]*+)*+"(?![^{ends}])', outside_quotes)) and not (
        re.search(rf"{re.escape(delimiter)}[^ {ends}]", outside_quotes.partition("\n")[0])
    )


def _is_steady(rows: list[Row]) -> bool:
    widths = {len(row.cells) for row in rows}
    return len(widths) == 1 and widths != {1}


def _commas_part_more(header: Row) -> bool:
    """`id,name,a|b` has commas between its cells, where `item;price, net` has them in its text."""
    text = " ".join(header.cells)
    return "," in text and _PROSE_COMMA.sub("", text).count(",") >= len(header.cells)


def _is_single_column(best: Trial, lines: list[Row], options: ReadOptions) -> bool:
    """Whether the best delimiter is only something that the values of one column hold."""
    header, at = best.header, best.header_at
    if len(header.cells) == 1:
        return True
    if declared_in(header, options):
        return False
    if options.columns and declared_in(lines[0], options) == len(options.columns):
        return True
    if best.dialect.delimiter != "," or at == 0 or any("," in _PROSE_COMMA.sub("", line.cells[0]) for line in lines):
        return False
    values = [line for line in lines if line.number >= header.number]
    if all(re.fullmatch(r"-?[\d. ]+(,\d+)?-?", line.cell(0)) for line in values):
        return True
    if header.after_gap:
        return False
    if len(values) == 1 or not _is_steady(best.rows[at:]):
        return True
    raise Rejected(
        f"line {header.number}: {shown(values[0].cells[0])} may be a header under a title, or a value in a list with "
        f"one column; set `header_row: {header.number}` for the one or `header_row: {lines[0].number}` for the other"
    )


def _refuse_other_format(sample: str) -> None:
    if match := _OTHER_FORMAT.match(sample):
        kind = {"markup": "HTML or XML", "json": "JSON"}.get(str(match.lastgroup), "PDF")
        raise Rejected(
            f"line 1: {shown(sample.strip()[:80], 40)} starts {kind}, not a table; "
            "have it saved as CSV or xlsx, or set `format`"
        )


def _refuse_hidden_table(lines: list[Row]) -> None:
    """What reads as a single column may be a table with another delimiter, or the start of a long preamble."""
    if len(lines) > HEAD_ROWS // 2 and all(line.cells[0].startswith("#") for line in lines):
        raise Rejected(f"the first {len(lines)} lines are comments; set `header_row` to the line of the header")
    for delimiter in _UNUSUAL_DELIMITERS:
        if len(lines) > 1 and all(delimiter in line.cells[0] for line in lines):
            raise Rejected(f"every line holds {shown(delimiter)}; set `delimiter` to it, or to ',' for a single column")
