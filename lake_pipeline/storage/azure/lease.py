"""The lock in a container: a lease on a blob, which runs out unless its holder keeps renewing it."""

import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from threading import Condition, Thread

from azure.storage.blob import BlobClient, BlobLeaseClient

from lake_pipeline.storage.azure.errors import LEASED, MISSING, Refused, guarded
from lake_pipeline.storage.store import Lock, LockLost, StorageError

LEASE_SECONDS = 20
TRUSTED_SECONDS = 15.0  # the rest is for writes under way
RENEW_SECONDS = 4.0
_POLL_SECONDS = 0.25
_TAKEN = frozenset(("LeaseAlreadyPresent", "LeaseIsBreakingAndCannotBeAcquired"))


@contextmanager
def hold_lease(blob: BlobClient, place: str, prepare: Callable[[], None], *, wait: bool) -> Iterator[Lock | None]:
    lease = _Lease(blob, place)
    while not lease.acquire(prepare):
        if not wait:
            yield None
            return
        time.sleep(_POLL_SECONDS)
    try:
        Thread(target=lease.keep_renewing, name="azure-lease", daemon=True).start()
        yield lease
    finally:
        lease.release()


class _Lease:
    def __init__(self, blob: BlobClient, place: str) -> None:
        self._blob = blob
        self._client = BlobLeaseClient(blob)  # it proposes its own id, so a repeated request does no harm
        self._place = place
        self._news = Condition()
        self._confirmed_at = _now()
        self._ended: str | None = None

    def acquire(self, prepare: Callable[[], None]) -> bool:
        while True:
            self._confirmed_at = _now()
            try:
                guarded(self._place, lambda: self._client.acquire(LEASE_SECONDS))
                return True
            except Refused as refusal:
                if refusal.code in _TAKEN:
                    return False
                if refusal.code not in MISSING:
                    raise
                if refusal.code == "ContainerNotFound":
                    prepare()
            self._create_blob()

    def check(self) -> None:
        with self._news:
            # After a pause of this whole process the renewal is still to come. It works only if nobody came between.
            self._news.wait_for(lambda: self._ended or self._is_fresh(), RENEW_SECONDS)
            if self._ended or not self._is_fresh():
                cause = self._ended or "could not be renewed in time"
                raise LockLost(f"the lease on {self._place} {cause}, so another writer may be at work")

    def keep_renewing(self) -> None:
        while not self._wait_for_end(RENEW_SECONDS):
            asked_at = _now()
            try:
                guarded(self._place, lambda: self._client.renew(retry_total=0, read_timeout=RENEW_SECONDS))
            except StorageError as error:
                if isinstance(error, Refused) and error.status in (404, 409, 412):
                    self._end("was broken or has run out")
                continue
            with self._news:
                self._confirmed_at = asked_at
                self._news.notify_all()

    def release(self) -> None:
        self._end("was released")
        with suppress(StorageError):  # it runs out by itself
            guarded(self._place, lambda: self._client.release(retry_total=1, read_timeout=RENEW_SECONDS))

    def _create_blob(self) -> None:
        try:
            guarded(self._place, lambda: self._blob.upload_blob(b"", overwrite=False))
        except Refused as refusal:
            if refusal.code not in ("BlobAlreadyExists", LEASED):  # a rival was quicker
                raise

    def _is_fresh(self) -> bool:
        return all(now - then < TRUSTED_SECONDS for now, then in zip(_now(), self._confirmed_at, strict=True))

    def _wait_for_end(self, seconds: float) -> bool:
        with self._news:
            return bool(self._news.wait_for(lambda: self._ended, seconds))

    def _end(self, cause: str) -> None:
        with self._news:
            self._ended = self._ended or cause
            self._news.notify_all()


def _now() -> tuple[float, float]:
    """Both clocks: one stands still while the machine sleeps, and the other can be set back."""
    return time.monotonic(), time.time()
