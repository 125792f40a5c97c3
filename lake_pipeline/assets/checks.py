"""The asset checks. Users' text goes into tables, never into a description, which the UI reads as Markdown."""

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import dagster as dg

from lake_pipeline.assets.display import Row, table
from lake_pipeline.catalog.state import Ledger, ViewLedger
from lake_pipeline.monitor.columns import ColumnChange
from lake_pipeline.monitor.health import Health

Findings = Sequence[Row]


class Check(NamedTuple):
    name: str
    promise: str
    advice: str
    severity: dg.AssetCheckSeverity = dg.AssetCheckSeverity.ERROR

    def spec(self, asset: dg.AssetKey, days: dg.PartitionsDefinition[str] | None = None) -> dg.AssetCheckSpec:
        return dg.AssetCheckSpec(self.name, asset=asset, description=self.promise, partitions_def=days)

    def verdict(self, findings: Findings) -> dict[str, Any]:
        return {
            "check_name": self.name,
            "passed": not findings,
            "severity": self.severity,
            "description": self.advice if findings else self.promise,
            "metadata": {"count": len(findings)} | ({"findings": table(findings)} if findings else {}),
        }


NO_FILE_REJECTED = Check(
    "no_file_rejected",
    "Every file could be read.",
    "These files are archived but not in the lake. Ask for new ones, or mend the feed and backfill the day.",
)
COLUMNS_UNCHANGED = Check(
    "columns_unchanged",
    "Each delivery has the columns of the one before it.",
    "These files are loaded, with other columns than the delivery before them.",
    dg.AssetCheckSeverity.WARN,
)
NO_VIEW_FAILED = Check(
    "no_view_failed",
    "The view was made from every file.",
    "These files are in the lake but not in the view. Mend the spec and backfill the day.",
)
ON_TIME = Check("on_time", "No delivery is overdue.", "A delivery is overdue. Ask its sender.")
NOTHING_LEFT_WAITING = Check(
    "nothing_left_waiting",
    "No file is left waiting in the input.",
    "These files stay in the input until their cause is mended.",
    dg.AssetCheckSeverity.WARN,
)


def rejections(ledger: Ledger) -> Findings:
    rejected = [(file.source_name, file.error) for file in ledger.deliveries() if file.status == "rejected"]
    return [{"file": name, "reason": reason} for name, reason in [*rejected, *ledger.unreadable.items()]]


def columns(changes: Sequence[ColumnChange]) -> Findings:
    return [{"file": name, "added": ", ".join(added), "missing": ", ".join(lost)} for name, added, lost in changes]


def view_failures(ledger: ViewLedger) -> Findings:
    return [{"file": result.source_name, "reason": result.error} for result in ledger.files.values() if result.error]


def of_input(health: Health) -> Iterator[dg.AssetCheckEvaluation]:
    key = dg.AssetKey([health.feed, "input"])
    waiting = {"all files": health.storage_fault} if health.storage_fault else health.left_waiting
    findings = [{"file": name, "reason": reason} for name, reason in waiting.items()]
    yield dg.AssetCheckEvaluation(key, **NOTHING_LEFT_WAITING.verdict(findings))
    if health.expects and not health.storage_fault:
        yield dg.AssetCheckEvaluation(key, **ON_TIME.verdict([{"reason": health.lateness()}] if health.overdue else []))
