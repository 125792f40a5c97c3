"""`init`: a starter lake, with sample files waiting in its input."""

import shlex
import shutil
from collections.abc import Iterator
from pathlib import Path

import click

from lake_pipeline.config.file import ConfigError

_PACKAGE = Path(__file__).parents[1]
# A wheel carries a copy of the checkout's own lake.
_STARTER = _PACKAGE / "starter" if (_PACKAGE / "starter").is_dir() else _PACKAGE.parent


@click.command()
@click.argument("folder", default=".", metavar="[DIR]", type=click.Path(file_okay=False, path_type=Path))
def init(folder: Path) -> None:
    """Write a starter lake with sample files waiting. Overwrites nothing."""
    settings = folder / "lake.yaml"
    try:
        if settings.exists() and settings.read_bytes() != (_STARTER / "lake.yaml").read_bytes():
            click.echo(f"{settings} is a lake of your own, so nothing was added to it.")
            return
        for source, target in _files(folder):
            if not target.exists():
                target.parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(source, target)
                click.echo(f"wrote {target}")
    except (OSError, ConfigError) as error:
        raise click.ClickException(str(error)) from None
    change_folder = "" if folder == Path() else f"cd {shlex.quote(str(folder))} && "
    click.echo(f"Next: {change_folder}lake-pipeline load", err=True)


def _files(folder: Path) -> Iterator[tuple[Path, Path]]:
    from lake_pipeline.config.loader import load_config

    for source in [_STARTER / "lake.yaml", *sorted((_STARTER / "jolt_specs").rglob("*.json*"))]:
        yield source, folder / source.relative_to(_STARTER)
    config = load_config(_STARTER / "lake.yaml")
    assert isinstance(config.storage.input, Path), "the starter lake is made of folders"
    inputs = folder / config.storage.input.relative_to(_STARTER)
    for feed in config.feeds:
        for sample in sorted((_STARTER / "samples" / feed).iterdir()):
            yield sample, inputs / config.container(feed) / sample.name
