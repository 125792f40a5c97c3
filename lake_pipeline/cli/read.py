"""`read`: print a file's records as the pipeline would read them."""

import shutil
import sys
import tempfile
from pathlib import Path

import click
import yaml

from lake_pipeline import formats


@click.command()
@click.argument("file", type=click.Path(exists=True, dir_okay=False, path_type=Path))
@click.option("--feed", "feed_name", metavar="F", help="Read with this feed's options from lake.yaml.")
def read(file: Path, feed_name: str | None) -> None:
    """Print a file's records as JSON Lines.

    What was detected goes to standard error, as YAML to paste into the feed. A rejected file prints no records.
    """
    options = formats.ReadOptions()
    if feed_name is not None:
        from lake_pipeline.cli import project

        options = project.feed(feed_name)
    with tempfile.TemporaryDirectory() as folder:
        records = Path(folder, "records.jsonl")
        try:
            detected = formats.write_json_lines(file, file.name, options, records)
        except (formats.Rejected, OSError) as error:
            raise click.ClickException(str(error)) from None
        with records.open("rb") as lines:
            shutil.copyfileobj(lines, sys.stdout.buffer)
    sys.stdout.flush()
    click.echo(_report(detected), err=True)


def _report(detected: formats.Detected) -> str:
    pinned = yaml.safe_dump(detected.as_options(), sort_keys=False, allow_unicode=True)
    return "\n".join(
        [pinned.rstrip(), f"# rows: {detected.rows}", *(f"# warning: {text}" for text in detected.warnings)]
    )
