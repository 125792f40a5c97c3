"""The Dagster instance that `dev`, `load` and `backfill` share."""

import os
import shutil
from pathlib import Path

from lake_pipeline.config.model import Config


def set_up_home(config: Config) -> None:
    """Point Dagster at DAGSTER_HOME, or else at `.dagster` beside lake.yaml. A new home gets our settings."""
    home = Path(os.environ.get("DAGSTER_HOME") or config.folder / ".dagster").expanduser().absolute()
    home.mkdir(parents=True, exist_ok=True)
    if not any(home.iterdir()):
        shutil.copyfile(Path(__file__).with_name("dagster.yaml"), home / "dagster.yaml")
    os.environ["DAGSTER_HOME"] = str(home)
