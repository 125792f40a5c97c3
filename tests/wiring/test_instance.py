import sqlite3
from contextlib import closing

from dagster._core.storage.event_log import SqliteEventLogStorage

from lake_pipeline.instance.sqlite import _EventLog


def test_a_runs_database_is_the_one_that_dagster_would_make(tmp_path, monkeypatch):
    def made_by(storage):
        assert storage.get_logs_for_run("run") == []
        storage.dispose()
        with closing(sqlite3.connect(storage.path_for_shard("run"))) as database:
            return sorted(database.iterdump()), database.execute("PRAGMA journal_mode").fetchall()

    ours = _EventLog(str(tmp_path / "ours"))
    monkeypatch.setattr(ours, "_initdb", None)
    assert made_by(ours) == made_by(SqliteEventLogStorage(str(tmp_path / "dagsters")))
