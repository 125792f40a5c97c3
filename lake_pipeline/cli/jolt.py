"""`jolt transform`, and the pieces that the other jolt commands share."""

import gc
import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from io import BufferedReader
from pathlib import Path
from typing import Any, TypeVar

import click

from lake_pipeline import jolt
from lake_pipeline.cli import project

Command = TypeVar("Command", bound=Callable[..., Any])

_BOM = b"\xef\xbb\xbf"
_CHUNK = 1 << 16  # its documents stay in the processor's cache

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
spec_argument = click.argument("spec", type=FILE)
input_argument = click.argument("source", metavar="[INPUT]", type=click.File("rb"), default="-")


def _read_context(_context: click.Context, _option: click.Parameter, path: Path | None) -> Any:
    return read_json(path.read_bytes(), path) if path else None


def _read_attributes(_context: click.Context, _option: click.Parameter, pairs: Sequence[str]) -> dict[str, str]:
    for name, equals, _ in (pair.partition("=") for pair in pairs):
        if not equals or name not in jolt.ATTRIBUTES:
            raise click.BadParameter(f"write NAME=VALUE, where NAME is one of {', '.join(jolt.ATTRIBUTES)}")
    return dict(pair.split("=", 1) for pair in pairs)


def run_options(command: Command) -> Command:
    """--context and --attribute, which arrive as `context` (a JSON value) and `attributes` (a dict)."""
    context = click.option("--context", type=FILE, callback=_read_context, help="A JSON file for ^ to read.")
    attribute = click.option(
        "--attribute",
        "attributes",
        multiple=True,
        metavar="NAME=VALUE",
        callback=_read_attributes,
        help="The value of ${NAME}; may be repeated. ${filename} is INPUT's name by default.",
    )
    return context(attribute(command))


@contextmanager
def plain_errors(where: object = None) -> Iterator[None]:
    """A fault in a spec, or in the document at `where`, as a message and exit status 1."""
    try:
        yield
    except jolt.SpecError as error:
        raise click.ClickException(str(error)) from None
    except jolt.TransformError as error:
        raise click.ClickException(f"{where}: {error}" if where else str(error)) from None


def load_spec(path: Path) -> jolt.Transform:
    """Compile a spec file, with the plugins of the lake in force."""
    with plain_errors():
        project.load_plugins()
        return jolt.load(path)


def read_json(content: bytes, name: object) -> Any:
    with plain_errors(name):
        return jolt.decode(content.removeprefix(_BOM))


def complete_attributes(spec: jolt.Transform, given: dict[str, str], source: BufferedReader) -> dict[str, str]:
    """The given attributes and the input's name. One that the spec uses and nobody gave is a usage error."""
    is_file = Path(_name(source)).is_file()
    attributes = {"filename": Path(source.name).name, **given} if is_file else given
    for name in sorted(spec.attributes - attributes.keys()):
        raise click.UsageError(f"The spec uses ${{{name}}}: add --attribute {name}=VALUE.")
    return attributes


@click.command()
@spec_argument
@input_argument
@click.option("--lines", is_flag=True, help="INPUT is JSON Lines: stream it, and write a line for each document.")
@run_options
def transform(spec: Path, source: BufferedReader, lines: bool, context: Any, attributes: dict[str, str]) -> None:
    """Transform a JSON document, from INPUT or standard input."""
    compiled = load_spec(spec)
    attributes = complete_attributes(compiled, attributes, source)
    if lines:
        _stream(compiled, source, context, attributes)
        return
    content = source.read().removeprefix(_BOM)
    try:
        result = compiled.document(content, context, attributes)
        sys.stdout.buffer.write(jolt.encode(result, indent=2 * sys.stdout.isatty()) + b"\n")
    except jolt.TransformError as error:
        hint = ". If it is JSON Lines, add --lines." if "trailing characters" in str(error) else ""
        raise click.ClickException(f"{_name(source)}: {error}{hint}") from None


def _stream(spec: jolt.Transform, source: BufferedReader, context: Any, attributes: dict[str, str]) -> None:
    output, lines_done = sys.stdout.buffer, 0
    gc.set_threshold(100_000)  # more containers than a chunk has, so the collector runs only if cycles pile up
    for chunk in _whole_lines(source):
        chunk = chunk if lines_done else chunk.removeprefix(_BOM)
        try:
            output.write(jolt.encode_lines(spec.lines(chunk, context, attributes, raw=True)))
        except jolt.TransformError as error:
            lines = chunk.split(b"\n")
            failed = [number for number, line in enumerate(lines) if line.strip()][: (error.record or 0) + 1][-1]
            _write_good_lines(spec, lines[:failed], context, attributes)
            raise click.ClickException(f"{_name(source)}, line {lines_done + failed + 1}: {error}") from None
        output.flush()
        lines_done += jolt.count_lines(chunk)


def _whole_lines(source: BufferedReader) -> Iterator[bytes]:
    """The lines that have arrived, without waiting for more."""
    pending: list[bytes | memoryview] = []
    while block := source.read1(_CHUNK):
        if end := block.rfind(b"\n") + 1:
            yield b"".join([*pending, memoryview(block)[:end]])
            pending.clear()
        pending.append(block[end:])
    if any(pending):
        yield b"".join(pending)


def _write_good_lines(spec: jolt.Transform, lines: list[bytes], context: Any, attributes: dict[str, str]) -> None:
    with plain_errors():
        sys.stdout.buffer.write(jolt.encode_lines(spec.lines(b"\n".join(lines), context, attributes)))


def _name(source: BufferedReader) -> str:
    return str(getattr(source, "name", "<stdin>"))
