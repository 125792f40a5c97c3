"""Reports as text for a terminal."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence

import click

from lake_pipeline.monitor.report import Report

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")
_COLOURS = {"loaded": "green", "rejected": "red", "superseded": "yellow"}
_HEADER = ("FEED", "DAY", "FILE", "STATUS", "ROWS")
_WIDEST_COLUMN = 48


def plain(text: str) -> str:
    """Text that cannot steer the terminal, whatever a file is called."""
    return _CONTROL.sub(lambda found: repr(found[0])[1:-1], text)


def deliveries(reports: Sequence[Report], *, with_paths: bool) -> str:
    """A line for each delivery, and under it what went wrong and, if asked for, where it went."""
    rows = [_HEADER, *map(_cells, reports)]
    widths = [min(_WIDEST_COLUMN, max(map(len, column))) for column in zip(*rows, strict=True)]
    lines = [click.style(_line(_HEADER, widths), bold=True)]
    for report, row in zip(reports, rows[1:], strict=True):
        lines.append(_line(row, widths))
        lines += (click.style(f"    {plain(text)}", fg=colour) for text, colour in _notes(report))
        if with_paths:
            lines += (click.style(f"    {label:8}{plain(path)}", dim=True) for label, path in _paths(report))
    return "\n".join(lines)


class Totals:
    def __init__(self, reports: Iterable[Report] = ()) -> None:
        self.files = self._rows = self._failed_in_view = 0
        self._statuses = Counter[str]()
        for report in reports:
            self.add(report)

    def add(self, report: Report) -> None:
        delivery = report.delivery
        self.files += 1
        self._statuses[delivery.status] += 1
        self._failed_in_view += bool(report.view_errors())
        self._rows += (delivery.rows or 0) if delivery.status == "loaded" else 0

    def __str__(self) -> str:
        counts = {**self._statuses, "failed in a view": self._failed_in_view}
        kinds = ", ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
        return f"{_counted(self.files, 'file')}: {kinds}; {_counted(self._rows, 'row')} in the lake."


def _counted(count: int, noun: str) -> str:
    return f"1 {noun}" if count == 1 else f"{count:,} {noun}s"


def _cells(report: Report) -> tuple[str, ...]:
    delivery = report.delivery
    rows = "" if delivery.rows is None else f"{delivery.rows:,}"
    return delivery.feed, str(delivery.partition_date), plain(delivery.source_name), delivery.status, rows


def _line(cells: Sequence[str], widths: Sequence[int]) -> str:
    *texts, status, rows = (cell.ljust(width) for cell, width in zip(cells, widths, strict=True))
    if colour := _COLOURS.get(status.strip()):
        status = click.style(status, fg=colour)
    return "  ".join([*texts, status, rows.strip().rjust(widths[-1])]).rstrip()


def _notes(report: Report) -> Iterator[tuple[str, str]]:
    if note := report.delivery.note():
        yield note, "red" if report.delivery.status == "rejected" else "yellow"
    yield from ((f"view {name} failed: {error}", "red") for name, error in report.view_errors().items())
    yield from ((f"view {name}: {warning}", "yellow") for name, warning in report.view_warnings().items())


def _paths(report: Report) -> Iterator[tuple[str, str]]:
    yield "archive", report.delivery.archive_path
    if report.delivery.lake_path:
        yield "lake", report.delivery.lake_path
    for first, *others in (result.paths for result in report.views.values() if result.paths):
        yield "view", f"{first} and {len(others)} more" if others else first
