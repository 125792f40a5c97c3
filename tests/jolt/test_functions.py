"""What the cases leave open. The expected values for dates and expressions are Java's."""

import time
import uuid

import pytest

from tests.jolt.outcomes import modify, outcomes

NONE = "no value"
ISO = "yyyy-MM-dd'T'HH:mm:ssXXX"


@pytest.mark.parametrize(
    ("call", "value", "expected"),
    [
        (r"replaceAll(@0,'[\w-.]+','x')", "a-b.c d", "x x"),
        (r"replaceAll(@0,'[a-z&&[^b]]','')", "abc", "b"),
        (r"replaceAll(@0,'[^\p{L}\d]','')", "é-1_ß", "é1ß"),
        (r"replaceAll(@0,'a(?i)b|C','-')", "aB AB c", "- AB -"),
        (r"replaceAll(@0,'\Q.*\E(x)?','$1$12')", "a.*", "a2"),
        (r"replaceAll(@0,'a','$2')", "a", NONE),
        (r"split('\.',@0)", "a..b..", ["a", "", "b"]),
        (f"formatDate(@0,'yyyy-MM-dd HH:mm','{ISO}','Europe/Berlin')", "2024-03-31 02:30", "2024-03-31T03:30:00+02:00"),
        (f"formatDate(@0,'dd.MM.yyyy HH:mm','{ISO}','Europe/Berlin')", "27.10.2024 02:30", "2024-10-27T02:30:00+02:00"),
        (f"formatDate(@0,'yyyy-MM-dd HH:mm','{ISO}')", "2023-02-30 24:00", "2023-03-01T00:00:00Z"),
        ("toEpochMilli(@0,'EEE, dd MMM yyyy HH:mm z','UTC')", "Thu, 01 Jan 1970 00:00 EST", 18_000_000),
        ("toEpochMilli(@0,'EEE, dd MMM yyyy','UTC')", "Fri, 01 Jan 1970", NONE),
        ("toEpochMilli(@0,'yyyyMd','UTC')", "2026111", NONE),
        ("fromEpochMilli(@0,'YYYY-ww','UTC')", 1767052800000, "2026-01"),
        ("fromEpochMilli(@0,'yyyy','UTC')", 1767052800000000, "+57965"),
        ("multiply(@0,10)", 1e308, "Infinity"),
        ("divideAndRound(-1,@0,1)", 25, 30.0),
        ("toInteger(@0)", "123456789012345678901", 123456789012345678901),
        ("concat(Total(EUR),@0)", 1e7, "Total(EUR)1.0E7"),
        ("sortBy(@0,'a[0]')", [{}, {"a": ["x"]}, {"a": [2.5]}], [{"a": [2.5]}, {"a": ["x"]}, {}]),
    ],
)
def test_a_call(call, value, expected):
    transform = modify({"v": [f"={call}", NONE]})
    assert len(set(outcomes(transform, {"v": value}).values())) == 1
    assert repr(transform({"v": value})["v"]) == repr(expected)


def test_uuid_and_now_are_fresh():
    start = time.time_ns() // 10**6
    transform = modify({"id": "=uuid()", "at": "=nowEpochMillis", "text": "=now('yyyy-MM-dd HH:mm:ss.SSS','UTC')"})
    first, second = transform.lines(b"{}\n{}")
    assert first["id"] != second["id"]
    assert uuid.UUID(first["id"]).version == 4
    read = modify({"text": "=toEpochMilli(@0,'yyyy-MM-dd HH:mm:ss.SSS','UTC')"})(first)["text"]
    assert start <= first["at"] <= read <= time.time_ns() // 10**6
