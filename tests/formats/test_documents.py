"""JSON, JSON Lines and XML."""

import json
import random
from decimal import Decimal

import pytest
import xmltodict

from lake_pipeline import formats
from tests.formats.reading import typed

TEXTS = ["", "a", "Köln", '"}, {"id', "\\", "]", "a\nb", "\u2028", "🙂", "<&>", " x "]


def random_json(pick, depth=0):
    kind = pick.randrange(7 if depth < 3 else 4)
    if kind < 4:
        return [pick.choice(TEXTS), pick.randrange(-(10**25), 10**25), pick.random(), pick.choice([None, True])][kind]
    items = [random_json(pick, depth + 1) for _ in range(pick.randrange(4))]
    return items if kind == 4 else dict(zip(["id", "items", "ü"], items, strict=False))


@pytest.mark.parametrize("seed", range(24))
def test_json_agrees_with_the_json_module(read, seed):
    pick = random.Random(seed)
    records = [random_json(pick) for _ in range(15_000 if seed < 3 else pick.randrange(1, 30))]
    style = {"indent": pick.choice([None, 2, "\t"]), "ensure_ascii": pick.random() < 0.5}
    encoding = pick.choice(["utf-8", "utf-8-sig", "utf-16"])
    expected = typed(json.loads(json.dumps(records), parse_float=Decimal))
    assert typed(read(json.dumps(records, **style).encode(encoding), "a.json")) == expected
    wrapped = json.dumps({"before": records, "data": {"items": records}, "after": 1}, **style)
    assert typed(read(wrapped.encode(encoding), "a.json", record_path="data.items")) == expected
    lines = "\r\n".join(json.dumps(record, ensure_ascii=style["ensure_ascii"]) for record in records)
    assert typed(read(lines.encode(encoding), "a.jsonl")) == expected


def random_xml(pick, name, depth=0):
    attributes = "".join(
        f' {key}="{pick.choice(["", "1", "ä &amp; b"])}"' for key in pick.sample(["a", "n:b"], pick.randrange(3))
    )
    texts = ["", "\n  ", "text", " ü &lt; ", "<![CDATA[<x>]]>", "<!-- no -->", "&#233;"]
    children = [random_xml(pick, pick.choice(["x", "y", "n:z"]), depth + 1) for _ in range(pick.randrange(4 - depth))]
    return f"<{name}{attributes}>" + "".join(pick.choice(texts) + child for child in [*children, ""]) + f"</{name}>"


@pytest.mark.parametrize("seed", range(24))
def test_xml_agrees_with_xmltodict(read, seed):
    pick = random.Random(seed)
    records = "\n".join(random_xml(pick, "r") for _ in range(3_000 if seed < 2 else pick.randrange(1, 20)))
    text = f'<root xmlns:n="urn:n"><head><r>no</r></head>{records}</root>'
    force_list = pick.choice([(), ("x",)])
    assert read(text, "a.xml", force_list=force_list) == [xmltodict.parse(text, force_list=force_list)]
    expected = xmltodict.parse(text, force_list=force_list)["root"]["r"]
    expected = expected if isinstance(expected, list) else [expected]
    assert read(text.encode("utf-16"), "a.xml", record_path="root.r", force_list=force_list) == expected


@pytest.mark.parametrize(
    ("name", "text", "options", "expected"),
    [
        ("a.json", "[]", {}, []),
        ("a.json", '{"a": 1}', {}, [{"a": 1}]),
        ("a.json", '{"a": 1}\n{"a": 2}\n', {}, [{"a": 1}, {"a": 2}]),
        ("a.json", '{"d": []}', {"record_path": "d"}, []),
        ("a.json", '{"d": {"a": 1}}', {"record_path": "d"}, [{"a": 1}]),
        ("a.json", '[{"d": [1]}, {"d": [2]}]', {"record_path": "d"}, [1, 2]),
        ("a.jsonl", '{"d": [1]}\n{"d": [2]}', {"record_path": "d"}, [1, 2]),
        ("a.dat", '{"a": 1}', {"format": "jsonl"}, [{"a": 1}]),
        ("a.XML", '\n<?xml version="1.0" encoding="utf-16"?><a>ü</a>', {}, [{"a": "ü"}]),
        ("a.xml", '<!DOCTYPE a SYSTEM "a.dtd"><a>1</a>', {}, [{"a": "1"}]),
    ],
)
def test_shapes(read, name, text, options, expected):
    assert read(text, name, **options) == expected


@pytest.mark.parametrize(
    ("name", "text", "options", "words"),
    [
        ("a.json", '[\n{"a": 1},\n]', {}, ["line 3", "comma"]),
        ("a.json", '[\n{"a": NaN}]', {}, ["line 2", "not valid"]),
        ("a.json", '[{"a": 1}]\n[{"a": 2}]', {}, ["line 2", "jsonl"]),
        ("a.json", '[{"a": "\\ud83d"}]', {}, ["line 1"]),
        ("a.json", '{"a": 1, "b": {"c": 1}}', {"record_path": "b.d"}, ["'b.d'", "'b.c'"]),
        ("a.json", '{"a": "error"}', {"record_path": "a"}, ["not to records"]),
        ("a.json", "null", {}, ["single value"]),
        ("a.json", " ", {}, ["empty"]),
        ("a.jsonl", '{"a": 1}\n\n{"a": ', {}, ["line 3", "cut short"]),
        ("a.jsonl", '[\n{"a": 1}\n]', {}, ["format: json"]),
        ("a.xml", "<a>\n<b>x & y</b></a>", {}, ["line 2", "well-formed"]),
        ("a.xml", "<a/><a/>", {}, ["well-formed"]),
        ("a.xml", "<a><b/></a>", {"record_path": "b"}, ["'a.b'"]),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e "x">]><a>&e;</a>', {}, ["entity"]),
        ("a.xml", '<!DOCTYPE a [<!ENTITY e SYSTEM "other.txt">]><a>&e;</a>', {}, ["entity"]),
        ("a.xml", '<!DOCTYPE a SYSTEM "a.dtd"><a>&nbsp;</a>', {}, ["entity"]),
    ],
)
def test_rejections(rejection, name, text, options, words):
    message = rejection(text, name, **options)
    assert all(word in message for word in [name, *words]), message


def test_a_file_as_one_document(tmp_path):
    def document(name, text, max_bytes=1000):
        (tmp_path / name).write_text(text)
        return formats.read_document(tmp_path / name, name, formats.ReadOptions(record_path="a"), max_bytes)

    assert document("a.json", '{"a": [1]}') == {"a": [1]}
    assert document("a.json", "[1, 2]") == [1, 2]
    assert document("a.json", '{"a": 1}\n{"a": 2}') == [{"a": 1}, {"a": 2}]
    assert document("a.xml", "<a><b>1</b></a>") == {"a": {"b": "1"}}
    assert document("a.csv", "a,b\n1,x\n") == [{"a": "1", "b": "x"}]
    with pytest.raises(formats.TooLarge):
        document("a.json", "[1, 2]", max_bytes=5)
