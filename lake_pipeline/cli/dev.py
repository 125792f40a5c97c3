"""`dev`: Dagster's UI and daemon for this lake."""

import os
import runpy
import signal
import socket
import sys
import threading
import warnings
from pathlib import Path

import click

from lake_pipeline.cli import project

_HOST = "127.0.0.1"


@click.command()
@click.option("--port", default=3000, show_default=True, type=click.IntRange(1, 65535))
def dev(port: int) -> None:
    """Start the Dagster UI and daemon, with the sensors and schedules on."""
    from lake_pipeline.catalog.feed import FeedCatalog
    from lake_pipeline.instance import open_instance
    from lake_pipeline.instance.reloading import reload_on_change

    config, path = project.config(), project.path()
    try:
        socket.create_server((_HOST, port)).close()
    except OSError as error:
        raise project.WrongSetup(f"Port {port} cannot be used ({os.strerror(error.errno or 0)}); try --port.") from None
    with project.plain_errors():
        for feed in config.feeds if isinstance(config.storage.input, Path) else ():
            FeedCatalog(config, feed).input.prepare()  # so that there is a folder to drop files into
        open_instance(config).dispose()
    os.environ["LAKE_CONFIG"] = str(path)
    os.chdir(os.environ["DAGSTER_HOME"])
    threading.Thread(target=reload_on_change, args=(path, _HOST, port), daemon=True).start()
    click.echo(f"Starting the Dagster UI at http://{_HOST}:{port}; Ctrl-C stops it.", err=True)
    # A script's background job ignores Ctrl-C, and Dagster would then ignore `kill` as well.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    warnings.filterwarnings("ignore", ".*dev_command.*superseded")
    options = ["--host", _HOST, "--port", str(port), "--log-level", "warning"]
    sys.argv = ["dagster", "dev", "--module-name", "lake_pipeline.definitions", *options]
    runpy.run_module("dagster", run_name="__main__")
