import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from lake_pipeline.storage.names import MAX_NAME_BYTES, split_path, storable_name

FORBIDDEN = re.compile("[\0\\\\\ud800-\udfff]")
PIECES = ["a", "ü", "😀", ".", "..", "/", "\\", " ", "\0", "\udce9", "x" * 120, "é" * 120, "d/" * 30]
names = st.lists(st.sampled_from(PIECES), max_size=12).map("".join)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(names, names)
def test_a_storable_name_fits_keeps_its_extension_and_is_distinct(stem, other):
    stored = storable_name(f"{stem}.csv.gz", FORBIDDEN)
    assert max(len(segment.encode()) for segment in split_path(stored)) <= 255
    assert len(stored.encode()) <= MAX_NAME_BYTES + len("~123456789012")
    assert not FORBIDDEN.search(stored)
    assert stored.endswith(".csv.gz")
    assert (stored == storable_name(f"{other}.csv.gz", FORBIDDEN)) == (stem == other)


@pytest.mark.parametrize(("name", "spelling"), [("../a.csv", r"a~\w{12}\.csv"), ("caf\udce9.csv", r"caf_~\w{12}\.csv")])
def test_a_respelled_name_stays_recognisable(name, spelling):
    assert re.fullmatch(spelling, storable_name(name, FORBIDDEN))
