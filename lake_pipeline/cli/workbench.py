"""`jolt explain`, `jolt test` and `jolt playground`."""

import os
import sys
from collections import Counter
from contextlib import ExitStack, suppress
from io import BufferedReader
from itertools import islice
from pathlib import Path
from typing import Any

import click

from lake_pipeline.cli import project
from lake_pipeline.cli.jolt import (
    complete_attributes,
    input_argument,
    load_spec,
    plain_errors,
    run_options,
    spec_argument,
)
from lake_pipeline.config.file import config_path
from lake_pipeline.workbench import report
from lake_pipeline.workbench.examples import Outcome, run_examples
from lake_pipeline.workbench.project import NoContext, Project, examples_file
from lake_pipeline.workbench.text import BadJson, parse, pretty, visible

_FIRST_RECORD = "lake-pipeline read FILE --feed FEED | lake-pipeline jolt explain SPEC --line 1"
_ONE_RECORD = f"""INPUT is a list, but the views run this spec on one record at a time. For a file's first record:
  {_FIRST_RECORD}"""
_DIFF_COLOURS = {"-": "red", "+": "green", "@": "cyan"}


@click.command()
@spec_argument
@input_argument
@click.option("--line", type=click.IntRange(1), metavar="N", help="INPUT is JSON Lines: explain this line of it.")
@click.option("--view", metavar="FEED/VIEW", help="Use this view's lookups. Default: the view that uses SPEC.")
@run_options
@click.option("--json", "as_json", is_flag=True, help="Print the explanation as JSON.")
def explain(
    spec: Path,
    source: BufferedReader,
    line: int | None,
    view: str | None,
    context: Any,
    attributes: dict[str, str],
    as_json: bool,
) -> None:
    """Show what each step makes, and what it leaves out.

    Prints the document after each step, the rules that did nothing, and the input that no shift rule took.
    """
    if view and context is not None:
        raise click.UsageError("Give --context or --view, not both.")
    lake, compiled = _project(), load_spec(spec)
    attributes = complete_attributes(compiled, attributes, source)
    context = _lookups(lake, spec, view) if context is None else context
    document = _document(source, line)
    with plain_errors():
        explanation = compiled.explain(document, context, attributes)
        if as_json:
            click.echo(pretty(report.as_json(explanation)))
        for step in () if as_json else explanation.steps:
            click.secho(f"Step {step.step} ({step.operation})", bold=True)
            lines = report.step_lines(step)
            click.echo("\n".join(click.style(text, "yellow") if is_finding else text for text, is_finding in lines))
    if isinstance(document, list) and {user.scope for user in lake.views_using(spec).values()} == {"record"}:
        click.echo(_ONE_RECORD, err=True)
    if explanation.error:
        raise click.ClickException(visible(explanation.error))


@click.command()
@click.argument("places", metavar="[PATH]...", nargs=-1, type=click.Path(exists=True, path_type=Path))
def test(places: tuple[Path, ...]) -> None:
    """Run the examples kept beside the specs.

    The examples of NAME.json are in NAME.examples.json. PATH is a spec or a folder; by default, jolt_specs/ and the
    specs of all views are tested.
    """
    lake = _project()
    counts = Counter(passed=0, failed=0)
    for spec in lake.specs(places):
        name, outcomes = lake.name(spec), list(run_examples(lake, spec))
        if not outcomes and spec.absolute() in map(Path.absolute, places):
            outcomes = [Outcome("", f"it has no examples: write them in {lake.name(examples_file(spec))}")]
        if not outcomes:
            click.echo(f"{click.style('none', 'yellow')}  {visible(name)} has no examples")
            counts["without examples"] += 1
        for outcome in outcomes:
            _print_outcome(name, outcome)
            counts["passed" if outcome.passed else "failed"] += 1
    if not counts["passed"] + counts["failed"]:
        searched = ", ".join(map(str, places or [lake.spec_folder]))
        raise click.ClickException(
            f"No examples were found in {searched}. Those of NAME.json go in NAME.examples.json."
        )
    click.echo(", ".join(f"{count} {kind}" for kind, count in counts.items()))
    raise click.exceptions.Exit(1 if counts["failed"] else 0)


@click.command()
@click.option("--port", default=3030, show_default=True, type=click.IntRange(0, 65535), help="0 picks a free one.")
@click.option(
    "--timeout",
    default=5.0,
    show_default=True,
    type=click.FloatRange(0.1, 3600),
    metavar="SECONDS",
    help="Stop a run after this long.",
)
def playground(port: int, timeout: float) -> None:
    """Try specs on a local web page, as you type."""
    from lake_pipeline.workbench.playground.server import listen

    lake = _project()
    with ExitStack() as stack, suppress(KeyboardInterrupt):
        try:
            server = stack.enter_context(listen(lake, port, timeout))
        except OSError as error:
            reason = os.strerror(error.errno or 0)
            raise project.WrongSetup(f"Port {port} cannot be used ({reason}); try --port.") from None
        click.echo(f"The playground is at {server.url}")
        click.echo("Ctrl-C stops it.", err=True)
        server.serve_forever()


def _project() -> Project:
    """The lake in force, with its plugins loaded, or the working folder where there is none."""
    path = project.path()
    if not path.exists() and path == config_path("lake.yaml"):
        return Project(path.parent)
    config = project.config()
    with plain_errors():
        project.load_plugins()
    return Project(config.folder, config)


def _lookups(lake: Project, spec: Path, view: str | None) -> Any:
    try:
        view = view or lake.view_of(spec)
        lookups = lake.lookups(view)
    except NoContext as error:
        raise project.WrongSetup(str(error)) from None
    if lookups:
        click.echo(f"The context is the lookups of {view}: {', '.join(lookups)}", err=True)
    return lookups


def _document(source: BufferedReader, line: int | None) -> Any:
    name = getattr(source, "name", "<stdin>")
    content = source.read() if line is None else next(islice(source, min(line, sys.maxsize) - 1, None), None)
    if content is None:
        raise click.BadParameter(f"{name} has no line {line}", param_hint="--line")
    try:
        return parse(content)
    except BadJson as error:
        hint = ". If it is JSON Lines, add --line N." * ("more follows" in error.message)
        if not content.lstrip().startswith((b"{", b"[")):
            hint = f". For another format: {_FIRST_RECORD}"
        fault = f"line {line}: {error.message}" if line else f"{error}{hint}"
        raise click.ClickException(f"{name}: {fault}") from None


def _print_outcome(spec: str, outcome: Outcome) -> None:
    verdict = click.style("ok  ", "green") if outcome.passed else click.style("FAIL", "red", bold=True)
    click.echo(f"{verdict}  {visible(': '.join(filter(None, [spec, outcome.example])))}")
    if outcome.error:
        click.echo(f"      {visible(outcome.error)}")
    for line in ("- expected", "+ actual", *outcome.diff) if outcome.diff else ():
        click.secho(f"      {line}", fg=_DIFF_COLOURS.get(line[0]))
