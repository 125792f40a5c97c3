"""Every storage path. Archive paths are relative to the feed's container, all others to the lake."""

import re
from dataclasses import dataclass
from datetime import UTC, date, datetime
from functools import lru_cache
from typing import NamedTuple, Self
from urllib.parse import quote, unquote

RUN_LOCKS = "_state/runs"

_ARCHIVED = re.compile(r"[^/]+/(\d{8}T\d{6}\.\d{6}Z)_([0-9a-f-]{36})/([^\ud800-\udfff]+)")
_DAY = re.compile(r"/partition_date=(\d{4}-\d\d-\d\d)/")
_NULL_ROUTE = "__HIVE_DEFAULT_PARTITION__"


class Archived(NamedTuple):
    """An archive copy. Its path alone says which delivery it is, so the lake can be rebuilt from a listing."""

    registered_at: datetime
    name: str
    file_id: str
    path: str

    @classmethod
    def new(cls, day: date, registered_at: datetime, name: str, file_id: str) -> Self:
        stamp = f"{registered_at.astimezone(UTC):%Y%m%dT%H%M%S.%fZ}"
        return cls(registered_at, name, file_id, f"{archive_folder(day)}/{stamp}_{file_id}/{name}")

    @property
    def day(self) -> date:
        return date.fromisoformat(self.path.partition("/")[0])

    def rank(self) -> str:
        return in_order_of_arrival(self.registered_at, self.name)

    @classmethod
    def parse(cls, path: str) -> Self | None:
        found = _ARCHIVED.fullmatch(path)
        return cls(datetime.fromisoformat(found[1]), found[3], found[2], path) if found else None


def in_order_of_arrival(registered_at: datetime, name: str) -> str:
    return f"{registered_at.timestamp():020.6f}{name}"


def archive_folder(day: date) -> str:
    return day.isoformat()


@dataclass(frozen=True)
class FeedPaths:
    feed: str

    def data_folder(self, day: date) -> str:
        return f"{self.feed}/partition_date={day}"

    def data_file(self, day: date, file_id: str, suffix: str) -> str:
        return f"{self.data_folder(day)}/{file_id}{suffix}"

    def record_folder(self, day: date) -> str:
        return f"metadata/files/{self.feed}/partition_date={day}"

    def record(self, day: date, file_id: str) -> str:
        return f"{self.record_folder(day)}/{file_id}.json"

    def tables(self) -> str:
        return f"metadata/table/feed={self.feed}"

    def table_folder(self, day: date) -> str:
        return f"{self.tables()}/partition_date={day}"

    def table(self, day: date) -> str:
        return f"{self.table_folder(day)}/files.parquet"

    def view_folder(self, view: str, day: date) -> str:
        return f"views/{self.feed}/{view}/partition_date={day}"

    def view_file(self, view: str, day: date, route: str, file_id: str, suffix: str) -> str:
        return "/".join(filter(None, [self.view_folder(view, day), route, f"{file_id}.{suffix}"]))

    def lock(self) -> str:
        return f"_state/feeds/{self.feed}/lock"

    def queue(self) -> str:
        return f"_state/feeds/{self.feed}/queue.json"

    def ledgers(self) -> str:
        return f"_state/feeds/{self.feed}/lake"

    def ledger(self, day: date) -> str:
        return f"{self.ledgers()}/{day}.json"

    def view_ledger(self, view: str, day: date) -> str:
        return f"_state/feeds/{self.feed}/views/{view}/{day}.json"

    def outbox(self) -> str:
        return f"_state/feeds/{self.feed}/outbox"

    def outbox_lock(self) -> str:
        return f"{self.outbox()}.lock"


def run_lock(run_id: str, holder: str) -> str:
    return f"{RUN_LOCKS}/{run_id}.{holder}.lock"


def run_of(lock: str) -> str:
    return lock.rpartition("/")[2].partition(".")[0]


@lru_cache(maxsize=4096)  # a view asks again for each chunk of records
def route_folder(field: str, value: str | None) -> str:
    """`field=value` as Hive spells it, whatever the value holds."""
    # DuckDB decodes values but not fields, so a field keeps its spaces.
    folder = f"{_escaped(field, safe=' ')}={_NULL_ROUTE if value is None else _escaped(value, safe='')}"
    return re.sub(r"\.$", "%2E", folder)  # Azure drops a closing dot


def _escaped(text: str, safe: str) -> str:
    """Letters and digits of any alphabet stay: encoded, a short Russian name would be too long for a folder."""
    return re.sub(r"\W+", lambda found: quote(found[0], safe=safe), text)


def route_of(path: str) -> tuple[str, str | None] | None:
    """The field and the value in a view file's folder, if it is routed."""
    if not (folder := path.split("/")[4:-1]):
        return None
    field, _, value = folder[0].partition("=")
    return unquote(field), None if value == _NULL_ROUTE else unquote(value)


def file_id_of(path: str) -> str:
    return path.rpartition("/")[2][:36]


def day_of(path: str) -> date | None:
    found = _DAY.search(path)
    return date.fromisoformat(found[1]) if found else None


def day_of_ledger(path: str) -> date:
    return date.fromisoformat(path.rpartition("/")[2].removesuffix(".json"))
