"""A lake in a temporary folder, used as a sender, an operator and a run would use it."""

import json
import os
import subprocess
import sys
import uuid
from datetime import UTC, date, datetime
from pathlib import Path

import yaml

from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.config.loader import load_config
from lake_pipeline.ingest.archive import archive_days
from lake_pipeline.ingest.discover import survey
from lake_pipeline.ingest.load import load_days
from lake_pipeline.ingest.publish import publish_days
from lake_pipeline.ingest.session import Run
from lake_pipeline.ingest.views import build_view

CHECKOUT = Path(__file__).parents[2]
COMMAND = [sys.executable, "-m", "lake_pipeline"]
START = date(2025, 1, 1)
STALLING_PLUGIN = """
import pathlib, time
from lake_pipeline import jolt

@jolt.operation
def stall_once(document, spec):
    mark = pathlib.Path(__file__).with_name("stalled")
    if not mark.exists():
        mark.touch()
        time.sleep(600)
    return document
"""


class Lake:
    """`load` and `backfill` call the steps directly, which is quick; `cli` goes through Dagster."""

    def __init__(self, folder, workers=None, storage=None):
        self.folder = folder
        self.workers = workers
        self.storage = storage or {}
        self.clock = lambda: datetime.now(UTC)
        self.environment = {
            name: value for name, value in os.environ.items() if name not in ("DAGSTER_HOME", "LAKE_CONFIG")
        }
        folder.mkdir(parents=True, exist_ok=True)

    def configure(self, feeds, **settings):
        feeds = {name: {"settle_seconds": 0} | self._container(name) | feed for name, feed in feeds.items()}
        everything = {"start_date": START, "storage": self.storage, "feeds": feeds} | settings
        self.write("lake.yaml", yaml.safe_dump(everything, sort_keys=False))
        return self

    def _container(self, feed):
        on_azure = any(isinstance(place, dict) for place in self.storage.values())
        return {"container": f"feed-{feed}"} if on_azure and len(feed) < 3 else {}

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(as_bytes(content))
        return name

    @property
    def config(self):
        return load_config(self.folder / "lake.yaml")

    def catalog(self, feed):
        return FeedCatalog(self.config, feed)

    def drop(self, feed, files):
        store = self.catalog(feed).input
        store.prepare()
        store.put({name: as_bytes(content) for name, content in files.items()})

    def load(self, feed):
        catalog = self.catalog(feed)
        if days := sorted(survey(catalog, self.clock()).days()):
            self.run(catalog, days)

    def backfill(self, feed, *days, force=False):
        self.run(self.catalog(feed), days or [self.today], force)

    def run(self, catalog, days, force=False):
        run = Run(str(uuid.uuid4()), self.workers, force, clock=self.clock)
        with run.session(catalog) as session:
            _through(archive_days(session, days))
        with run.session(catalog) as session:
            _through(load_days(session, days))
        with run.session(catalog) as session:
            _through(publish_days(session, days))
        for view in catalog.feed.views:
            with run.session(catalog) as session:
                _through(build_view(session, view, days))

    def cli(self, *arguments, exits=0):
        done = subprocess.run(
            [*COMMAND, *map(str, arguments)], cwd=self.folder, env=self.environment, capture_output=True, text=True
        )
        assert done.returncode == exits, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done

    def start(self, *arguments, **options):
        """The command, in a process group of its own."""
        command = [*COMMAND, *map(str, arguments)]
        return subprocess.Popen(command, cwd=self.folder, env=self.environment, start_new_session=True, **options)

    @property
    def today(self):
        return self.config.day_of(self.clock())

    def deliveries(self, feed):
        catalog = self.catalog(feed)
        return [delivery for day in catalog.days() for delivery in catalog.table(day)]

    def waiting(self, feed):
        return sorted(entry.path for entry in self.catalog(feed).input.scan())

    def archived(self, feed):
        """Each archive copy's name and bytes, oldest first."""
        files = _files(self.catalog(feed).archive, "")
        return [(path.split("/", 2)[2], content) for path, content in files.items()]

    def files(self, folder):
        """The bytes of each file below a folder of the lake."""
        return _files(self.catalog(next(iter(self.config.feeds))).lake, folder)

    def records(self, folder):
        return [json.loads(line) for content in self.files(folder).values() for line in content.splitlines()]

    def dagster(self):
        import dagster as dg

        return dg.DagsterInstance.from_config(str(self.folder / ".dagster"))


def _through(step):
    for _ in step:
        pass


def _files(store, folder):
    return {path: store.read(path) for path in sorted(store.walk(folder))}


def as_bytes(content):
    if not isinstance(content, bytes | str):
        content = json.dumps(content)
    return content.encode() if isinstance(content, str) else content


def shift(spec):
    return [{"operation": "shift", "spec": spec}]
