"""JSON as people type it and read it."""

import codecs
import json
from typing import Any

from lake_pipeline import jolt


class BadJson(Exception):
    """`line` and `column` count from 1, and are None for a fault that has no one place."""

    def __init__(self, message: str, line: int | None = None, column: int | None = None) -> None:
        super().__init__(f"line {line}, column {column}: {message}" if line else message)
        self.message, self.line, self.column = message, line, column


def parse(content: bytes) -> Any:
    content = content.removeprefix(codecs.BOM_UTF8)
    try:
        return jolt.decode(content)
    except jolt.TransformError as error:
        raise _located(content) or BadJson(str(error)) from None


def pretty(value: Any) -> str:
    return jolt.encode(value, indent=2).decode()


def visible(line: str) -> str:
    """The line with escapes for what a terminal would hide or obey, such as a no-break space or a colour code."""
    return line if line.isprintable() else "".join(c if c.isprintable() else json.dumps(c)[1:-1] for c in line)


def _located(content: bytes) -> BadJson | None:
    """The standard parser is slower than ours, but names the line and what it expected there."""
    try:
        json.loads(content.decode())
    except json.JSONDecodeError as error:
        fault = "more follows the first document" if error.msg == "Extra data" else error.msg.removesuffix(" at")
        return BadJson(f"not valid JSON: {fault}", error.lineno, error.colno)
    except (ValueError, RecursionError):
        pass
    return None
