"""The ways to run a spec, each giving JSON text: to Python, 1 == 1.0 == True and key order does not count."""

import json

from lake_pipeline import jolt


def as_text(value, sort_keys=False):
    return json.dumps(json.loads(jolt.encode(value)), sort_keys=sort_keys)


def line(document):
    return json.dumps(document, separators=(",", ":"), ensure_ascii=False).encode() + b"\n"


def explained(transform, document, context):
    explanation = transform.explain(document, context)
    if explanation.error:
        raise jolt.TransformError(explanation.error)
    return explanation.output


WAYS = {
    "call": lambda transform, document, context: transform(document, context),
    "lines": lambda transform, document, context: transform.lines(line(document), context)[0],
    "raw lines": lambda transform, document, context: transform.lines(line(document), context, raw=True)[0],
    "explain": explained,
}


def outcomes(transform, document, context=None, sort_keys=False):
    found = {}
    for name, run in WAYS.items():
        try:
            found[name] = as_text(run(transform, document, context), sort_keys)
        except jolt.TransformError:
            found[name] = "transform error"
    return found


def step(operation, spec=None):
    return [{"operation": operation, "spec": spec}]


def modify(spec):
    return jolt.compile(step("modify-overwrite", spec))
