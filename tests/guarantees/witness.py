import hashlib
import json


def assert_nothing_is_lost(lake, feed, sent):
    """Each (name, bytes) still waits, or has its archive copy, its metadata and any lake file that these promise."""
    catalog = lake.catalog(feed)
    waiting = {(name, catalog.input.read(name)) for name in lake.waiting(feed)}
    archived, lake_files = set(lake.archived(feed)), lake.files(feed)
    records = {(r["source_name"], r["sha256"]): r for r in map(json.loads, lake.files("metadata/files").values())}
    for name, content in set(sent) - waiting:
        record = records.get((name, hashlib.sha256(content).hexdigest()))
        is_safe = (name, content) in archived and record and record["lake_path"] in (None, *lake_files)
        assert is_safe, f"{name} left the input too early"
