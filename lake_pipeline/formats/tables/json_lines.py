"""A table's batches of text as JSON Lines."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from itertools import repeat

import msgspec
import pyarrow as pa
import pyarrow.compute as pc

from lake_pipeline.formats.lake_files import Filled, Template
from lake_pipeline.formats.options import ColumnType
from lake_pipeline.formats.tables import arrays

_UNQUOTED = ("int", "float", "bool")
_NEEDS_NO_ESCAPE = bytes(set(range(32, 256)) - set(b'"\\'))
_USUAL_ESCAPES = b'\\"\n\r\t'  # the backslash first, since the others add more
_FIXED_BYTES = 4 << 20  # in a chunk; every record repeats the names, or a template's texts


def json_lines(
    types: Mapping[str, ColumnType], batches: Iterable[list[arrays.Column]], fields: Collection[str] | None = None
) -> Iterator[bytes]:
    """Given `fields`, other columns may be left out."""
    kept = positions(list(types), fields)
    step = max(1, _FIXED_BYTES // sum(len(name) + 4 for name in kept))
    for batch in batches:
        encode = _by_column if isinstance(batch[-1], pa.Array) else _by_row
        for start in range(0, len(batch[0]), step):
            yield encode({name: batch[at][start : start + step] for name, at in kept.items()}, types)


def filled(template: Template, columns: Mapping[str, pa.Array], types: Mapping[str, ColumnType]) -> Iterator[Filled]:
    """A line for each record, in the template's form."""
    used = {name: columns[name] for name in template[1::2]}
    count, step = len(used[template[1]]), max(1, _FIXED_BYTES // sum(map(len, template[::2])))
    for start in range(0, count, step):
        part = {name: column[start : start + step] for name, column in used.items()}
        yield Filled(_lines(template, part, types), min(step, count - start))


def positions(names: list[str], fields: Collection[str] | None) -> dict[str, int]:
    """Where the wanted columns are. There is at least one, so that the records can be counted."""
    return {name: at for at, name in enumerate(names) if fields is None or name in fields} or {names[0]: 0}


def _by_row(columns: dict[str, arrays.Column], types: Mapping[str, ColumnType]) -> bytes:
    """For cells that were read row by row: on so few, Arrow's calls cost more than they save."""
    values: list[list[object]] = [
        [msgspec.Raw(cell) if cell else None for cell in cells]
        if types[name] in _UNQUOTED
        else [cell or None for cell in cells]
        for name, cells in zip(columns, map(arrays.strings, columns.values()), strict=True)
    ]
    records = map(dict, map(zip, repeat(list(columns)), zip(*values, strict=True)))
    return msgspec.json.Encoder().encode_lines(records)


def _by_column(columns: dict[str, arrays.Column], types: Mapping[str, ColumnType]) -> bytes:
    template: Template = []
    for name in columns:
        template += [f'{"," if template else "{"}"{_escaped_text(name)}":', name]
    return _lines([*template, "}\n"], columns, types)


def _lines(template: Template, columns: Mapping[str, arrays.Column], types: Mapping[str, ColumnType]) -> bytes:
    cells = {name: _values(arrays.texts(column), types[name]) for name, column in columns.items()}
    parts: list[pa.Array | str] = [template[0]]
    for name, after in zip(template[1::2], template[2::2], strict=True):
        values, quote = cells[name]
        parts[-1] += quote
        parts += [values, quote + after]
    lines: bytes = arrays.content(arrays.joined(*parts)).to_pybytes()
    return lines


def _values(column: pa.Array, type: ColumnType) -> tuple[pa.Array, str]:
    """The cells as JSON, and the quote that every one of them still needs on both sides."""
    values, quote = (column, "") if type in _UNQUOTED else (_escaped(column), '"')
    if not (empty := arrays.is_empty(column)).true_count:
        return values, quote
    return pc.if_else(empty, arrays.scalar("null"), arrays.joined(quote, values, quote) if quote else values), ""


def _escaped(column: pa.Array) -> pa.Array:
    special = arrays.content(column).to_pybytes().translate(None, _NEEDS_NO_ESCAPE)
    if special.translate(None, _USUAL_ESCAPES):
        return arrays.mapped(column, _escaped_text)
    for character in map(chr, filter(special.__contains__, _USUAL_ESCAPES)):
        column = pc.replace_substring(column, character, _escaped_text(character))
    return column


def _escaped_text(text: str) -> str:
    return msgspec.json.encode(text).decode()[1:-1]
