"""The asset checks. Users' text goes into tables, never into a description, which the UI reads as Markdown."""

from collections.abc import Sequence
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
# The graph colours an asset by the day that ran last, which would hide last night's rejection this morning.
NO_RECENT_FAILURE = Check(
    "no_recent_failure",
    "No file of the last three days is rejected or has failed in a view.",
    "These files came in the last three days. Mend the feed or the spec, and backfill their days.",
)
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


def of_input(health: Health) -> dict[Check, Findings]:
    if health.storage_fault:
        return {NOTHING_LEFT_WAITING: [{"reason": health.storage_fault}]}
    waiting = [{"file": name, "reason": reason} for name, reason in health.left_waiting.items()]
    failed = [{"day": str(f.day), "asset": f.step, "file": f.source_name, "reason": f.reason} for f in health.failures]
    findings: dict[Check, Findings] = {NOTHING_LEFT_WAITING: waiting, NO_RECENT_FAILURE: failed[::-1]}
    if health.expects:
        findings[ON_TIME] = [{"reason": health.lateness()}] if health.overdue else []
    return findings
