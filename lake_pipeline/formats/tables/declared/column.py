"""One declared column of one file. Its spelling is settled from all of its values, never value by value."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from lake_pipeline.formats.errors import Rejected, shown
from lake_pipeline.formats.options import ColumnType, ReadOptions
from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.body import Batch
from lake_pipeline.formats.tables.declared.bools import read_bools
from lake_pipeline.formats.tables.declared.dates import ZONED, read_dates, read_datetimes
from lake_pipeline.formats.tables.declared.numbers import read_decimals, read_floats, read_ints
from lake_pipeline.formats.tables.declared.reading import Reading, Unreadable, cast
from lake_pipeline.formats.tables.grid import Grid

Spelling = str | bool | None


class _Type(NamedTuple):
    noun: str
    read: Callable[[pa.Array, Any], Reading]
    option: str | None  # the feed option that gives its spelling
    arrow: pa.DataType | None


_TYPES: dict[ColumnType, _Type] = {
    "int": _Type("a whole number", read_ints, "decimal", pa.int64()),
    "float": _Type("a number", read_floats, "decimal", pa.float64()),
    "decimal": _Type("a number", read_decimals, "decimal", None),
    "bool": _Type("true or false", read_bools, None, pa.bool_()),
    "date": _Type("a date", read_dates, "day_first", pa.date32()),
    "datetime": _Type("a date and time", read_datetimes, "day_first", pa.timestamp("us")),
}
_SPELLINGS: dict[str | None, dict[Spelling, str]] = {
    "decimal": {".": '`decimal: "."`', ",": '`decimal: ","`'},
    "day_first": {True: "`day_first: true`", False: "`day_first: false`"},
    None: {None: ""},
}
_SMALL_NUMBER = r"^[-+ ]*[0-9]{1,3}[- ]*$"


class DeclaredColumn:
    def __init__(
        self, name: str, position: int, options: ReadOptions, grid: Grid, batches: Callable[[], Iterator[Batch]]
    ) -> None:
        self._name, self._position, self._grid, self._all_batches = name, position, grid, batches
        self._kind = _TYPES[options.columns[name]]
        self._places = options.decimal_places
        self.option = self._kind.option
        self.type = self._kind.arrow or pa.decimal128(38, options.decimal_places)
        self.spelling: Spelling = getattr(options, self.option) if self.option else None
        self._pinned = self.spelling is not None
        self._units: frozenset[str] = frozenset()

    def texts(self, batch: Batch) -> pa.Array:
        """The column of this batch in its type's standard spelling."""
        reading, *others = self._readings(batch)
        if others and not reading.texts.equals(others[0].texts):
            self._settle_from_whole_file(batch, reading, others[0])
            [reading] = self._readings(batch)
        self._units |= reading.units
        if len(self._units) > 1:
            mixed = " and ".join(sorted(self._units))
            raise Rejected(f"column {shown(self._name)} mixes {mixed}; declare it as string in `columns` to keep them")
        if pa.types.is_integer(self.type) and not reading.fits_int:
            self._cast(
                reading.texts, batch, "is not a whole number of 64 bits; declare the column as decimal or string"
            )
        return reading.texts

    def values(self, texts: pa.Array, batch: Batch) -> pa.Array:
        """Standard spellings as Arrow values."""
        if ZONED in self._units:
            return cast(texts, pa.timestamp("us", "UTC")).view(self.type)
        room = f"Parquet holds {38 - self._places} digits before the mark and {self._places} after it"
        return self._cast(texts, batch, f"does not fit: {room}; change `decimal_places`")

    def _cast(self, texts: pa.Array, batch: Batch, problem: str) -> pa.Array:
        try:
            return (_decimals if pa.types.is_decimal(self.type) else cast)(texts, self.type)
        except Unreadable as fault:
            raise self._rejection(batch, fault.index, problem) from None

    def _column(self, batch: Batch) -> pa.Array:
        batch.columns[self._position] = column = arrays.texts(batch.columns[self._position])
        return column

    def _readings(self, batch: Batch) -> list[Reading]:
        """The batch under each spelling that is still possible. If only one can read it, that settles the column."""
        readings: dict[Spelling, Reading] = {}
        furthest_fault = 0  # only its index: a kept exception and this frame would hold each other
        for spelling in _SPELLINGS[self.option] if self.spelling is None else [self.spelling]:
            try:
                readings[spelling] = reading = self._read(batch, spelling)
            except Unreadable as fault:
                furthest_fault = max(furthest_fault, fault.index)
                continue
            if not reading.spelled:
                return [reading]
        if not readings:
            raise self._unreadable(batch, furthest_fault)
        if len(readings) == 1:
            [self.spelling] = readings
        return list(readings.values())

    def _read(self, batch: Batch, spelling: Spelling) -> Reading:
        column, read = self._column(batch), self._kind.read
        if self.option != "decimal" or not self._grid.has_numbers:
            return read(column, spelling)
        # A stored number has a point, whatever the numbers typed as text around it have.
        exact = arrays.flags([type(values[self._position]) is float for values in batch.block.stored()])
        typed = read(pc.if_else(exact, arrays.scalar(""), column), spelling)
        stored = read(pc.if_else(exact, column, arrays.scalar("")), ".")
        return Reading(pc.if_else(exact, stored.texts, typed.texts), typed.spelled, typed.units)

    def _settle_from_whole_file(self, batch: Batch, one: Reading, other: Reading) -> None:
        whole, has_small = list(_SPELLINGS[self.option]), False
        for later in self._all_batches():
            readings = dict(zip(_SPELLINGS[self.option], self._readings(later), strict=False))
            if self.spelling is not None:
                return
            if pa.types.is_integer(self.type):
                fractional = [mark for mark, read in readings.items() if pc.match_substring(read.texts, ".").true_count]
                whole = [mark for mark in whole if mark not in fractional]
                has_small |= bool(pc.match_substring_regex(self._column(later), _SMALL_NUMBER).true_count)
        if len(whole) == 1 and has_small:  # beside 15, a whole number written 1.200 has its thousands marked
            [self.spelling] = whole
            return
        index = arrays.first(pc.not_equal(one.texts, other.texts))
        first, second = _SPELLINGS[self.option].values()
        raise self._rejection(
            batch,
            index,
            f"is ambiguous, and no other value in the column settles it; "
            f"set {first} to read it as {one.texts[index]}, or {second} for {other.texts[index]}",
        )

    def _unreadable(self, batch: Batch, index: int) -> Rejected:
        value = self._column(batch).slice(index, 1)
        faults = {spelling: _fault(self._kind, value, spelling) for spelling in _SPELLINGS[self.option]}
        fitting = [_SPELLINGS[self.option][spelling] for spelling, fault in faults.items() if not fault]
        if len(fitting) == 1:
            against = "the feed sets the other" if self._pinned else "other values in the column need the other"
            return self._rejection(batch, index, f"needs {fitting[0]}, but {against}; have it written one way")
        cause = next((f" ({found.cause})" for found in faults.values() if found and found.cause), "")
        advice = "correct it, list it in `null_values` if it means no value, or change the type in `columns`"
        return self._rejection(batch, index, f"is not {self._kind.noun}{cause}; {advice}")

    def _rejection(self, batch: Batch, index: int, problem: str) -> Rejected:
        place = self._grid.place(batch.block.rows[index].number, self._position)
        value = self._column(batch)[index].as_py()
        return Rejected(f"{place}, column {shown(self._name)}: {shown(value)} {problem}")


def _fault(kind: _Type, value: pa.Array, spelling: Spelling) -> Unreadable | None:
    try:
        kind.read(value, spelling)
    except Unreadable as fault:
        return fault
    return None


def _decimals(texts: pa.Array, type: pa.DataType) -> pa.Array:
    """Arrow's cast can overflow in silence when it adds the missing places, so the digits are counted first."""
    if pc.max(pc.binary_length(texts)).as_py() > 38 - type.scale:
        fits = rf"\A-?(0|[0-9]{{0,{38 - type.scale}}})(\.[0-9]{{0,{type.scale}}}0{{0,{38 - type.scale}}})?\z"
        if (unfit := pc.invert(pc.match_substring_regex(texts, fits))).true_count:
            raise Unreadable(arrays.first(unfit))
        texts = pc.replace_substring_regex(texts, rf"(\.[0-9]{{{max(type.scale, 1)}}})0+\z", r"\1")
    return cast(texts, type)
