"""A compiled spec, and the ways to get one."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path

from lake_pipeline.jolt import codec
from lake_pipeline.jolt.analysis.chain import analyse
from lake_pipeline.jolt.analysis.reads import EVERYTHING
from lake_pipeline.jolt.analysis.shape import WHOLE, Style, shape_of
from lake_pipeline.jolt.collector import uncollected
from lake_pipeline.jolt.emit.chain import Program, Variant, generate
from lake_pipeline.jolt.errors import Misjudged, SpecError, TransformError
from lake_pipeline.jolt.explanation import Explanation, Trace
from lake_pipeline.jolt.reader import Reader
from lake_pipeline.jolt.syntax import text as spec_text
from lake_pipeline.jolt.syntax.chain import parse
from lake_pipeline.jolt.template import is_repeatable, template_of
from lake_pipeline.jolt.values import Json

Context = dict[str, Json] | None
Attributes = Mapping[str, str] | None

_SPACED = re.compile(rb'(?:"(?:[^"\\]++|\\.)*+"|[^" ]++)*+ ')  # a space outside of strings


class Transform:
    """Call it with a document. Calls change neither their arguments nor one another's results."""

    def __init__(self, spec: Json, name: str | None = None) -> None:
        self.name = name
        with _naming(name):
            self._steps = parse(spec)
            self._analysis = analyse(self._steps)
            self._fast = generate(self._steps, self._analysis, Variant.FAST)
        self._ways: dict[Style | None, tuple[Reader, Program]] = {}
        self.source = self._fast.source
        self.attributes = self._fast.attributes
        self.context_keys = self._fast.context_keys

    def __call__(self, document: Json, context: Context = None, attributes: Attributes = None) -> Json:
        result = self._one(lambda: codec.copy(document), context, attributes)
        codec.encode(result)  # the quickest way to find a cycle
        return result

    def document(self, text: bytes, context: Context = None, attributes: Attributes = None) -> Json:
        """The result for one document that is still JSON text, which saves copying it."""
        return self._one(lambda: codec.decode(text), context, attributes)

    @uncollected
    def lines(
        self,
        chunk: bytes,
        context: Context = None,
        attributes: Attributes = None,
        *,
        raw: bool = False,
        sound: bool = False,
    ) -> list[Json]:
        """One result for each line of JSON Lines that is not blank.

        `raw` is faster, for results that are only to be encoded: an object among them, or any value inside one, may
        then be a `msgspec.Raw`. A result, or an item of one, that is a list or null is always a `list` or None.
        `sound` is faster too, for a chunk that is known to be UTF-8 with one document on each line.
        """
        self._require(attributes)
        for reader, program in self._attempts(raw and _is_compact(chunk)):
            try:
                documents = reader.read(chunk)
                if sound or _is_sound(len(documents), chunk):
                    return program.run(documents, context, attributes, None, raw)
            except (ValueError, Misjudged):
                continue
            except Exception:
                break  # it is met again below, where its record is known
        results = []
        for record, line in enumerate(_filled_lines(chunk)):
            try:
                results.append(self._run(self._plain, codec.decode(line), context, attributes))
            except TransformError as error:
                error.record = record
                raise
        return results

    def template(
        self, names: Sequence[str], context: Context = None, attributes: Attributes = None
    ) -> list[str] | None:
        """The line that `lines` with `raw` gives for any record of just these fields, if only their values vary in it.

        It is JSON text and field names by turns: `['{"order":', "id", "}\\n"]`. The result is always one object.
        """
        if not is_repeatable(self._steps):
            return None
        reader, program = next(self._attempts(raw=True))
        try:
            self._require(attributes)
            return template_of(names, reader, lambda records: program.run(records, context, attributes, None, True))
        except Exception:
            return None  # `lines` finds another way, or reports it with its record

    def explain(self, document: Json, context: Context = None, attributes: Attributes = None) -> Explanation:
        """Run with tracing. A failure is reported in the result, beside the steps that came before it."""
        trace = Trace(self._steps, document)
        try:
            self._require(attributes)
            self._run(self._traced, codec.copy(document), context, attributes, trace)
        except TransformError as error:
            return Explanation(trace.reports, None, str(error))
        return Explanation(trace.reports, trace.reports[-1].output, None)

    @cached_property
    def fields(self) -> frozenset[str] | None:
        """The top-level fields on which a result can depend; None if they cannot be named."""
        return frozenset(shape_of(self._analysis.reads, Style(raw=False, structs=True)).fields) or None

    @cached_property
    def _plain(self) -> Program:
        return generate(self._steps, self._analysis, Variant.PLAIN)

    @cached_property
    def _traced(self) -> Program:
        return generate(self._steps, self._analysis, Variant.TRACED)

    def _attempts(self, raw: bool) -> Iterator[tuple[Reader, Program]]:
        """From the way that decodes least to the one that fits every document."""
        structs = self._steps[0].kind == "shift"
        for style in [Style(True, structs)] * raw + [Style(False, structs), None]:
            if style not in self._ways:
                reader = Reader(self._analysis.reads, style) if style else Reader([EVERYTHING], Style(False, False))
                own_code = structs and reader.shape is not WHOLE
                program = generate(self._steps, self._analysis, Variant.FAST, reader.shape) if own_code else self._fast
                self._ways[style] = reader, program
            yield self._ways[style]

    @uncollected
    def _one(self, fresh_document: Callable[[], Json], context: Context, attributes: Attributes) -> Json:
        self._require(attributes)
        document = fresh_document()
        try:
            return self._fast.run([document], context, attributes, None, False)[0]
        except Exception:
            return self._run(self._plain, fresh_document(), context, attributes)

    def _require(self, attributes: Attributes) -> None:
        for name in self.attributes:
            if not attributes or not isinstance(attributes.get(name), str):
                raise TransformError(f"the spec uses ${{{name}}}, and no text was given for it")

    def _run(
        self, program: Program, document: Json, context: Context, attributes: Attributes, trace: Trace | None = None
    ) -> Json:
        try:
            return program.run([document], context, attributes, trace, False)[0]
        except Exception as error:
            reason = codec.TOO_DEEP if isinstance(error, RecursionError) else str(error) or repr(error)
            parts = self.name, program.place_of(error), reason
            raise TransformError(": ".join(str(part) for part in parts if part)) from error


def compile(spec: Json, *, name: str | None = None) -> Transform:
    """Compile a chain, or a bare shift spec. `name` is the file that errors name."""
    return Transform(spec, name)


def loads(text: str, name: str | None = None) -> Transform:
    """Compile a spec's JSON text, which may hold comments."""
    with _naming(name), spec_text.read(text) as spec:
        return Transform(spec, name)


def load(path: Path | str) -> Transform:
    try:
        return loads(Path(path).read_text(encoding="utf-8"), str(path))
    except UnicodeDecodeError:
        raise SpecError("the spec is not UTF-8 text", "Save it as UTF-8.", file=str(path)) from None


def explain(spec: Json, document: Json, context: Context = None, attributes: Attributes = None) -> Explanation:
    """The document after each step, and what the spec left out. `spec` may be a Transform already."""
    return (spec if isinstance(spec, Transform) else Transform(spec)).explain(document, context, attributes)


@contextmanager
def _naming(file: str | None) -> Iterator[None]:
    try:
        yield
    except SpecError as error:
        error.file = file
        raise
    except RecursionError:
        raise SpecError("the spec is nested too deeply", file=file) from None


def _is_compact(chunk: bytes) -> bool:
    """Text that is passed on keeps its spaces, which would look odd in compact output."""
    return not _SPACED.match(chunk, 0, 256)


def _filled_lines(chunk: bytes) -> list[bytes]:
    return [line for line in chunk.split(b"\n") if line.strip()]


def _is_sound(documents: int, chunk: bytes) -> bool:
    """The decoder takes any bytes in what it skips, and any white space between documents."""
    if not chunk.isascii():
        chunk.decode()
    return documents == codec.count_lines(chunk) or documents == len(_filled_lines(chunk))
