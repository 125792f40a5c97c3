"""What a team would use instead. Both are told the encoding and the delimiter, and neither syncs to disk."""

import hashlib
import json
import shutil
import sys
import uuid
from datetime import UTC, datetime
from pathlib import Path


def pandas_script(inbox: Path, out: Path) -> None:
    """Archives, converts, writes metadata and deletes, as a hand-written function would."""
    import pandas as pd

    records = []
    for folder in ("lake", "metadata"):
        (out / folder).mkdir(parents=True)
    for source in sorted(inbox.iterdir()):
        guid, now = uuid.uuid4(), datetime.now(UTC)
        archive = out / "archive" / f"{now:%Y%m%dT%H%M%S}_{guid}"
        archive.mkdir(parents=True)
        shutil.copyfile(source, archive / source.name)
        table = pd.read_csv(source, sep=";", encoding="cp1252", dtype=str, keep_default_na=False)
        table.to_csv(out / "lake" / f"{guid}.csv", index=False)
        with source.open("rb") as file:
            digest = hashlib.file_digest(file, "sha256").hexdigest()
        records.append({"id": str(guid), "name": source.name, "sha256": digest, "rows": len(table), "at": str(now)})
        (out / "metadata" / f"{guid}.json").write_text(json.dumps(records[-1]))
        source.unlink()
    pd.DataFrame(records).to_parquet(out / "metadata" / "files.parquet")


def dlt_filesystem(inbox: Path, out: Path) -> None:
    """Only converts: dlt keeps no archive."""
    import dlt
    from dlt.sources.filesystem import filesystem, read_csv

    dlt.config["data_writer.disable_compression"] = True
    rows = filesystem(str(inbox), file_glob="*.csv") | read_csv(sep=";", encoding="cp1252", dtype=str)
    destination = dlt.destinations.filesystem(str(out))
    pipeline = dlt.pipeline("bench", str(out / "work"), destination=destination, dataset_name="data")
    pipeline.run(rows.with_name("lake"), loader_file_format="csv")


PEERS = {"pandas script": pandas_script, "dlt": dlt_filesystem}

if __name__ == "__main__":
    PEERS[sys.argv[1]](Path(sys.argv[2]), Path(sys.argv[3]))
