"""An ingest step as a daily-partitioned asset, which a run may materialise for one day or for many."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from datetime import date
from typing import Any, NamedTuple

import dagster as dg

from lake_pipeline.assets.checks import Check, Findings
from lake_pipeline.catalog.delivery import FORMAT_VERSION
from lake_pipeline.config.model import Config
from lake_pipeline.ingest.session import Session
from lake_pipeline.resources import LAKE_RUN, LakeRun
from lake_pipeline.runs.failures import STOPPED
from lake_pipeline.runs.requests import DAYS_PER_RUN

Days = Sequence[date]
_RETRIES = dg.RetryPolicy(max_retries=3, delay=1, backoff=dg.Backoff.EXPONENTIAL)


class Outcome(NamedTuple):
    """What a step has to show for one day."""

    metadata: Mapping[str, Any]
    findings: Mapping[Check, Findings] = {}


Outcomes = Iterator[tuple[date, Outcome]]


class DailyAssets:
    def __init__(self, config: Config, feed: str) -> None:
        self.feed = feed
        self.days = dg.DailyPartitionsDefinition(str(config.start_date), timezone=config.timezone, end_offset=1)

    def asset(
        self,
        path: list[str],
        step: Callable[[Session, Days], Outcomes],
        *,
        after: str,
        description: str,
        kind: str,
        version: str = str(FORMAT_VERSION),
        checks: Sequence[Check] = (),
    ) -> dg.AssetsDefinition:
        key = dg.AssetKey([self.feed, *path])

        @dg.asset(
            key=key,
            deps=[dg.AssetKey([self.feed, after])],
            group_name=self.feed,
            description=description,
            kinds={kind},
            code_version=version,
            check_specs=[check.spec(key, self.days) for check in checks],
            partitions_def=self.days,
            backfill_policy=dg.BackfillPolicy.multi_run(DAYS_PER_RUN),
            retry_policy=_RETRIES,
            pool=f"lake_{self.feed}",
            required_resource_keys={LAKE_RUN},
        )
        def materialise(context: dg.AssetExecutionContext) -> Iterator[Any]:
            run: LakeRun = getattr(context.resources, LAKE_RUN)
            try:
                with run.session(context, self.feed) as session:
                    outcomes = dict(step(session, [date.fromisoformat(day) for day in context.partition_keys]))
                for day, outcome in outcomes.items():
                    context.add_asset_metadata(outcome.metadata, partition_key=str(day))
            except dg.DagsterExecutionInterruptedError:  # Dagster would retry the step, and the run would go on
                raise dg.Failure(STOPPED, allow_retries=False) from None
            yield dg.MaterializeResult()
            for check in checks:
                yield from _results(context, key, check, outcomes)

        return materialise


def _results(
    context: dg.AssetExecutionContext, key: dg.AssetKey, check: Check, outcomes: Mapping[date, Outcome]
) -> Iterator[dg.AssetCheckEvaluation | dg.AssetCheckResult]:
    findings = {day: outcome.findings.get(check, []) for day, outcome in outcomes.items()}
    if not context.has_partition_key:  # Dagster stores the result of a range under no day
        for day, found in findings.items():
            yield dg.AssetCheckEvaluation(key, partition=str(day), **check.verdict(found))
        findings = {day: [{"day": str(day), **row} for row in found] for day, found in findings.items()}
    yield dg.AssetCheckResult(**check.verdict([row for found in findings.values() for row in found]))
