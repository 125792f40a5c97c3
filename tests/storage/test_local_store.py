"""What only folders have: links, open writers, raw names, kills and power cuts."""

import errno
import os
import shutil
import stat
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import pytest

from lake_pipeline.storage import FileChanged, FileProblem, LockLost, StorageError, open_store
from lake_pipeline.storage.local import system
from tests.storage.sites import other_process

linux = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def outside(tmp_path):
    (tmp_path / "outside").mkdir()
    (tmp_path / "outside/secret").write_bytes(b"secret")
    return tmp_path / "outside"


def failing(code):
    def fail(*_, **__):
        raise OSError(code, os.strerror(code))

    return fail


def around_first_rename(monkeypatch, before=lambda: None, after=lambda: None):
    rename = os.rename

    def once(*arguments, **options):
        monkeypatch.setattr(os, "rename", rename)
        before()
        rename(*arguments, **options)
        after()

    monkeypatch.setattr(os, "rename", once)


def test_links_and_pipes_are_not_files(local, outside):
    local.send("real", b"x")
    (local.root / "file-link").symlink_to(outside / "secret")
    (local.root / "folder-link").symlink_to(outside)
    os.mkfifo(local.root / "pipe")
    assert list(local.entries()) == sorted(local.store.walk("")) == ["real"]
    assert [local.store.read(path) for path in ("file-link", "folder-link/secret", "pipe")] == [None] * 3


def test_nothing_is_written_or_deleted_through_a_link(local, outside):
    local.store.prepare()
    (local.root / "link").symlink_to(outside)
    with pytest.raises(StorageError):
        local.store.put({"link/secret": b"overwritten"})
    local.store.delete(["link/secret"])
    assert (outside / "secret").read_bytes() == b"secret"


def test_a_folder_swapped_for_a_link_after_the_scan_is_not_entered(local, outside, scratch):
    local.send("sub/a", b"x")
    entry = local.entry("sub/a")
    (local.root / "sub").rename(outside / "sub")
    (local.root / "sub").symlink_to(outside / "sub")
    assert isinstance(local.store.snapshot([entry], scratch)[0], FileChanged)
    local.store.delete_unchanged([entry])
    assert (outside / "sub/a").exists()


@linux
def test_names_that_only_a_folder_can_hold_are_archived_and_deleted(local, tmp_path):
    names = [os.fsdecode(b"\xff" * 255), os.fsdecode(b"caf\xe9/\xe9.csv"), "..\\..\\a.csv", "a\nb", "...", " "]
    for name in names:
        local.send(name, os.fsencode(name))
    archive, entries = open_store(tmp_path / "archive", "orders"), [local.entry(name) for name in names]
    with archive.scratch() as scratch:
        copies = local.store.snapshot(entries, scratch)
        archive.put({f"day/{archive.storable_name(name)}": copy for name, copy in zip(names, copies, strict=True)})
    assert local.store.delete_unchanged(entries) == [None] * len(names)
    assert sorted(map(archive.read, sorted(archive.walk("day")))) == sorted(map(os.fsencode, names))
    assert local.contents() == {}


def test_a_path_longer_than_the_system_takes_is_read_and_deleted(local, scratch, monkeypatch):
    monkeypatch.setattr(os, "sync", lambda: None)  # it would wait for every other test's files
    local.store.prepare()
    monkeypatch.chdir(local.root)
    for _ in range(20):
        os.mkdir("d" * 250)
        os.chdir("d" * 250)
    with open("a.csv", "wb") as file:
        file.write(b"x")
    os.chdir(local.root)
    entries = list(local.store.scan())
    assert local.store.snapshot(entries, scratch)[0].read_bytes() == b"x"
    assert local.store.delete_unchanged(entries) == [None]
    assert local.entries() == {}
    assert os.listdir() == ["d" * 250]


def test_a_backdated_rewrite_is_a_new_and_fresh_version(local):
    local.send("a", b"old")
    os.utime(local.root / "a", (0, 0))
    entry = local.entry("a")
    time.sleep(0.02)  # a tick of the file system's clock
    (local.root / "a").write_bytes(b"new")
    os.utime(local.root / "a", (0, 0))
    assert local.entry("a").changed_at > entry.changed_at > time.time() - 60
    assert isinstance(local.store.delete_unchanged([entry])[0], FileChanged)
    assert local.contents() == {"a": b"new"}


def test_a_file_that_changes_during_its_copy_gives_no_copy(local, scratch, monkeypatch):
    local.send("a", b"old")
    entry, read = local.entry("a"), os.read
    monkeypatch.setattr(os, "read", lambda *arguments: (local.root / "a").write_bytes(b"longer") and read(*arguments))
    assert isinstance(local.store.snapshot([entry], scratch)[0], FileChanged)
    assert list(scratch.iterdir()) == []


def test_an_unreadable_file_is_its_own_problem(local, scratch, monkeypatch):
    local.send("a", b"x")
    entry = local.entry("a")
    monkeypatch.setattr(os, "read", failing(errno.EIO))
    assert type(local.store.snapshot([entry], scratch)[0]) is FileProblem


def test_a_full_disk_is_not_the_files_fault(local, scratch, monkeypatch):
    local.send("a", b"x")
    monkeypatch.setattr("builtins.open", failing(errno.ENOSPC))
    for call in (lambda: local.store.snapshot([local.entry("a")], scratch), lambda: local.store.put({"a": b"new"})):
        with pytest.raises(StorageError, match="No space left"):
            call()
    monkeypatch.undo()
    assert local.contents() == {"a": b"x"}


@linux
@pytest.mark.parametrize("owner", ["we", "another user"])
def test_a_file_with_an_open_writer_is_seen_and_kept(local, monkeypatch, owner):
    if owner == "another user":
        monkeypatch.setattr("fcntl.fcntl", failing(errno.EACCES))  # only its owner may take a lease on a file
    local.send("read", b"x")
    local.send("written", b"x")
    entries = sorted(local.store.scan())
    code = "files = open(store.root / 'read'), open(store.root / 'written', 'a'); pause()"
    with other_process(local, code):
        assert [local.store.is_being_written(entry) for entry in entries] == [False, True]
        assert [type(result) for result in local.store.delete_unchanged(entries)] == [type(None), FileChanged]
    assert local.contents() == {"written": b"x"}
    assert not local.open().is_being_written(local.entry("written"))


def test_a_file_replaced_just_as_it_is_deleted_is_put_back(local, monkeypatch):
    local.send("sub/a.csv", b"old")
    entry = local.entry("sub/a.csv")
    around_first_rename(monkeypatch, before=lambda: local.send("sub/a.csv", b"new"))
    assert isinstance(local.store.delete_unchanged([entry])[0], FileChanged)
    assert local.contents() == {"sub/a.csv": b"new"}


def test_a_file_that_is_put_back_does_not_replace_a_still_newer_one(local, monkeypatch):
    local.send("a.csv", b"first")
    entry = local.entry("a.csv")
    around_first_rename(monkeypatch, lambda: local.send("a.csv", b"second"), lambda: local.send("a.csv", b"third"))
    local.store.delete_unchanged([entry])
    contents = local.contents()
    assert contents.pop("a.csv") == b"third"
    assert [(name[-4:], content) for name, content in contents.items()] == [(".csv", b"second")]


@pytest.mark.parametrize(("sending", "left"), [("None", {}), ("file.write_bytes(b'newer')", {"sub/a": b"newer"})])
def test_the_next_scan_finishes_a_deletion_that_was_killed(local, sending, left):
    local.send("sub/a", b"old")
    code = (
        "file, rename = store.root / 'sub/a', os.rename\n"
        f"os.rename = lambda *a, **k: ({sending}, rename(*a, **k), pause())\n"
        "store.delete_unchanged(list(store.scan()))"
    )
    with other_process(local, code):
        assert local.entries() == {}
    assert list(local.entries()) == list(left)
    assert local.contents() == left
    assert os.listdir(local.root) == ["sub"]


def test_a_killed_process_frees_its_lock_and_its_scratch(local):
    code = "with store.lock('lock'), store.scratch() as folder: (folder / 'half').touch(); pause(folder / 'half')"
    with other_process(local, code) as leftover, local.store.lock("lock", wait=False) as held, local.store.scratch():
        assert held is None
        assert os.path.exists(leftover)
    with local.store.lock("lock", wait=False) as held, local.store.scratch():
        held.check()
    assert list(local.contents()) == ["lock"]


def test_a_lock_whose_file_is_deleted_is_lost(local):
    with local.store.lock("lock") as held:
        (local.root / "lock").unlink()
        with local.open().lock("lock", wait=False), pytest.raises(LockLost):
            held.check()


@linux
@pytest.mark.parametrize("count", [1, 1000])
def test_content_is_on_disk_before_its_name_and_a_batch_shares_the_wait(local, monkeypatch, count):
    def spy(word, call):
        return lambda *arguments, **options: (events.append(word), call(*arguments, **options))[1]

    local.store.prepare()
    events = []
    monkeypatch.setattr(os, "rename", spy("rename", os.rename))
    monkeypatch.setattr(os, "fsync", spy("sync", os.fsync))
    monkeypatch.setattr(system._libc(), "syncfs", spy("sync", system._libc().syncfs))
    local.store.put({f"day/{number}": b"x" for number in range(count)})
    assert events == ["sync", *["rename"] * count, "sync", "sync"]  # the files, then `day` and the root


def test_a_write_that_cannot_be_made_durable_fails_and_shows_nothing(local, monkeypatch):
    local.store.prepare()
    monkeypatch.setattr(os, "fsync", failing(errno.EIO))
    with pytest.raises(StorageError):
        local.store.put({"a": b"x"})
    assert local.contents() == {}


def test_files_get_the_usual_permissions(local, scratch):
    (scratch / "usual").touch()
    (scratch / "private").touch(0o600)
    local.store.put({"a": scratch / "private"})
    assert stat.S_IMODE((local.root / "a").stat().st_mode) == stat.S_IMODE((scratch / "usual").stat().st_mode)


def test_feeds_write_and_prune_shared_folders_side_by_side(local):
    def churn(feed):
        own, path = local.open(), f"views/shared/{feed}/file"
        for _ in range(25):
            own.put({path: b"x"})
            assert own.read(path) == b"x"
            own.delete([path])

    with ThreadPoolExecutor(4) as threads:
        list(threads.map(churn, range(4)))
    assert local.contents() == {}


def test_scratch_survives_a_neighbour_pruning_its_parent(local, monkeypatch):
    mkdir = os.mkdir

    def there_and_gone_again(*_):
        monkeypatch.setattr(os, "mkdir", mkdir)
        shutil.rmtree(local.root / "_state")
        raise FileExistsError

    with local.store.scratch():
        monkeypatch.setattr(os, "mkdir", there_and_gone_again)
        local.store.put({"a": b"x"})
    assert local.contents() == {"a": b"x"}


def test_a_file_in_the_folders_place_is_an_error(local):
    local.root.touch()
    for call in (local.store.check, local.store.prepare, local.entries):
        with pytest.raises(StorageError, match="orders"):
            call()
