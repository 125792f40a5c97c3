"""`check`: find what is wrong with a lake before a file does."""

import os
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

import click

from lake_pipeline.cli import project

if TYPE_CHECKING:
    from lake_pipeline.config.model import Config

Finding = tuple[str, str | None]  # what was checked, and its fault


@click.command()
def check() -> None:
    """Validate the configuration, the specs and access to storage."""
    config = project.config()
    click.echo(f"ok  {project.path()}")
    faults = 0
    for subject, fault in (*_recipes(config), *_storage(config, list(config.feeds)), *_alerts(config)):
        click.echo(f"Error: {subject}: {fault}" if fault else f"ok  {subject}", err=bool(fault))
        faults += bool(fault)
    raise click.exceptions.Exit(1 if faults else 0)


def _recipes(config: "Config") -> Iterator[Finding]:
    from lake_pipeline import jolt
    from lake_pipeline.ingest.recipe import BadRecipe, Recipe, prepare

    try:
        jolt.load_plugins(config.folder, config.plugins)
    except jolt.SpecError as error:
        yield "plugins", str(error)
        return
    for name, feed in config.feeds.items():
        for view_name, view in feed.views.items():
            try:
                prepare(Recipe.of(config, view))
                yield f"view {name}/{view_name}", None
            except BadRecipe as error:
                yield f"view {name}/{view_name}", str(error)


def _storage(config: "Config", feeds: Sequence[str]) -> Iterator[Finding]:
    from lake_pipeline.storage import StorageError, open_store

    containers = [config.container(feed) for feed in feeds]
    for role, place in config.storage:
        try:
            stores = {name: open_store(place, name) for name in ([None] if role == "lake" else containers)}
            for store in stores.values():
                store.check()
            absent = [str(name) for name, store in stores.items() if role == "input" and not store.exists()]
            yield f"storage.{role} (not there yet: {', '.join(absent)})" if absent else f"storage.{role}", None
        except StorageError as error:
            yield f"storage.{role}", str(error)


def _alerts(config: "Config") -> Iterator[Finding]:
    if config.alerts:
        name = config.alerts.webhook_env
        is_address = os.environ.get(name, "").startswith(("https://", "http://"))
        yield "alerts", None if is_address else f"the environment variable {name} holds no https:// address"
