"""What holds for every format: names, encodings, limits, the lake file and the `read` command."""

import gzip
import json
import subprocess
import sys
from pathlib import Path

import pytest
import yaml
from click.testing import CliRunner

from lake_pipeline import formats
from lake_pipeline.cli.read import read as read_command

SAMPLES = Path(__file__).parents[2] / "samples"
MB = 1_000_000


@pytest.mark.parametrize(("name", "suffix"), [("scan.PDF", ".pdf"), ("a.tar.gz", ".tar.gz"), ("notes", ".bin")])
def test_raw_copies_the_bytes(convert, name, suffix):
    detected, target = convert(b"\x1f\x8b\0", name, format="raw")
    assert (detected.suffix, detected.rows, target.read_bytes()) == (suffix, None, b"\x1f\x8b\0")


def test_the_name_gives_the_format(read, rejection):
    assert read(gzip.compress(b"a\tb\n1\tx\n"), "A.TSV.GZ") == [{"a": "1", "b": "x"}]
    assert "`format`" in rejection("a,b\n", "a.dat")


def test_the_machines_faults_are_no_rejections(tmp_path):
    with pytest.raises(FileNotFoundError):
        formats.convert(tmp_path / "gone.xlsx", "a.xlsx", formats.ReadOptions(), "csv", tmp_path / "lake")
    with pytest.raises(FileNotFoundError):
        formats.convert(
            next(SAMPLES.glob("*/*.xlsx")), "a.xlsx", formats.ReadOptions(), "parquet", tmp_path / "a" / "b"
        )


@pytest.mark.parametrize("repeats", [1, 5000])
def test_lake_csv_has_quotes_only_where_needed(convert, repeats):
    _, target = convert("a;b, c\r\n" + 'x y;1,5\r\n24";\r\n"p\nq";" r "\r\n' * repeats)
    assert target.read_bytes() == b'a,"b, c"\n' + b'x y,"1,5"\n"24""",\n"p\nq", r \n' * repeats
    assert (
        convert("a\n" + "NULL\nx\n" * repeats * 2, null_values="NULL")[1].read_bytes()
        == b"a\n" + b'""\nx\n' * repeats * 2
    )


@pytest.mark.parametrize(
    ("fault", "words"),
    [("x,y,z", "has 3 cells"), ('x,"y"z', "closing quote"), ("x,one", "'one'"), ("x,\udcfc", "0xFC")],
)
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_a_fault_deep_in_a_file_is_named_by_line(rejection, fault, words, line_end):
    sound = '"two\nlines",1\n\nplain,2\n' * 30_000
    content = f"a,n\n{sound}{fault}\n{sound}".replace("\n", line_end).encode(errors="surrogateescape")
    message = rejection(content, encoding="utf-8", columns={"n": "int"})
    assert "line 120002" in message and words in message


def test_odd_rows_deep_in_a_file(convert):
    sound = "k,1,\n" * 120_000
    detected, target = convert(f"a,b,\n{sound} , ,\n{sound}a,b,\n{sound}k,2,late\n{sound}k\n{sound}", skip_footer=9000)
    lines = target.read_text().splitlines()
    assert (detected.columns, detected.rows, len(detected.warnings)) == (["a", "b", "column_3"], 591_002, 2)
    assert set(lines[1:]) == {"k,1,", "k,2,late", "k,,"}


@pytest.mark.parametrize(
    ("text", "encoding"),
    [
        ("Crème brûlée;Orléans", "cp1252"),
        ("KÖLN;GEBÜHR", "cp1252"),
        ("Kabel;12,50 €", "cp1252"),
        ("Łódź;Gdańsk", "cp1250"),
    ],
)
def test_repeated_cells_do_not_sway_the_encoding(read, text, encoding):
    records = read(("name;town\n" + f"{text}\n" * 50).encode(encoding))
    assert ";".join(records[-1].values()) == text


def test_a_character_across_two_chunks(read):
    for padding in range(3):
        text = "a" * (formats.source.CHUNK_BYTES - 3 - padding) + "€"
        assert read(f"x\n{text}\n") == [{"x": text}]


@pytest.mark.parametrize(
    ("encoding", "cells"),
    [
        *(
            ("cp1252", cells)
            for cells in ("Società|Università", "Møller|Bodø", "Córdoba|Muñoz", "O’Brien|€10", "£5|£3")
        ),
        *(("cp1250", cells) for cells in ("Poznań|Warszawa", "Praha|Dvořák")),
    ],
)
def test_bytes_that_two_code_pages_read_as_words_are_never_misread(read, encoding, cells):
    content = "name;n\n" + "".join(f"{cell};1\n" for cell in cells.split("|"))
    try:
        assert [record["name"] for record in read(content.encode(encoding))] == cells.split("|")
    except formats.Rejected as rejection:
        assert f"if it is {encoding}" in str(rejection)


@pytest.mark.parametrize(
    ("encoding", "cells"),
    [
        *(("cp1250", cells) for cells in ("Kraków|Łódź", "Plzeň|Brno", "5 Kč|7 Kč")),
        *(("cp1252", cells) for cells in ("£5|Café", "1\xa0234|x", "3 €|x", "Köln|x")),
        ("cp850", "Köln|Bonn"),
    ],
)
def test_text_with_few_accents(read, convert, encoding, cells):
    content = "".join(f"{id};{cell}\r\n" for id, cell in [("id", "name"), *enumerate(cells.split("|"))]).encode(
        encoding
    )
    assert [record["name"] for record in read(content)] == cells.split("|")
    assert convert(content)[0].encoding == encoding


def test_text_that_would_be_garbled(read, rejection):
    assert "cp850" in rejection("id;name\n1;MÜNCHEN\n2;KÖLN\n".encode("cp850"))
    assert "cp1251" in rejection("id;name\r\n0;г. Омск\r\n1;x\r\n".encode("cp1251"))
    assert "Bodø" in rejection("id;name\n1;Bodø\n2;Oslo\n".encode("cp1252"))
    assert "utf-8" in rejection("town\nKöln\n", encoding="cp1252")
    assert "utf-8" in rejection("town\nKöln\nZürich\n".encode() + "Fürth\n".encode("cp1252"))
    assert "utf-8" in rejection("town\nKöln\nZürich\nFü".encode()[:-1])
    assert "utf-16" in rejection("town\nBonn\n".encode("utf-16"), encoding="cp1252")
    assert "utf-16" in rejection("town\nBonn\n".encode("utf-16-be"), encoding="utf-8")
    assert "encoding" in rejection(bytes(range(256)) * 4)


@pytest.mark.parametrize(
    ("name", "content", "option"),
    [
        ("a.csv.gz", lambda: gzip.compress(b"a,b\n" + b"1,x\n" * MB), "max_unpacked_mb"),
        ("a.csv", lambda: "a,b\n1," + "x" * 3 * MB, "max_record_mb"),
        ("a.csv", lambda: 'a,b\n1,"' + "x\n" * 2 * MB + '"\n', "max_record_mb"),
        ("a.csv", lambda: "a,b\n1,2\n", "max_columns"),
        ("a.json", lambda: '["' + "x" * 3 * MB + '"]', "max_record_mb"),
        ("a.jsonl", lambda: '"' + "x" * 3 * MB + '"', "max_record_mb"),
        ("a.xml", lambda: "<a>" + "x" * 3 * MB + "</a>", "max_record_mb"),
        ("a.json", lambda: "[[[1]]]", "max_depth"),
        ("a.jsonl", lambda: "[[[1]]]", "max_depth"),
        ("a.xml", lambda: "<a><b><c/></b></a>", "max_depth"),
    ],
)
def test_limits(convert, name, content, option):
    with pytest.raises(formats.TooLarge, match=option):
        convert(content(), name, **{option: 1})
    assert convert(content(), name)[0].rows >= 1


@pytest.mark.parametrize(
    ("name", "opening"), [("a.json", "["), ("a.json", '{"a":'), ("a.jsonl", "[["), ("a.xml", "<a>")]
)
def test_endless_nesting(rejection, name, opening):
    assert "max_depth" in rejection(opening * 100_000, name)


def test_reading_imports_no_heavy_library(tmp_path):
    (tmp_path / "large.csv").write_text("n;at;b;s\n" + '1.234,5;31/01/2026 08:30Z;ja;"a\\b"\n' * 5000)
    script = """
import sys
from pathlib import Path
from lake_pipeline import formats
assert not {"pyarrow", "chardet"} & set(sys.modules)
folder = Path(sys.argv[1])
typed = formats.ReadOptions(columns={"n": "decimal", "at": "datetime", "b": "bool"}, null_values=["-"])
hours = formats.ReadOptions(columns={"hours": "float", "date": "date", "staff_no": "int"})
for file in [folder / "large.csv", *map(Path, sys.argv[2:])]:
    options = {"large": typed, "time_": hours}.get(file.name[:5], formats.ReadOptions())
    for lake_format in ("csv", "parquet"):
        formats.convert(file, file.name, options, lake_format, folder / "lake")
    list(formats.json_lines(file, file.name, options))
print(*sorted({"pandas", "dagster", "azure"} & set(sys.modules)))
"""
    command = [sys.executable, "-c", script, tmp_path, *SAMPLES.glob("*/*")]
    assert subprocess.run(command, capture_output=True, text=True, check=True).stdout.strip() == ""


def test_read_prints_records_and_what_it_detected():
    result = CliRunner().invoke(read_command, [str(next(SAMPLES.glob("orders/*")))])
    assert json.loads(result.stdout.splitlines()[0])["Ort"] == "Lübeck"
    assert yaml.safe_load(result.stderr) == {"format": "csv", "encoding": "cp1252", "delimiter": ";", "header_row": 1}


def test_read_prints_no_records_of_a_rejected_file(tmp_path):
    (path := tmp_path / "a.csv").write_text("a,b\n" + "1,x\n" * 200_000 + "1,x,y\n")
    result = CliRunner().invoke(read_command, [str(path)])
    assert (result.exit_code, result.stdout) == (1, "")
    assert "a.csv: line 200002" in result.stderr


def test_every_option_is_documented():
    page = (SAMPLES.parent / "docs" / "formats.md").read_text(encoding="utf-8")
    assert [name for name in formats.ReadOptions.model_fields if f"| `{name}` |" not in page] == []
