"""What the assets of one run share: worker processes, and the sign that the run is alive."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager

import dagster as dg

from lake_pipeline.catalog.feed import FeedCatalog
from lake_pipeline.config.model import Config
from lake_pipeline.ingest.session import Observer, Run, Session
from lake_pipeline.ingest.workers import Workers
from lake_pipeline.runs.liveness import alive
from lake_pipeline.runs.requests import FORCE_TAG

LAKE_RUN = "lake_run"


class LakeRun:
    def __init__(self, config: Config, workers: Workers, observer: Observer) -> None:
        self.config = config
        self._workers = workers
        self._observer = observer

    @contextmanager
    def session(self, context: dg.AssetExecutionContext, feed: str) -> Iterator[Session]:
        force = context.run.tags.get(FORCE_TAG, "").lower() == "true"
        run = Run(context.run.run_id, self._workers, force, self._observer)
        with run.session(FeedCatalog(self.config, feed)) as session:
            yield session


class _LaunchedRun(LakeRun):
    """A run that Dagster launched. The command line gives its runs their workers and their lock itself."""

    def __init__(self, config: Config, until_run_ends: ExitStack) -> None:
        super().__init__(config, until_run_ends.enter_context(Workers()), Observer())
        self._until_run_ends = until_run_ends
        self._is_alive = False

    @contextmanager
    def session(self, context: dg.AssetExecutionContext, feed: str) -> Iterator[Session]:
        if not self._is_alive:  # here and not at start-up, so that a storage fault gets the step's retries
            self._until_run_ends.enter_context(alive(context.instance, context.run.run_id, self.config))
            self._is_alive = True
        with super().session(context, feed) as session:
            yield session


def build_run_resource(config: Config) -> dg.ResourceDefinition:
    @dg.resource(description="The lake's stores and this run's worker processes.")
    def lake_run() -> Iterator[LakeRun]:
        with ExitStack() as stack:
            yield _LaunchedRun(config, stack)

    return lake_run
