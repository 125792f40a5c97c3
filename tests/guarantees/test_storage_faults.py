"""Fails each storage call of a load in turn. After a retry, everything must be as if nothing had happened."""

import random
import re
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from itertools import count

import msgspec
import pytest

from lake_pipeline.ingest import archive, session
from lake_pipeline.ingest.discover import survey
from lake_pipeline.storage import StorageError
from tests.guarantees.witness import assert_nothing_is_lost
from tests.support.lake import Lake, shift

EVENING = datetime(2026, 5, 1, 23, 59, tzinfo=UTC)
NEXT_DAY = EVENING + timedelta(minutes=2)
EARLIER = {"d20260430.csv": b"id,to\n1,old\n"}
SENT = {"d20260430.csv": b"id,to\n1,new\n", "plain.csv": b"id,to\n2,a\n3,b\n", "broken.json": b'{"id":'}
WRITES = {"put", "delete", "delete_unchanged"}
CALLS = WRITES | {"prepare", "scan", "walk", "read", "lines", "snapshot", "fetch", "scratch", "lock"}


class Fault:
    """Fails the call with this number before, halfway through or after its work."""

    def __init__(self, number, when, among):
        self.number, self.when, self.among = number, when, among
        self.calls = count()
        self.random = random.Random(number)

    def wrap(self, store):
        for name in self.among:
            setattr(store, name, self._failing(getattr(store, name)))

    def _failing(self, call):
        def failing(*arguments, **options):
            if next(self.calls) != self.number:
                return call(*arguments, **options)
            if self.when == "after":
                call(*arguments, **options)
            elif self.when == "halfway":
                [files] = arguments
                some = self.random.sample(list(files), len(files) // 2)
                call({path: files[path] for path in some} if isinstance(files, dict) else some)
            raise StorageError("a fault on purpose")

        return failing


class Trial:
    def __init__(self, lake, clear=lambda: None):
        self.template, self.clear, self.numbers = lake, clear, count()

    def new_lake(self):
        self.clear()
        lake = Lake(self.template.folder / str(next(self.numbers)), self.template.workers, self.template.storage)
        views = {"v": {"spec": lake.write("v.json", shift({"*": "&"})), "route_by": "to"}}
        lake.configure({"feed": {"date_from_name": "d%Y%m%d*", "resend": "replace", "views": views}})
        lake.clock = lambda: EVENING - timedelta(hours=1)
        lake.drop("feed", EARLIER)
        lake.load("feed")
        lake.drop("feed", SENT)
        return lake

    def undisturbed(self, moment):
        lake = self.new_lake()
        lake.clock = lambda: moment
        lake.load("feed")
        return outcome(lake)

    def fail_each_call(self, when, among, retry_at):
        """Returns how many calls a load makes."""
        expected = {moment: self.undisturbed(moment) for moment in {EVENING, retry_at}}
        for number in range(1000):
            lake, fault = self.new_lake(), Fault(number, when, among)
            lake.clock = lambda: EVENING
            catalog = lake.catalog("feed")
            days = sorted(survey(catalog, EVENING).days())
            for store in (catalog.input, catalog.archive, catalog.lake):
                fault.wrap(store)
            try:
                lake.run(catalog, days)
                return number
            except StorageError:
                assert_nothing_is_lost(lake, "feed", SENT.items())
            # Until a load has written down that it saw the files, it is the retry that first sees them.
            was_seen = lake.catalog("feed").queue().claims or not lake.waiting("feed")
            lake.clock = lambda: retry_at
            lake.load("feed")
            assert outcome(lake) == expected[EVENING if was_seen else retry_at], f"call {number}"
        raise AssertionError("no load got through")


def outcome(lake):
    def timeless(delivery):
        return msgspec.structs.replace(delivery, loaded_at=None, run_id="")

    catalog = lake.catalog("feed")
    records = {
        path: re.sub(rb'"(loaded_at|run_id)": .*', b"", text) for path, text in lake.files("metadata/files").items()
    }
    return {
        "input": lake.waiting("feed"),
        "archive": (sorted(catalog.archive.walk("")), lake.archived("feed")),
        "lake": lake.files("feed"),
        "views": lake.files("views"),
        "records": records,
        "table": list(map(timeless, lake.deliveries("feed"))),
        "unfinished": (list(catalog.queue().claims), catalog.queue().pending),
    }


@pytest.mark.parametrize(
    ("when", "among", "retry_at"),
    [
        ("before", CALLS, NEXT_DAY),
        ("halfway", WRITES, NEXT_DAY),
        ("after", WRITES, NEXT_DAY),
        ("after", WRITES, EVENING),
    ],
    ids=["before", "halfway", "after", "after, with the retry on the same day"],
)
def test_on_local_folders(lake, when, among, retry_at):
    assert Trial(lake).fail_each_call(when, among, retry_at) > 10


@pytest.mark.parametrize("when", ["before", "after"])
def test_when_batches_overlap(lake, monkeypatch, when):
    monkeypatch.setattr(session, "_BATCH_FILES", 1)
    assert Trial(lake).fail_each_call(when, WRITES, NEXT_DAY) > 15


def test_on_azure(azure_lake, azurite):
    assert Trial(azure_lake, azurite.clear).fail_each_call("halfway", WRITES, NEXT_DAY) > 10


def test_the_trial_notices_an_input_that_is_deleted_too_early(lake, monkeypatch):
    @contextmanager
    def archive_and_delete(session, archives, batch, archive_only=archive._archiving):
        with archive_only(session, archives, batch):
            yield
        session.catalog.input.delete_unchanged([file.entry() for file in batch])

    monkeypatch.setattr(archive, "_archiving", archive_and_delete)
    with pytest.raises(AssertionError, match="left the input too early"):
        Trial(lake).fail_each_call("before", WRITES, EVENING)
