import csv
from pathlib import Path
from types import SimpleNamespace

from lake_pipeline.formats.export.records import Records, as_text

_PLAIN = {str, int, float, type(None)}


def write(records: Records, target: Path) -> None:
    with open(target, "w", encoding="utf-8", newline="") as file:
        # The csv module quotes a carriage return only if its line ending has one; ours is then cut to a line feed.
        writer = csv.writer(SimpleNamespace(write=lambda line: file.write(line[:-2] + "\n")))
        writer.writerow(records.columns)
        for batch in records.batches():
            columns = (each if set(map(type, each)) <= _PLAIN else map(as_text, each) for each in batch.padded())
            writer.writerows(zip(*columns, strict=True))
