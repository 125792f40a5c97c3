"""What `load` and `backfill` print: every file if there are few, or else those that need a look."""

from lake_pipeline.cli import tables
from lake_pipeline.monitor.report import Report

_FEW = 12
_MOST_TROUBLED = 48


class Summary:
    """Keeps only the reports that it may print."""

    def __init__(self) -> None:
        self.failed: list[Report] = []
        self._warned: list[Report] = []
        self._first: list[Report] = []
        self._totals = tables.Totals()

    def add_made(self, report: Report) -> None:
        self._totals.add(report)
        self._add(report)

    def add_unchanged(self, report: Report) -> None:
        if report.has_failed():
            self._add(report)

    def text(self) -> str:
        if not self._first:
            return ""
        totals = str(self._totals) if self._totals.files else "Nothing was stale; these files still fail."
        if len(self._first) <= _FEW:
            return f"{tables.deliveries(self._first, with_paths=True)}\n{totals}"
        troubled = (self.failed + self._warned)[:_MOST_TROUBLED]
        listed = [tables.deliveries(troubled, with_paths=False)] if troubled else []
        return "\n".join([*listed, "`lake-pipeline status` lists every file.", totals])

    def _add(self, report: Report) -> None:
        _keep(self._first, report)
        if report.has_failed():
            _keep(self.failed, report)
        elif report.delivery.note() or report.view_warnings():
            _keep(self._warned, report)


def _keep(kept: list[Report], report: Report) -> None:
    if len(kept) < _MOST_TROUBLED:
        kept.append(report)
