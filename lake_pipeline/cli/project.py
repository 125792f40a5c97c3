"""The lake.yaml that a command works on, and its faults as exit statuses."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from datetime import date, datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from lake_pipeline.config.file import ConfigError, config_path, parse_yaml

if TYPE_CHECKING:
    from lake_pipeline.config.model import Config, Feed

Command = TypeVar("Command", bound=Callable[..., Any])

_DAY = click.DateTime(["%Y-%m-%d"])
feed_option = click.option("--feed", "feeds", multiple=True, metavar="FEED", help="Only this feed; may be repeated.")


def day_options(required: bool) -> Callable[[Command], Command]:
    """--from and --to, which arrive as the dates `first` and `last`."""

    def as_date(context: click.Context, option: click.Parameter, moment: datetime | None) -> date | None:
        day = moment.date() if moment else None
        days = {"first": None, "last": None, **context.params, str(option.name): day}
        first, last = days["first"], days["last"]
        if isinstance(first, date) and isinstance(last, date) and first > last:
            raise click.UsageError("--from is after --to")
        return day

    option = partial(click.option, type=_DAY, required=required, metavar="DAY", callback=as_date)
    first, last = (
        option("--from", "first", help="The first day, as 2026-01-31."),
        option("--to", "last", help="The last."),
    )
    return lambda command: first(last(command))


class WrongSetup(click.ClickException):
    exit_code = 2


@contextmanager
def plain_errors() -> Iterator[None]:
    from lake_pipeline.storage import StorageError

    try:
        yield
    except ConfigError as error:
        raise WrongSetup(str(error)) from None
    except StorageError as error:
        raise click.ClickException(str(error)) from None


def path() -> Path:
    return config_path(click.get_current_context().find_root().params.get("config"))


def config() -> "Config":
    from lake_pipeline.config.loader import load_config

    with plain_errors():
        return load_config(path())


def feed_names(config: "Config", chosen: Sequence[str]) -> list[str]:
    from lake_pipeline.config.loader import nearest

    for name in chosen:
        if name not in config.feeds:
            raise WrongSetup(f"There is no feed {name!r}. {nearest(name, config.feeds)}")
    return list(dict.fromkeys(chosen or config.feeds))


def feed(name: str) -> "Feed":
    settings = config()
    return settings.feeds[feed_names(settings, [name])[0]]


def load_plugins() -> None:
    """Register the plugins of the lake in force, if there is one, without the cost of validating all of it."""
    from lake_pipeline import jolt

    if not path().is_file() or b"plugins" not in path().read_bytes():
        return
    try:
        names = parse_yaml(path())[0].get("plugins") or []
    except ConfigError as error:
        raise WrongSetup(str(error)) from None
    if not isinstance(names, list):
        raise WrongSetup(f"{path()}: plugins: expected a list, as in [my_transforms]")
    jolt.load_plugins(path().parent, [str(name) for name in names])
