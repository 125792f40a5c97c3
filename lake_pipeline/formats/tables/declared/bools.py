"""Yes and no."""

import pyarrow as pa

from lake_pipeline.formats.tables import arrays
from lake_pipeline.formats.tables.declared.reading import Reading, each

_TRUE = "true t yes y 1 1.0 x on ja j wahr да д истина oui vrai si sí sì tak ano"
_FALSE = "false f no n 0 0.0 off nein falsch нет н ложь non faux nie ne nee"
_WORDS = {"": ""} | dict.fromkeys(_TRUE.split(), "true") | dict.fromkeys(_FALSE.split(), "false")


def read_bools(column: pa.Array, spelling: None) -> Reading:
    return Reading(each(arrays.Distinct(column), _bool))


def _bool(text: str) -> str:
    if (word := _WORDS.get(text.strip().casefold())) is None:
        raise ValueError
    return word
