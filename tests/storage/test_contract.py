"""What every store does. Each test runs on a local folder and on Azurite."""

import gzip
import os
import random
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lake_pipeline.storage import FileChanged, LockLost, StorageError

ODD_NAMES = [
    "with space.csv",
    "100%.csv",
    "%2e%2e%2fup.csv",
    "%41.csv",
    "#1?a=b&c+d.csv",
    "<a> 'b' \"c\".csv",
    "..csv",
    "Übersicht/日本語 😀.csv",
    "a/b/c/deep.csv",
    "x" * 251 + ".csv",
]
HARD_NAMES = [
    "../up.csv",
    "a/../../up.csv",
    "/rooted.csv",
    "a//b.csv",
    "..\\..\\up.csv",
    "back\\slash.csv",
    "line\nbreak.csv",
    "nul\0.csv",
    "folder./dot.",
    "..",
    "ü" * 300 + ".csv.gz",
    "d/" * 300 + "deep.csv",
    os.fsdecode(b"caf\xe9.csv"),
    os.fsdecode(b"caf\xe8.csv"),
]


def test_a_missing_store_is_empty_and_stays_missing(store, scratch):
    store.check()
    assert list(store.scan()) == []
    assert sorted(store.walk("a")) == []
    assert store.read("a/b") is None
    assert isinstance(store.fetch(["a/b"], scratch)[0], FileChanged)
    store.delete(["a/b"])
    store.put({})
    assert not store.exists()


def test_neighbours_can_prepare_at_once(site):
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda _: site.open().prepare(), range(4)))
    assert site.store.exists()
    assert site.contents() == {}


def test_put_writes_bytes_and_files_and_replaces(site, store):
    store.put({"a/old": b"old", "empty": b""})
    with store.scratch() as scratch:
        (scratch / "file").write_bytes(b"from a file")
        store.put({"a/old": b"new", "b/c/file": scratch / "file"})
    assert site.contents() == {"a/old": b"new", "empty": b"", "b/c/file": b"from a file"}
    assert [store.read(path) for path in ("a/old", "empty", "a", "a/old/below")] == [b"new", b"", None, None]


def test_put_takes_a_file_from_anywhere(store, scratch):
    (scratch / "file").write_bytes(b"content")
    store.put({"file": scratch / "file"})
    assert store.read("file") == b"content"


def test_a_failed_put_is_a_storage_error_and_keeps_the_old_file(store, scratch):
    store.put({"file": b"old"})
    with pytest.raises(StorageError):
        store.put({"file": scratch / "absent"})
    assert store.read("file") == b"old"


def test_a_large_file_arrives_whole(site, store, scratch):
    content = random.Random(1).randbytes(9_000_001)
    site.send("large", content)
    [copy] = store.snapshot([site.entry("large")], scratch)
    store.put({"copy": copy})
    assert store.fetch(["copy"], scratch)[0].read_bytes() == content


def test_readers_never_see_half_a_file(store):
    versions = [bytes([number]) * 300_000 for number in range(12)]
    store.put({"file": versions[0]})
    with ThreadPoolExecutor() as threads:
        writing = threads.submit(lambda: [store.put({"file": version}) for version in versions])
        seen = {store.read("file")}
        while not writing.done():
            seen.add(store.read("file"))
        writing.result()
    assert seen <= set(versions)


def test_list_gives_one_folder_at_any_depth(store):
    store.put(dict.fromkeys(["day=1/a", "day=1/x/y/b", "day=10/c", "d"], b"x"))
    assert sorted(store.walk("day=1")) == sorted(store.walk("day=1/")) == ["day=1/a", "day=1/x/y/b"]
    assert sorted(store.walk("d")) == []
    assert len(sorted(store.walk(""))) == 4


def test_delete_takes_only_the_files_named(site, store):
    store.put(dict.fromkeys(["a/one", "a/two", "b/three"], b"x"))
    store.delete(["a/one", "b/three", "c/missing"])
    assert site.contents() == {"a/two": b"x"}


def test_scan_describes_each_file(site, store):
    site.send("a.csv", b"12345")
    site.send("sub/empty.csv", b"")
    entries = site.entries()
    assert {path: entry.size for path, entry in entries.items()} == {"a.csv": 5, "sub/empty.csv": 0}
    assert entries["a.csv"].changed_at == pytest.approx(time.time(), abs=30)
    assert not store.is_being_written(entries["a.csv"])
    assert site.entries() == entries


def test_a_snapshot_is_a_private_copy_of_the_raw_bytes(site, store, scratch):
    sent = {"a.csv.gz": gzip.compress(b"a,b\n"), "sub/a.csv.gz": b"\xff\r\n", "empty.csv": b""}
    for name, content in sent.items():
        site.send(name, content)
    copies = store.snapshot([site.entry(name) for name in sent], scratch)
    site.send("a.csv.gz", b"later")
    assert [copy.read_bytes() for copy in copies] == list(sent.values())
    assert sorted(scratch.iterdir()) == sorted(copies)


@pytest.mark.parametrize(("old", "new"), [(b"old", b"new"), (b"", b"new"), (b"old", b"")])
def test_a_replaced_file_is_neither_read_nor_deleted(site, store, scratch, old, new):
    for name in ("kept", "replaced", "withdrawn"):
        site.send(name, old)
    entries = sorted(store.scan())
    site.send("replaced", new)
    site.withdraw("withdrawn")

    copy, replaced, withdrawn = store.snapshot(entries, scratch)
    assert (copy.read_bytes(), type(replaced), type(withdrawn)) == (old, FileChanged, FileChanged)
    assert list(scratch.iterdir()) == [copy]

    kept, replaced, withdrawn = store.delete_unchanged(entries)
    assert (kept, type(replaced), withdrawn) == (None, FileChanged, None)
    assert site.contents() == {"replaced": new}


def test_deleting_can_be_repeated_by_another_run(site):
    site.send("a", b"x")
    entry = site.entry("a")._replace(changed_at=0)
    assert site.open().delete_unchanged([entry]) == site.open().delete_unchanged([entry]) == [None]
    assert site.contents() == {}


def test_odd_names_stay_as_they_are(site, store, scratch):
    for name in ODD_NAMES:
        site.send(name, name.encode())
    entries = [site.entry(name) for name in ODD_NAMES]
    copies = store.snapshot(entries, scratch)
    assert store.delete_unchanged(entries) == [None] * len(entries)
    store.put({f"day/{store.storable_name(name)}": copy for name, copy in zip(ODD_NAMES, copies, strict=True)})
    assert site.contents() == {f"day/{name}": name.encode() for name in ODD_NAMES}


def test_any_name_has_a_spelling_of_its_own_inside_its_folder(site, store):
    files = {f"day/{store.storable_name(name)}": ascii(name).encode() for name in HARD_NAMES}
    store.put(files)
    assert len(files) == len(HARD_NAMES)
    assert site.contents() == files
    assert sorted(store.walk("day")) == sorted(files)


@pytest.mark.parametrize("path", ["../other/a", "a/../../b", "/a", "a//b", "."])
def test_paths_that_could_leave_the_store_are_refused(site, store, scratch, path):
    store.prepare()
    for call in (
        lambda: store.put({"fine": b"x", path: b"x"}),
        lambda: store.read(path),
        lambda: sorted(store.walk(path)),
        lambda: store.fetch([path], scratch),
        lambda: store.delete([path]),
        lambda: store.lock(path),
    ):
        with pytest.raises(StorageError, match="not a path inside"):
            call()
    assert site.contents() == {}


def test_scratch_is_unlisted_and_goes_away(store):
    with store.scratch() as first, store.scratch() as second:
        (first / "file").write_bytes(b"x")
        assert first != second
        assert sorted(store.walk("")) == list(store.scan()) == []
    assert not first.exists()


def test_a_lock_keeps_others_out_until_it_is_released(site, store):
    with store.lock("_state/lock") as held:
        held.check()
        with site.open().lock("_state/lock", wait=False) as rival, store.lock("_state/other", wait=False) as other:
            assert rival is None
            assert other is not None
        held.check()
    with pytest.raises(LockLost):
        held.check()
    with site.open().lock("_state/lock", wait=False) as next_holder:
        next_holder.check()


def test_an_error_passes_through_a_lock_and_frees_it(store):
    with pytest.raises(PermissionError), store.lock("lock"):
        raise PermissionError
    with store.lock("lock", wait=False) as held:
        assert held is not None


def test_waiting_writers_take_turns(site, store):
    def count(_):
        own = site.open()
        with own.lock("_state/lock"):
            own.put({"count": (own.read("count") or b"") + b"|"})

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(count, range(8)))
    assert store.read("count") == b"|" * 8


def test_runs_lock_probe_and_delete_side_by_side(site, store):
    def run(number):
        own, path = site.open(), f"_state/runs/{number}.lock"
        with own.lock(path) as held:
            with site.open().lock(path, wait=False) as probe:
                assert probe is None
            held.check()
        own.delete([path])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(run, range(40)))
    assert site.contents() == {}


def test_a_lock_can_be_deleted_while_it_is_probed(store):
    with ThreadPoolExecutor() as threads, store.lock("_state/runs/a.lock", wait=False):
        deleting = threads.submit(store.delete, ["_state/runs/a.lock"])
        time.sleep(0.1)
    deleting.result()
    assert sorted(store.walk("_state/runs")) == []


@pytest.mark.parametrize("lines", [[], [b"a\r\n", b"b"], [b"x" * 3_000_000 + b"\n"] * 3], ids=len)
def test_a_file_is_read_by_lines(store, lines):
    assert list(store.lines("a/b")) == []
    store.put({"a/b": b"".join(lines)})
    assert list(store.lines("a/b")) == lines
