"""The `lake-pipeline` command. Each subcommand is imported only when it is used."""

import gc
from importlib import import_module
from pathlib import Path
from typing import Any

import click


class LazyGroup(click.Group):
    def __init__(self, *args: Any, modules: dict[str, str], **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self.modules = modules

    def list_commands(self, ctx: click.Context) -> list[str]:
        return [*self.modules, *self.commands]

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in self.modules:
            return self.commands.get(cmd_name)
        command: click.Command = getattr(import_module(f"{__name__}.{self.modules[cmd_name]}"), cmd_name)
        return command


@click.group(
    cls=LazyGroup,
    modules={
        "init": "init",
        "load": "load",
        "backfill": "load",
        "dev": "dev",
        "status": "status",
        "check": "check",
        "read": "read",
    },
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.option(
    "--config", type=click.Path(dir_okay=False, path_type=Path), help="Default: $LAKE_CONFIG, then ./lake.yaml."
)
@click.version_option(package_name="lake-pipeline")
def main(config: Path | None) -> None:
    """Archive dropped files, write them to a data lake, record them and build JOLT views."""
    gc.set_threshold(100_000)  # by default, looking for cycles takes a fifth of the time that imports do


@main.group(
    cls=LazyGroup, modules={"transform": "jolt", "explain": "workbench", "test": "workbench", "playground": "workbench"}
)
def jolt() -> None:
    """Run, debug and test JOLT specs."""
