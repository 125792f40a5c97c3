"""Random tables, written in random dialects and encodings, read back unchanged."""

import csv
import gzip
import io
import random
from datetime import datetime, timedelta
from decimal import Decimal

import pytest

from tests.formats.reading import records_in_lake_csv

WORDS = {
    "cp1252": ["Größe", "München", "Gebühr für März", "Schlüssel", "Zubehör", "12,90 €"],
    "cp1251": ["Москва", "Гайка стальная", "Основной склад", "Остаток"],
    "cp866": ["Москва", "Гайка стальная", "Основной склад", "Остаток"],
    "cp1250": ["Łódź", "Gdańsk", "ilość towaru", "Wrocław"],
    **{encoding: ["Zürich", "Омск", "東京", "🙂", "a\u2028b"] for encoding in ("utf-8", "utf-8-sig", "utf-16")},
}
AWKWARD = [
    "",
    "",
    " ",
    "007",
    "NA",
    "1,5",
    "a;b",
    "a|b",
    "a\tb",
    'say "hi"',
    '"',
    "x\ny",
    "x\r\ny",
    "\r",
    " x ",
    "D:\\",
    "a\x1bb",
]
NAMES = ["name", "town", "price, net", "Order No", "in|out", "note", 'size "']


def random_table(pick, words, length):
    names = ["id", *pick.sample(NAMES, pick.randint(1, len(NAMES)))]
    cells = words + pick.sample(AWKWARD, pick.randint(0, len(AWKWARD)))
    first = [["k", " ".join(words), *[words[0]] * (len(names) - 2)]]
    return names, first + [[f"k{row}", *pick.choices(cells, k=len(names) - 1)] for row in range(length)]


def written(pick, names, rows):
    delimiter, line_end = pick.choice(",;\t|"), pick.choice(["\n", "\r\n", "\r"])
    always, trailing = pick.random() < 0.3, delimiter * (pick.random() < 0.2)

    def line(cells):
        needs = [always or any(mark in cell for mark in (delimiter, "\r", "\n")) or cell[:1] == '"' for cell in cells]
        quoted = (
            '"' + cell.replace('"', '""') + '"' if need else cell for cell, need in zip(cells, needs, strict=True)
        )
        return delimiter.join(quoted) + trailing

    lines = [line(cells) for cells in (names, *rows)]
    for _ in range(pick.choice([0, 0, 3])):
        lines.insert(pick.randint(0, len(lines)), pick.choice(["", delimiter * (len(names) - 1)]))
    return line_end.join(pick.choice([[], ["Report", ""]]) + lines) + pick.choice([line_end, ""])


@pytest.mark.parametrize("seed", range(200))
def test_text_tables(read, convert, seed):
    pick = random.Random(seed)
    encoding = pick.choice(list(WORDS))
    names, rows = random_table(pick, WORDS[encoding], 20_000 if seed % 25 == 0 else pick.choice([0, 3, 40, 1500]))
    content = written(pick, names, rows).encode(encoding)
    content = gzip.compress(content, 1) if seed % 10 == 0 else content
    records = [{name: cell or None for name, cell in zip(names, row, strict=True)} for row in rows]
    assert read(content) == records
    lake = convert(content)[1]
    assert list(csv.reader(io.StringIO(lake.read_bytes().decode(), newline=""), strict=True)) == [names, *rows]
    assert records_in_lake_csv(lake, {}, pick.choice([100, 30_000, 1 << 20])) == records


@pytest.mark.parametrize("seed", range(40))
def test_declared_columns(read, seed):
    pick = random.Random(seed)
    mark, group = pick.choice([(".", ","), (",", "."), (",", " "), (".", "'"), (",", ""), (".", "")])
    negative = pick.choice(["-{}", "{}-", "({})"])
    day = pick.choice(["%d.%m.%Y", "%m/%d/%Y", "%d/%m/%Y", "%Y-%m-%d", "%Y%m%d", "%d %b %Y"])
    clock = pick.choice([" %H:%M:%S", "T%H:%M:%S.%f", " %I:%M:%S %p"])
    rows = [(Decimal("0.5"), datetime(2026, 1, 31))]
    for _ in range(pick.choice([5, 2000])):
        number = Decimal(pick.randrange(-(10**9), 10**9) // 10 ** pick.randrange(9)).scaleb(-pick.randrange(5))
        rows.append((number, datetime(1970, 1, 1) + timedelta(seconds=pick.randrange(3 * 10**9))))
    pick.shuffle(rows)

    def spelled(number):
        digits = f"{abs(number):,f}".translate({ord("."): mark, ord(","): group})
        return negative.format(digits) if number < 0 else digits

    text = "net;day;at\n" + "".join(f"{spelled(net)};{at:{day}};{at:{day}{clock}}\n" for net, at in rows)
    assert read(text, columns={"net": "decimal", "day": "date", "at": "datetime"}) == [
        {"net": f"{net:f}", "day": at.date().isoformat(), "at": at.isoformat()} for net, at in rows
    ]
