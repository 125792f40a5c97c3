"""What a reader raises when the fault is the file's, and the pieces that its messages share."""

from collections.abc import Iterable


class Rejected(Exception):
    """The file is damaged or ambiguous. The text names the place, the cause and the option that settles it."""


class TooLarge(Rejected):
    """The file is past one of the stated limits."""


def shown(text: str, limit: int = 60) -> str:
    """Text from a file, fit for a message: short, quoted, and with control characters escaped."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def listed(texts: Iterable[str], limit: int = 20) -> str:
    every = list(texts)
    more = f" and {len(every) - limit} more" if len(every) > limit else ""
    return ", ".join(map(shown, every[:limit])) + more


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"
