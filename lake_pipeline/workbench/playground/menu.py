"""The project's specs and examples, as the page offers them. They are read anew for every page load."""

from pathlib import Path
from typing import Any

import msgspec

from lake_pipeline.workbench.examples import BadExamples, Example, read_examples
from lake_pipeline.workbench.project import NoContext, Project


def menu(project: Project) -> dict[str, Any]:
    return {
        "specs": [_spec(project, spec) for spec in project.specs()],
        "views": {name: list(view.lookups) for name, view in project.views.items() if view.lookups},
    }


def _spec(project: Project, spec: Path) -> dict[str, Any]:
    text, view, examples, notices = "", None, [], []
    try:
        text = spec.read_text(encoding="utf-8-sig")
    except OSError as error:
        notices.append(f"{project.name(spec)}: {error.strerror}")
    except UnicodeDecodeError:
        notices.append(f"{project.name(spec)} is not UTF-8 text")
    try:
        examples = read_examples(project, spec)
    except BadExamples as error:
        notices.append(str(error))
    try:
        view = project.view_of(spec)
    except NoContext as error:
        if not examples or not all(example.view or example.context for example in examples):
            notices.append(str(error))
    offered = [_example(example, view) for example in examples]
    return {"name": project.name(spec), "text": text, "view": view, "examples": offered, "notices": notices}


def _example(example: Example, view: str | None) -> dict[str, Any]:
    return {
        "name": example.name,
        "input": _indented(example.input),
        "expected": _indented(example.expected),
        "context": _indented(example.context),
        "attributes": example.attributes,
        "view": None if example.context else example.view or view,
        "ordered": example.ordered,
    }


def _indented(document: msgspec.Raw) -> str:
    return msgspec.json.format(bytes(document), indent=2).decode() if document else ""
