"""What only blobs have: pages, markers, tiers, leases, snapshots and a price for each request."""

import gzip
import http.client
import random
import stat
import tracemalloc
from contextlib import closing
from threading import Barrier

import pytest

from lake_pipeline.storage import Account, Entry, FileChanged, FileProblem, StorageError, open_store
from tests.storage.relay import refusal

MB = 1 << 20


def test_a_listing_of_over_1000_blobs_comes_page_by_page(azure, azurite):
    azure.store.prepare()
    names, sas = [f"day/{number:04}" for number in range(1010)], azurite.sas("input")
    with closing(http.client.HTTPConnection("127.0.0.1", azurite.port)) as sender:  # quicker than the SDK
        for name in names:
            sender.request("PUT", f"/input/{azure.container}/{name}?{sas}", b"", {"x-ms-blob-type": "BlockBlob"})
            sender.getresponse().read()
    scan = azure.store.scan()
    with azurite.count_requests() as first:
        found = [next(scan)]
    with azurite.count_requests() as rest:
        found += scan
    assert [entry.path for entry in found] == names
    assert first == rest == {"GET": 1}


def test_a_small_file_costs_one_request_for_each_step(azure, azurite, scratch):
    store, files = azure.store, {f"day/{number}": b"x" for number in range(20)}
    store.prepare()
    with azurite.count_requests() as requests:
        azure.open()
        store.put(files)
        entries = list(store.scan())
        store.snapshot(entries, scratch)
        store.fetch(list(files), scratch)
        store.delete_unchanged(entries[:10])
        store.delete(list(files)[10:])
    assert requests == {"PUT": 20, "GET": 1 + 20 + 20, "DELETE": 20}


def test_transfers_overlap(azure, relay, scratch):
    azure.store.prepare()
    together = Barrier(8, timeout=10)

    def once_eight_are_waiting(request):
        together.wait()
        return request.forward()

    relay.answer = once_eight_are_waiting
    store = azure.store_at(relay.url)
    store.put({str(number): b"x" for number in range(8)})
    entries = list(azure.store.scan())
    assert [copy.read_bytes() for copy in store.snapshot(entries, scratch)] == [b"x"] * 8
    assert store.delete_unchanged(entries) == [None] * 8


def test_stores_of_one_account_share_a_connection(azure, relay):
    account = Account(account_url=relay.url, key_env=azure.place.key_env)
    for feed in range(10):
        assert list(open_store(account.model_copy(), f"feed-{feed}").scan()) == []
    assert relay.connections == 1


def test_memory_stays_below_a_large_files_size(azure, scratch, monkeypatch):
    for module in ("client", "transfers"):  # to scale, for a quick test
        monkeypatch.setattr(f"lake_pipeline.storage.azure.{module}.CHUNK_BYTES", MB // 8)
    azure.store.prepare()
    with open(scratch / "large", "wb") as file:
        file.truncate(16 * MB)
    tracemalloc.start()
    try:
        azure.store.put({"large": scratch / "large"})
        [copy] = azure.store.fetch(["large"], scratch)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert copy.stat().st_size == 16 * MB
    assert peak < 8 * MB


@pytest.mark.parametrize("size", [100, 5 * MB])
def test_a_content_encoding_is_not_undone(azure, scratch, size):
    from azure.storage.blob import ContentSettings

    packed = gzip.compress(random.Random(1).randbytes(size), 1)
    azure.send("a.csv", packed, content_settings=ContentSettings(content_encoding="gzip"))
    assert azure.store.snapshot([azure.entry("a.csv")], scratch)[0].read_bytes() == packed
    assert azure.store.read("a.csv") == packed


@pytest.mark.parametrize("call", ["snapshot", "fetch"])
def test_a_blob_replaced_between_chunks_gives_no_mixture(azure, relay, scratch, call):
    azure.send("large", b"a" * 5 * MB)
    wanted = azure.entry("large") if call == "snapshot" else "large"

    def then_replace(request):
        answer = request.forward()
        azure.send("large", b"b" * 5 * MB)
        return answer

    relay.answer = then_replace
    [result] = getattr(azure.store_at(relay.url), call)([wanted], scratch)
    assert isinstance(result, FileChanged)
    assert list(scratch.iterdir()) == []


def test_directory_markers_and_unfinished_uploads_are_not_files(azure):
    azure.send("day/sub", b"", metadata={"hdi_isfolder": "true"})
    azure.send("day/other", b"", metadata={"Hdi_isfolder": "True"})
    azure.send("day/slash/", b"")
    azure.send("day/sub/empty.csv", b"", metadata={"sender": "erp"})
    azure.client.get_blob_client("day/staged.csv").stage_block("1", b"half")
    assert list(azure.entries()) == sorted(azure.store.walk("day")) == ["day/sub/empty.csv"]
    assert azure.store.empty_file_grace >= 300


def test_a_copy_is_skipped_while_it_is_pending(azure, relay):
    azure.send("copy.csv", b"x")

    def with_status(request):  # Azurite finishes every copy at once
        answer = request.forward()
        if "copy" in request.path.partition("include=")[2]:
            answer.body = answer.body.replace(b"</Properties>", b"<CopyStatus>%s</CopyStatus></Properties>" % status)
        return answer

    relay.answer = with_status
    store = azure.store_at(relay.url)
    status = b"pending"
    assert list(store.scan()) == []
    status = b"success"
    assert [entry.path for entry in store.scan()] == ["copy.csv"]


def test_an_append_blob_that_grew_is_not_deleted(azure, scratch):
    blob = azure.send("log.jsonl", b"1\n", blob_type="AppendBlob")
    entry = azure.entry("log.jsonl")
    assert azure.store.snapshot([entry], scratch)[0].read_bytes() == b"1\n"
    blob.append_block(b"2\n")
    assert isinstance(azure.store.delete_unchanged([entry])[0], FileChanged)
    assert azure.contents() == {"log.jsonl": b"1\n2\n"}


def test_an_offline_blob_is_one_files_problem(azure, scratch):
    azure.send("fine", b"x")
    azure.send("offline", b"x").set_standard_blob_tier("Archive")
    store = azure.store
    for fine, offline in (store.snapshot(sorted(store.scan()), scratch), store.fetch(["fine", "offline"], scratch)):
        assert fine.read_bytes() == b"x"
        assert type(offline) is FileProblem
        assert "archive tier" in str(offline)


def test_a_leased_or_snapshotted_blob_is_read_but_not_deleted(azure, scratch):
    azure.send("fine", b"x")
    azure.send("leased", b"x").acquire_lease()
    azure.send("snapshotted", b"x").create_snapshot()
    entries = sorted(azure.store.scan())
    assert [copy.read_bytes() for copy in azure.store.snapshot(entries, scratch)] == [b"x"] * 3
    fine, leased, snapshotted = azure.store.delete_unchanged(entries)
    assert (fine, type(leased), type(snapshotted)) == (None, FileProblem, FileProblem)
    assert "lease" in str(leased)
    assert "snapshots" in str(snapshotted)
    assert list(azure.contents()) == ["leased", "snapshotted"]


def test_a_retention_policy_is_one_files_problem(azure, relay):
    azure.send("kept", b"x")
    relay.answer = lambda _: refusal(409, "BlobImmutableDueToPolicy")
    [problem] = azure.store_at(relay.url).delete_unchanged([azure.entry("kept")])
    assert type(problem) is FileProblem
    assert "retention policy" in str(problem)


def test_our_own_file_goes_with_its_snapshots(azure):
    azure.send("stale.csv", b"x").create_snapshot()
    azure.store.delete(["stale.csv"])
    assert azure.contents() == {}


def test_our_own_file_that_stays_leased_is_an_error_with_its_name(azure, monkeypatch):
    monkeypatch.setattr("lake_pipeline.storage.azure.store.PROBE_SECONDS", 0.1)
    azure.send("stale.csv", b"x").acquire_lease()
    with pytest.raises(StorageError, match=r"stale\.csv: another program holds a lease"):
        azure.store.delete(["stale.csv"])


@pytest.mark.parametrize("name", ["sub/../victim", "./victim", "sub\\..\\victim"])
def test_a_name_with_dot_segments_does_not_reach_another_blob(azure, scratch, name):
    azure.send("victim", b"x")
    entry = Entry(name, 1, azure.entry("victim").version, 0)
    results = [*azure.store.snapshot([entry], scratch), *azure.store.delete_unchanged([entry])]
    assert [type(result) for result in results] == [FileProblem, FileProblem]
    assert azure.contents() == {"victim": b"x"}


@pytest.mark.parametrize("name", ["a\\b.csv", "tab\t.csv", "folder./a.csv", "a.", "\x81.csv", "\ue000.csv"])
def test_names_that_azure_would_refuse_or_alter_are_respelled(azure, name):
    assert "_" in azure.store.storable_name(name)


def test_other_users_cannot_look_into_scratch(azure):
    with azure.store.scratch() as scratch:
        assert stat.S_IMODE(scratch.stat().st_mode) == 0o700


def test_the_lake_uses_the_accounts_container(azure):
    open_store(azure.place.model_copy(update={"container": azure.container}), None).put({"a": b"x"})
    assert azure.contents() == {"a": b"x"}
