"""The lock as a lease, on a quickened clock: Azure's shortest lease lasts 15 seconds."""

import time
from threading import Event

import pytest

from lake_pipeline.storage import LockLost


@pytest.fixture(autouse=True)
def lease(azure, monkeypatch):
    from lake_pipeline.storage.azure import lease

    assert lease.RENEW_SECONDS * 3 < lease.TRUSTED_SECONDS < lease.LEASE_SECONDS
    monkeypatch.setattr(lease, "RENEW_SECONDS", 0.3)
    return lease


@pytest.fixture
def skip_time(lease, monkeypatch):
    def skip(seconds):
        now = lease._now
        monkeypatch.setattr(lease, "_now", lambda: tuple(clock + seconds for clock in now()))

    return skip


def check_until_lost(held):
    for _ in range(1000):
        held.check()
        time.sleep(0.01)


def test_the_lease_runs_out_unless_it_is_renewed(azure, relay):
    def watch(request):
        durations.add(request.headers["x-ms-lease-duration"])
        answer = request.forward()
        if request.headers["x-ms-lease-action"] == "renew" and answer.status == 200:
            renewed.set()
        return answer

    durations, renewed = set(), Event()
    relay.answer = watch
    with azure.store_at(relay.url).lock("lock"):
        assert renewed.wait(10)
    assert durations == {"20", None}


def test_a_broken_lease_stops_its_holder_and_spares_the_next(azure):
    from azure.storage.blob import BlobLeaseClient

    with azure.open().lock("lock") as first:
        BlobLeaseClient(azure.client.get_blob_client("lock")).break_lease(0)
        successor = azure.client.get_blob_client("lock").acquire_lease()
        with pytest.raises(LockLost, match="was broken"):
            check_until_lost(first)
    successor.renew()


def test_a_holder_that_is_cut_off_stops_before_its_lease_runs_out(azure, relay, lease, skip_time, no_backoff):
    with azure.store_at(relay.url).lock("lock") as held:
        relay.answer = lambda _: None
        held.check()
        skip_time(lease.TRUSTED_SECONDS)
        with pytest.raises(LockLost, match="could not be renewed"):
            held.check()


def test_a_paused_holder_goes_on_if_nobody_came_between(azure, lease, skip_time, monkeypatch):
    with azure.store.lock("lock") as held:
        time.sleep(0.05)
        monkeypatch.setattr(lease, "RENEW_SECONDS", 10)  # the renewal is under way; this is how long check waits
        skip_time(lease.LEASE_SECONDS)
        held.check()
        assert held._is_fresh()


def test_a_renewal_that_fails_once_is_tried_again(azure, relay):
    def fail_first(request):
        if not failed.is_set():
            return failed.set()
        renewed.set()
        return request.forward()

    failed, renewed = Event(), Event()
    with azure.store_at(relay.url).lock("lock") as held:
        relay.answer = fail_first
        assert renewed.wait(10)
        held.check()
