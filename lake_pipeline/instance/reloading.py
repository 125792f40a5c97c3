"""Keeps a running `dev` in step with lake.yaml and the files it names, so that stale assets show by themselves."""

import json
import logging
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path

from lake_pipeline.catalog.delivery import fingerprint
from lake_pipeline.config.file import ConfigError
from lake_pipeline.config.loader import load_config
from lake_pipeline.ingest.recipe import Recipe

_RELOAD = json.dumps({"query": "mutation { reloadWorkspace { __typename } }"})
_SECONDS_BETWEEN_LOOKS = 2


def reload_on_change(path: Path, host: str, port: int) -> None:
    loaded, reported = _version(path), None
    while True:
        time.sleep(_SECONDS_BETWEEN_LOOKS)
        try:
            current, reported = _version(path), None
        except ConfigError as error:
            if str(error) != reported:
                logging.getLogger("dagster").error("Runs fail until this is mended: %s", reported := str(error))
            continue
        if current != loaded:
            with suppress(OSError, HTTPException), closing(HTTPConnection(host, port, timeout=120)) as server:
                server.request("POST", "/graphql", _RELOAD, {"Content-Type": "application/json"})
                server.getresponse().read()
                loaded = current


def _version(path: Path) -> str:
    config = load_config(path)
    views = [view for feed in config.feeds.values() for view in feed.views.values()]
    return fingerprint(config.model_dump_json(), [Recipe.of(config, view).version for view in views])
