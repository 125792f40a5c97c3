"""Example inputs and expected outputs, kept in `<spec>.examples.json` beside each spec."""

import codecs
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import msgspec

from lake_pipeline import jolt
from lake_pipeline.workbench.diff import diff
from lake_pipeline.workbench.project import NoContext, Project, examples_file
from lake_pipeline.workbench.text import BadJson, parse


class BadExamples(Exception):
    """An examples file cannot be used; the text names it."""


class Example(msgspec.Struct, forbid_unknown_fields=True):
    """Documents stay JSON text until they are run, so that the playground shows them as they were written."""

    input: msgspec.Raw
    expected: msgspec.Raw
    name: str = ""
    attributes: dict[str, str] = {}
    context: msgspec.Raw = msgspec.Raw()  # in place of a view's lookups
    view: str | None = None
    ordered: bool = False  # whether the order of keys counts


class Outcome(NamedTuple):
    example: str  # empty when the spec or its examples file is at fault
    error: str | None = None
    diff: tuple[str, ...] = ()

    @property
    def passed(self) -> bool:
        return not self.error and not self.diff


def read_examples(project: Project, spec: Path) -> list[Example]:
    """Empty only where the spec has no examples file."""
    file = examples_file(spec)
    if not file.exists():
        return []
    try:
        content = file.read_bytes().removeprefix(codecs.BOM_UTF8)
        is_list = isinstance(parse(content), list)
        examples = msgspec.json.decode(content if is_list else b"[%b]" % content, type=list[Example])
    except (BadJson, msgspec.ValidationError) as error:
        raise BadExamples(f"{project.name(file)}: {error}") from None
    except OSError as error:
        raise BadExamples(f"{project.name(file)}: {error.strerror}") from None
    if not examples:
        raise BadExamples(f"{project.name(file)}: it holds no example")
    for number, example in enumerate(examples, 1):
        example.name = example.name or f"example {number}"
        if fault := _fault(example):
            raise BadExamples(f"{project.name(file)}: {example.name}: {fault}")
    return examples


def run_examples(project: Project, spec: Path) -> Iterator[Outcome]:
    try:
        if not (examples := read_examples(project, spec)):
            return
        transform = jolt.load(spec)
    except (BadExamples, jolt.SpecError) as error:
        yield Outcome("", str(error))
    except OSError as error:
        yield Outcome("", f"it has examples, but cannot be read: {error.strerror}")
    else:
        yield from (_run(project, spec, transform, example) for example in examples)


def _run(project: Project, spec: Path, transform: jolt.Transform, example: Example) -> Outcome:
    for name in sorted(transform.attributes - example.attributes.keys()):
        return Outcome(example.name, f'the spec uses ${{{name}}}: add "attributes": {{"{name}": "..."}}')
    try:
        given = bytes(example.context)
        context = parse(given) if given else project.lookups(example.view or project.view_of(spec))
        actual = transform.document(bytes(example.input), context, example.attributes)
        actual = jolt.decode(jolt.encode(actual))  # as a view would write it
        return Outcome(example.name, diff=tuple(diff(parse(bytes(example.expected)), actual, example.ordered)))
    except (NoContext, jolt.TransformError) as error:
        return Outcome(example.name, str(error))


def _fault(example: Example) -> str | None:
    for name in sorted(example.attributes.keys() - set(jolt.ATTRIBUTES)):
        return f"there is no attribute {name!r}; the attributes are {', '.join(jolt.ATTRIBUTES)}"
    return 'give "context" or "view", not both' if example.context and example.view else None
