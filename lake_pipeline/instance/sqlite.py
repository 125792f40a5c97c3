"""Dagster's SQLite storage with its connections kept open.

As it comes, it builds an engine, compiles the statement and checkpoints the database for every event, which is most
of the time of a small load or a long backfill. The files are the same, so any Dagster can open them.
"""

import os
import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from typing import Any

import dagster as dg
import sqlalchemy
from dagster._core.instance import InstanceRef
from dagster._core.storage.event_log import SqliteEventLogStorage
from dagster._core.storage.event_log.polling_event_watcher import SqlPollingEventWatcher
from dagster._core.storage.event_log.sqlite.sqlite_event_log import INDEX_SHARD_NAME
from dagster._core.storage.runs import SqliteRunStorage
from dagster._core.storage.schedules import SqliteScheduleStorage

_OPEN_SHARDS = 8
_BUSY_SECONDS = 30


class LakeInstance(dg.DagsterInstance):
    def __init__(self, *, run_storage: Any, event_storage: Any, schedule_storage: Any, **others: Any) -> None:
        if type(event_storage) is SqliteEventLogStorage:
            event_storage = _EventLog(event_storage._base_dir)
        if type(run_storage) is SqliteRunStorage:
            run_storage = _Runs(run_storage._conn_string)
        if type(schedule_storage) is SqliteScheduleStorage:
            schedule_storage = _Ticks(schedule_storage._conn_string)
        super().__init__(
            run_storage=run_storage, event_storage=event_storage, schedule_storage=schedule_storage, **others
        )

    # Dagster asks its instance classes for these two.
    config_schema = dict
    config_defaults = staticmethod(InstanceRef.config_defaults)


def _engine(address: str) -> sqlalchemy.Engine:
    engine = sqlalchemy.create_engine(address, max_overflow=-1, connect_args={"timeout": _BUSY_SECONDS})

    @sqlalchemy.event.listens_for(engine, "connect")
    def sync_only_at_checkpoints(connection: sqlite3.Connection, _: object) -> None:
        # A power cut may lose the last events. It cannot damage the database, and no file's fate depends on them.
        connection.execute("PRAGMA synchronous = NORMAL")

    return engine


def _copy_schema(model: str, path: str) -> None:
    """An empty database like `model`, at its revision. It appears whole or not at all, and replaces none."""
    with suppress(OSError, sqlite3.Error), tempfile.TemporaryDirectory(dir=os.path.dirname(path)) as folder:
        with closing(sqlite3.connect(draft := f"{folder}/draft")) as new:
            new.execute("ATTACH ? AS model", [model])
            parts = new.execute("SELECT sql FROM model.sqlite_master WHERE name NOT LIKE 'sqlite%'")
            revision = "INSERT INTO main.alembic_version SELECT * FROM model.alembic_version"
            statements = ["BEGIN", *(sql for [sql] in parts), revision, "COMMIT", "PRAGMA main.journal_mode = WAL"]
            new.executescript(";".join(statements))
        os.link(draft, path)


class _KeptOpen:
    def __init__(self, address: str) -> None:
        super().__init__(address)  # type: ignore[call-arg]
        self._engine = _engine(address)

    @contextmanager
    def connect(self) -> Iterator[sqlalchemy.Connection]:
        with self._engine.begin() as connection:
            yield connection

    def dispose(self) -> None:
        self._engine.dispose()


class _Runs(_KeptOpen, SqliteRunStorage):
    pass


class _Ticks(_KeptOpen, SqliteScheduleStorage):
    pass


class _EventLog(SqliteEventLogStorage):
    def __init__(self, base_dir: str) -> None:
        self._engines: dict[str, sqlalchemy.Engine] = {}  # the longest unused first
        self._tables: set[str] = set()
        self._watcher = SqlPollingEventWatcher(self)  # Dagster's own waits for the checkpoints that we save
        super().__init__(base_dir)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[sqlalchemy.Connection]:
        with self._db_lock:
            engine = self._engines.pop(shard, None) or _engine(self.conn_string_for_shard(shard))
            self._engines[shard] = engine
            if len(self._engines) > _OPEN_SHARDS:
                self._engines.pop(next(iter(self._engines))).dispose()
            if shard not in self._initialized_dbs:
                self._set_up(shard, engine)
                self._initialized_dbs.add(shard)
            with engine.begin() as connection:
                yield connection

    def _set_up(self, shard: str, engine: sqlalchemy.Engine) -> None:
        """Dagster's way loads all its migrations, and syncs each table of a new run to disk on its own."""
        if not os.path.exists(path := self.path_for_shard(shard)):
            _copy_schema(self.path_for_shard(INDEX_SHARD_NAME), path)
        if not sqlalchemy.inspect(engine).has_table("alembic_version"):
            self._initdb(engine)

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables and super().has_table(table_name):
            self._tables.add(table_name)
        return table_name in self._tables

    def watch(self, run_id: str, cursor: str | None, callback: Any) -> None:
        self._watcher.watch_run(run_id, cursor, callback)

    def end_watch(self, run_id: str, handler: Any) -> None:
        self._watcher.unwatch_run(run_id, handler)

    def dispose(self) -> None:
        self._watcher.close()
        for engine in self._engines.values():
            engine.dispose()
