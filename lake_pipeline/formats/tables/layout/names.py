"""The names of a table's columns, and which of them are the declared ones."""

import re
from collections import defaultdict
from collections.abc import Sequence

from lake_pipeline.formats.errors import Rejected, listed, shown
from lake_pipeline.formats.options import ReadOptions, column_key


def column_names(cells: Sequence[str]) -> list[str]:
    """A name for each header cell: trimmed, never empty and never repeated."""
    given = [cell.strip().lstrip("\ufeff") for cell in cells]
    taken = set(given)
    if len(taken) == len(given) and "" not in taken:
        return given
    names: list[str] = []
    counts: dict[str, int] = defaultdict(int)
    for position, cell in enumerate(given, 1):
        name = stem = cell or f"column_{position}"
        counts[stem] += 1
        if counts[stem] > 1 or (not cell and stem in taken):
            counts[stem] = max(counts[stem], 2)
            while (name := f"{stem}_{counts[stem]}") in taken:
                counts[stem] += 1
        taken.add(name)
        names.append(name)
    return names


def names_without_header(width: int, options: ReadOptions) -> list[str]:
    """The declared columns name the first columns in order, unless they pick theirs as `column_N`."""
    in_order = [] if any(re.fullmatch(r"column_\d+", name) for name in options.columns) else list(options.columns)
    return column_names((in_order + [""] * width)[:width])


def declared_positions(names: Sequence[str], options: ReadOptions, place: str) -> dict[str, int]:
    if not options.columns:
        return {}
    by_key = defaultdict(list)
    for position, name in enumerate(names):
        by_key[column_key(name)].append(position)
    if missing := [name for name in options.columns if column_key(name) not in by_key]:
        raise Rejected(
            f"{place}: the header lacks {listed(missing)}, declared in `columns`; it has {listed(names)}. "
            "Correct `columns`, or set `header_row` if this is not the header"
        )
    positions = {}
    for name in options.columns:
        matches = by_key[column_key(name)]
        if len(matches) > 1 and name not in names:
            both = listed(names[position] for position in matches)
            raise Rejected(
                f"{place}: {both} all match the column {shown(name)}; spell it in `columns` as the one to use"
            )
        positions[name] = matches[0] if len(matches) == 1 else names.index(name)
    return positions
