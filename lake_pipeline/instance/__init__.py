"""The Dagster instance that `dev`, `load` and `backfill` share."""

import os
import shutil
from pathlib import Path

import dagster as dg
from filelock import FileLock

from lake_pipeline.config.file import ConfigError
from lake_pipeline.config.model import Config

_LOCK = "set-up.lock"


def open_instance(config: Config) -> dg.DagsterInstance:
    """The instance in DAGSTER_HOME, or else in `.dagster` beside lake.yaml. A new home gets our settings."""
    home = Path(os.environ.get("DAGSTER_HOME") or config.folder / ".dagster").expanduser().absolute()
    os.environ["DAGSTER_HOME"] = str(home)
    try:
        with FileLock(home / _LOCK):  # two processes that create Dagster's databases at once ruin them
            if os.listdir(home) == [_LOCK]:
                shutil.copyfile(Path(__file__).with_name("dagster.yaml"), home / "dagster.yaml")
            return dg.DagsterInstance.get()
    except OSError as error:
        raise ConfigError(f"Dagster cannot keep its runs in {home}: {error.strerror}. Set DAGSTER_HOME.") from None
