"""The workloads, and a process that runs one side of one.

The usual tool is told the encoding, the delimiter and the spellings; lake_pipeline has to find them.
"""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

COLUMNS = {"id": "int", "placed": "datetime", "due": "date", "quantity": "int", "amount": "decimal"}


def pandas_text(source: Path, target: Path) -> int:
    import pandas

    table = pandas.read_csv(source, sep=";", encoding="cp1252", dtype=str, keep_default_na=False)
    table.to_csv(target, index=False)
    return len(table)


def _pandas_typed(source: Path) -> Any:
    import pandas

    texts = {"placed": str, "due": str, "zip": str}
    table = pandas.read_csv(source, sep=";", encoding="cp1252", decimal=",", thousands=".", dtype=texts)
    table["placed"] = pandas.to_datetime(table["placed"], format="%d.%m.%Y %H:%M:%S")
    table["due"] = pandas.to_datetime(table["due"], format="%d.%m.%Y")
    return table


def pandas_typed(source: Path, target: Path) -> int:
    (table := _pandas_typed(source)).to_csv(target, index=False)
    return len(table)


def pandas_parquet(source: Path, target: Path) -> int:
    (table := _pandas_typed(source)).to_parquet(target)
    return len(table)


def pandas_workbook(source: Path, target: Path) -> int:
    import pandas

    table = pandas.read_excel(source, engine="openpyxl", dtype={"zip": str})
    table.to_csv(target, index=False)
    return len(table)


def _write_lines(records: list[Any], target: Path) -> int:
    with open(target, "w", encoding="utf-8") as file:
        file.writelines(json.dumps(record) + "\n" for record in records)
    return len(records)


def json_module(source: Path, target: Path) -> int:
    return _write_lines(json.loads(source.read_bytes()), target)


def xml_to_dict(source: Path, target: Path) -> int:
    import xmltodict

    with open(source, "rb") as file:
        return _write_lines(xmltodict.parse(file)["orders"]["order"], target)


def pandas_view(method: str, source: Path, target: Path) -> None:
    import pandas

    table = pandas.read_json(source, lines=True)
    with open(target, "wb") as file:
        getattr(table, method)(file, index=False)


class Workload(NamedTuple):
    file: str
    peer_name: str
    peer: Callable[[Path, Path], int | None]  # gives the number of records, unless it exports a view
    options: dict[str, Any] | None = None
    lake_format: Any = "csv"
    view_format: Any = None


_TYPED = {"columns": COLUMNS}
WORKLOADS = {
    "csv": Workload("orders.csv", "pandas", pandas_text),
    "csv-quoted": Workload("quoted.csv", "pandas", pandas_text),
    "csv-declared": Workload("orders.csv", "pandas", pandas_typed, _TYPED),
    "csv-parquet": Workload("orders.csv", "pandas", pandas_parquet, _TYPED, "parquet"),
    "small-csv": Workload("small", "pandas", pandas_text),
    "small-declared": Workload("small", "pandas", pandas_typed, _TYPED),
    "xlsx": Workload("orders.xlsx", "pandas", pandas_workbook),
    "json": Workload("orders.json", "json", json_module),
    "xml": Workload("orders.xml", "xmltodict", xml_to_dict, {"record_path": "orders.order"}),
    "view-parquet": Workload("view.jsonl", "pandas", partial(pandas_view, "to_parquet"), view_format="parquet"),
    "view-sparse": Workload("sparse.jsonl", "pandas", partial(pandas_view, "to_parquet"), view_format="parquet"),
    "view-csv": Workload("view.jsonl", "pandas", partial(pandas_view, "to_csv"), view_format="csv"),
    "view-xlsx": Workload("short.jsonl", "pandas", partial(pandas_view, "to_excel"), view_format="xlsx"),
}


def _ours(workload: Workload) -> Callable[[Path, Path], int | None]:
    from lake_pipeline import formats

    if workload.view_format:
        return partial(_export, workload.view_format)
    options = formats.ReadOptions(**workload.options or {})
    return lambda source, target: formats.convert(source, source.name, options, workload.lake_format, target).rows or 0


def _export(format: Any, source: Path, target: Path) -> None:
    from lake_pipeline import jolt
    from lake_pipeline.formats.export import Export

    Export(source, target, format, fraction=jolt.read_fraction).write()


def _exported_rows(format: str, target: Path) -> int:
    import pandas

    readers = {
        "parquet": pandas.read_parquet,
        "csv": pandas.read_csv,
        "xlsx": partial(pandas.read_excel, engine="calamine"),
    }
    with open(target, "rb") as file:
        return len(readers[format](file))


def _peak_mb() -> float:
    """Not getrusage: on Linux its peak includes that of the parent process."""
    status = Path("/proc/self/status").read_text()
    return int(status.partition("VmHWM:")[2].split()[0]) * 1024 / 1e6


def main(name: str, side: str, source: Path, warm_up: Path, target: Path) -> None:
    workload = WORKLOADS[name]
    run = _ours(workload) if side == "ours" else workload.peer
    run(_files(warm_up)[0], target)  # imports are paid once for a worker, not for each file
    start = time.process_time()
    rows = 0
    for file in _files(source):
        target.unlink()
        rows += run(file, target) or 0
    cost = {"seconds": time.process_time() - start, "peak_mb": _peak_mb()}
    if workload.view_format:
        rows = _exported_rows(workload.view_format, target)
    print(json.dumps(cost | {"rows": rows}))


def _files(source: Path) -> list[Path]:
    return sorted(source.iterdir()) if source.is_dir() else [source]


if __name__ == "__main__":
    main(*sys.argv[1:3], *map(Path, sys.argv[3:]))
