"""A view's reference file, as the spec's context has it."""

from typing import Any

from lake_pipeline import formats, jolt
from lake_pipeline.config.model import Lookup


def read_lookup(lookup: Lookup, max_bytes: int) -> Any:
    """Records become an object of them by their key; any other document stays as it is."""
    path = lookup.path
    content: Any = formats.read_document(path, path.name, lookup, max_bytes, jolt.read_fraction)
    for name in lookup.record_path.split(".") if lookup.record_path else ():
        if not isinstance(content, dict) or name not in content:
            raise formats.Rejected(f"{path.name}: `record_path` {lookup.record_path} is not in the file")
        content = content[name]
    is_table = lookup.format in formats.TABLES if lookup.format else formats.is_table(path.name)
    if isinstance(content, list) and all(isinstance(record, dict) for record in content):
        return _by_key(content, lookup, is_table) if content else {}
    if lookup.key:
        raise formats.Rejected(f"{path.name}: `key` needs a list of records; set `record_path` to where they are")
    return content


def _by_key(records: list[dict[str, Any]], lookup: Lookup, is_table: bool) -> dict[str, Any]:
    name, fields = lookup.path.name, list(records[0])
    key = lookup.key or (fields[0] if is_table and (fields[0] != "column_1" or lookup.header_row == 0) else None)
    if not any(key in record for record in records):
        raise formats.Rejected(
            f"{name}: name the field that is its key, as in {{path: {name}, key: ...}}; it has {', '.join(fields[:20])}"
        )
    rows: dict[str, Any] = {}
    for record in records:
        if (value := record.get(str(key))) is not None:
            text = value.strip() if isinstance(value, str) else jolt.encode(value).decode()
            if rows.setdefault(text, record) != record:
                raise formats.Rejected(
                    f"{name}: {key} {text!r} is on two rows; set `key` to a field that tells all apart"
                )
    return rows
