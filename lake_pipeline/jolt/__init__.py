"""JOLT as Apache NiFi runs it, compiled to Python.

A spec passes through `syntax` (parse and check), `analysis` (what a shift reads, and where its writes can meet) and
`emit` (Python source). The generated code calls `runtime` and `functions`.
"""

from lake_pipeline.jolt.codec import count_lines, decode, encode, encode_lines, read_fraction
from lake_pipeline.jolt.errors import SpecError, TransformError
from lake_pipeline.jolt.explanation import Explanation, IdleRule, StepReport
from lake_pipeline.jolt.plugins import function, load_plugins, operation
from lake_pipeline.jolt.syntax.attributes import ATTRIBUTES
from lake_pipeline.jolt.transform import Transform, compile, explain, load, loads
from lake_pipeline.jolt.values import MISSING

VERSION = 3  # raised when a spec's output would change, which makes every view stale

__all__ = [
    "ATTRIBUTES",
    "MISSING",
    "VERSION",
    "Explanation",
    "IdleRule",
    "SpecError",
    "StepReport",
    "Transform",
    "TransformError",
    "compile",
    "count_lines",
    "decode",
    "encode",
    "encode_lines",
    "explain",
    "function",
    "load",
    "load_plugins",
    "loads",
    "operation",
    "read_fraction",
]
