"""The ways to fail, and the place in a spec that they point to."""

from collections.abc import Iterable
from typing import NamedTuple


class Place(NamedTuple):
    step: int  # from 1
    operation: str = ""
    path: tuple[str, ...] = ()  # the keys below the step's "spec", as they were written

    def below(self, key: str) -> "Place":
        return Place(self.step, self.operation, (*self.path, key))

    def __str__(self) -> str:
        operation = f" ({self.operation})" if self.operation else ""
        return f"step {self.step}{operation}" + (", at " + " > ".join(self.path) if self.path else "")


class SpecError(Exception):
    """A spec or plugin cannot be used. `line` and `column` count from 1, and are set when the spec came as text."""

    def __init__(self, message: str, hint: str = "", place: Place | None = None, file: str | None = None) -> None:
        super().__init__(message)
        self.message, self.hint, self.place, self.file = message, hint, place, file
        self.line: int | None = None
        self.column: int | None = None

    @property
    def step(self) -> int | None:
        return self.place.step if self.place else None

    @property
    def path(self) -> tuple[str, ...]:
        return self.place.path if self.place else ()

    def __str__(self) -> str:
        position = ":".join(str(part) for part in (self.file, self.line, self.column) if part)
        fault = ": ".join(str(part) for part in (position, self.place, self.message) if part)
        return f"{fault}. {self.hint}".rstrip().encode(errors="backslashreplace").decode()


class TransformError(Exception):
    """A document cannot be transformed. `record` is its index from 0 within a chunk, or None."""

    def __init__(self, message: str, record: int | None = None) -> None:
        super().__init__(message)
        self.record = record


class Misjudged(Exception):
    """Fast code took for granted what a document has now disproved. The document is run again without that."""


def nearest(name: str, names: Iterable[str]) -> str:
    """A hint that names the closest of `names`, or nothing when none is close."""
    from difflib import get_close_matches

    by_lower = {known.lower(): known for known in names}
    close = get_close_matches(name[:100].lower(), by_lower, n=1)
    return f"Did you mean {by_lower[close[0]]}?" if close else ""
