"""Reading a file in a test."""

import json
from decimal import Decimal

from lake_pipeline import formats
from lake_pipeline.formats.tables import lake_csv


def typed(value):
    """The value with its types in sight: to Python, 1 == 1.0 == True."""
    if isinstance(value, dict):
        return {key: typed(item) for key, item in value.items()}
    if isinstance(value, list):
        return [typed(item) for item in value]
    return type(value).__name__, value


def records_of(path, **options):
    lines = b"".join(formats.json_lines(path, path.name, formats.ReadOptions(**options)))
    return [json.loads(line, parse_float=Decimal) for line in lines.splitlines()]


def records_in_lake_csv(path, declared, span_bytes):
    spans = lake_csv.spans(path, span_bytes)
    lines = b"".join(chunk for span in spans for chunk in lake_csv.records(path, span, declared, None))
    return [json.loads(line, parse_float=Decimal) for line in lines.splitlines()]
