"""One function for a whole chain, which takes a list of documents to the list of their results."""

from collections.abc import Callable
from enum import Enum, auto
from traceback import walk_tb
from typing import Any, NamedTuple

from lake_pipeline.jolt.analysis.chain import Analysis
from lake_pipeline.jolt.analysis.shape import WHOLE, Shape
from lake_pipeline.jolt.codec import copy
from lake_pipeline.jolt.emit import in_place
from lake_pipeline.jolt.emit.code import Code
from lake_pipeline.jolt.emit.modify import Modify
from lake_pipeline.jolt.emit.shift import Shift
from lake_pipeline.jolt.errors import Place
from lake_pipeline.jolt.runtime.sorting import sort_keys, sorted_text
from lake_pipeline.jolt.syntax.rules import Step
from lake_pipeline.jolt.values import Json

_FILE = "<jolt>"
_AS_LOCALS = "dict=dict, list=list, str=str, int=int, float=float, MISSING=MISSING"  # quicker to read than globals
_IN_PLACE = {"default": in_place.default, "remove": in_place.remove, "cardinality": in_place.cardinality}


class Variant(Enum):
    FAST = auto()  # leaves out what the analysis shows to be needless; where it fails, PLAIN decides
    PLAIN = auto()  # makes every check
    TRACED = auto()  # plain, and tells a Trace what it does


class Program(NamedTuple):
    run: Callable[[list[Json], Any, Any, Any, bool], list[Json]]  # it may change the documents
    source: str
    attributes: frozenset[str]
    context_keys: frozenset[str]
    places: list[Place | None]  # of each line

    def place_of(self, error: Exception) -> Place | None:
        lines = [line for frame, line in walk_tb(error.__traceback__) if frame.f_globals is self.run.__globals__]
        return self.places[lines[-1] - 1] if lines else None


def generate(steps: list[Step], analysis: Analysis, variant: Variant, shape: Shape = WHOLE) -> Program:
    """`shape` is how the documents are decoded."""
    code, optimise = Code(tracing=variant is Variant.TRACED), variant is Variant.FAST
    code.line("results = []")
    with code.block("for document in documents"):
        code.per_document = code.gap()
        for step in steps:
            code.place = step.place
            if step.kind == "shift":
                Shift(code, analysis.plans[step.place.step], optimise, shape if step is steps[0] else WHOLE).emit()
            elif step.kind == "modify":
                Modify(code, step, optimise).emit()
            elif step.kind == "sort" and step is steps[-1]:
                code.line(f"document = {code.use(sorted_text)}(document) if raw else {_whole_document(code, step)}")
            elif step.kind in _IN_PLACE:
                _IN_PLACE[step.kind](code, step.rules)
            else:
                code.line(f"document = {_whole_document(code, step)}")
            if code.tracing:
                code.place = step.place
                code.line("trace.finish_step(document)")
        code.line("results.append(document)")
    code.line("return results")
    lines = code.render(f"def run(documents, context, attributes, trace, raw, {_AS_LOCALS})")
    source = "".join(line.text + "\n" for line in lines)
    exec(compile(source, _FILE, "exec"), code.globals)
    places = [line.place for line in lines]
    return Program(code.globals["run"], source, frozenset(code.attributes), frozenset(code.context_keys), places)


def _whole_document(code: Code, step: Step) -> str:
    if step.kind == "custom":
        operation, spec = step.options
        return f"{code.use(operation)}(document, {code.use(copy)}({code.value(spec)}))"
    return f"{code.use(sort_keys if step.kind == 'sort' else getattr(step.options, step.kind))}(document)"
