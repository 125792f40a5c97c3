"""Seeded order lines, saved in each format."""

import csv
import io
import json
import random
import re
import zipfile
from collections.abc import Iterator
from datetime import datetime, timedelta
from itertools import islice
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

import msgspec
import openpyxl
from openpyxl.xml.constants import REL_NS, SHARED_STRINGS, SHEET_MAIN_NS

CUSTOMERS = [
    "Nordlicht Möbel GmbH",
    "Rheintal Bürobedarf KG",
    "Südstern Werkzeug",
    "Donau Zubehör OG",
    "Müller & Söhne",
]
TOWNS = ["Köln", "Lübeck", "München", "Bonn", "Zürich", "Kiel", "Düsseldorf"]
ARTICLES = ["Schreibtisch, höhenverstellbar", "Türgriff", "Kühlgerät groß", "Dübel 8 mm", "Kabel", "Bürostuhl"]
NOTES = ["", "", "", "eilt", "Lieferung an Tor 2", "Rückruf erbeten"]


def orders(count: int, seed: int = 1) -> Iterator[dict[str, Any]]:
    pick = random.Random(seed)
    for number in range(count):
        placed = datetime(2026, 1, 1) + timedelta(seconds=pick.randrange(365 * 86_400))
        yield {
            "id": 1_000_000 + number,
            "placed": placed,
            "due": placed.date() + timedelta(days=14),
            "customer": pick.choice(CUSTOMERS),
            "zip": f"{pick.randrange(1_000, 99_999):05}",
            "town": pick.choice(TOWNS),
            "article": pick.choice(ARTICLES),
            "quantity": pick.randrange(1, 500),
            "amount": pick.randrange(-5_000, 900_000) / 100,
            "note": pick.choice(NOTES),
        }


def german_csv(path: Path, count: int, seed: int = 1, quoting: Any = csv.QUOTE_MINIMAL) -> None:
    with open(path, "w", encoding="cp1252", newline="") as file:
        writer = csv.DictWriter(file, list(next(orders(1))), delimiter=";", quoting=quoting)
        writer.writeheader()
        for order in orders(count, seed):
            order["placed"], order["due"] = f"{order['placed']:%d.%m.%Y %H:%M:%S}", f"{order['due']:%d.%m.%Y}"
            order["amount"] = f"{order['amount']:_.2f}".replace(".", ",").replace("_", ".")
            writer.writerow(order)


def quoted_csv(path: Path, count: int) -> None:
    german_csv(path, count, quoting=csv.QUOTE_ALL)


def small_csvs(folder: Path, count: int) -> None:
    folder.mkdir()
    for number in range(count // 250):
        german_csv(folder / f"orders_{number}.csv", 50, seed=number)


def workbook(path: Path, count: int) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet("Orders")
    sheet.append(list(next(orders(1))))
    for order in orders(min(count // 10, 1_000_000)):
        sheet.append([value or None for value in order.values()])
    book.save(inline := io.BytesIO())
    _share_texts(inline, path)


def _share_texts(inline: io.BytesIO, path: Path) -> None:
    """openpyxl writes each text into its cell. Excel keeps them in one table, which openpyxl also reads faster."""
    texts: dict[str, int] = {}
    with zipfile.ZipFile(inline) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        parts = {name: old.read(name).decode() for name in old.namelist()}
        parts["xl/worksheets/sheet1.xml"] = re.sub(
            r't="inlineStr"><is>(.*?)</is>',
            lambda cell: f't="s"><v>{texts.setdefault(cell[1], len(texts))}</v>',
            parts["xl/worksheets/sheet1.xml"],
        )
        items = "".join(f"<si>{text}</si>" for text in texts)
        parts["xl/sharedStrings.xml"] = f'<sst xmlns="{SHEET_MAIN_NS}">{items}</sst>'
        listed = f'<Override PartName="/xl/sharedStrings.xml" ContentType="{SHARED_STRINGS}"/></Types>'
        parts["[Content_Types].xml"] = parts["[Content_Types].xml"].replace("</Types>", listed)
        link = f'<Relationship Id="texts" Type="{REL_NS}/sharedStrings" Target="sharedStrings.xml"/></Relationships>'
        parts["xl/_rels/workbook.xml.rels"] = parts["xl/_rels/workbook.xml.rels"].replace("</Relationships>", link)
        for name, content in parts.items():
            new.writestr(name, content)


def json_array(path: Path, count: int) -> None:
    with open(path, "w", encoding="utf-8") as file:
        records = (json.dumps(order, default=str, ensure_ascii=False) for order in orders(count // 2))
        file.writelines(["[\n", *islice(records, 1)])
        file.writelines(f",\n{record}" for record in records)
        file.write("\n]\n")


def xml(path: Path, count: int) -> None:
    with open(path, "w", encoding="utf-8") as file:
        file.write('<?xml version="1.0" encoding="UTF-8"?>\n<orders>\n')
        for order in orders(count // 4):
            file.write(f'  <order id="{order.pop("id")}">\n')
            file.writelines(f"    <{name}>{escape(str(value))}</{name}>\n" for name, value in order.items())
            file.write("  </order>\n")
        file.write("</orders>\n")


def view_lines(path: Path, count: int) -> None:
    path.write_bytes(msgspec.json.Encoder().encode_lines(orders(count // 2)))


def short_view_lines(path: Path, count: int) -> None:
    view_lines(path, count // 10)


def sparse_view_lines(path: Path, count: int) -> None:
    """Five of 5,000 fields in each record."""
    pick = random.Random(1)
    records = ({f"key_{pick.randrange(5_000)}": pick.randrange(100) for _ in range(5)} for _ in range(count // 25))
    path.write_bytes(msgspec.json.Encoder().encode_lines(records))


MAKERS = {
    "orders.csv": german_csv,
    "quoted.csv": quoted_csv,
    "small": small_csvs,
    "orders.xlsx": workbook,
    "orders.json": json_array,
    "orders.xml": xml,
    "view.jsonl": view_lines,
    "short.jsonl": short_view_lines,
    "sparse.jsonl": sparse_view_lines,
}
