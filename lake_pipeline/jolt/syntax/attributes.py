"""`${filename}` and its kin.

Before a spec string is parsed, each attribute in it becomes one marker character that means nothing in JOLT. The
generated code puts the values in, so they are never parsed. The markers are lone surrogates, which no valid text holds.
"""

import re
from collections.abc import Callable, Mapping

from lake_pipeline.jolt.errors import SpecError, nearest

ATTRIBUTES = ("filename", "uuid", "feed", "partition_date")
DOLLAR = "\ud8ff"  # the first character of an escaped `$${...}`

_NAMES = {chr(0xD800 + number): name for number, name in enumerate(ATTRIBUTES)}
_MARKERS = {name: marker for marker, name in _NAMES.items()}
_MARKER = re.compile("[\ud800-\ud8ff]")
_SURROGATE = re.compile("[\ud800-\udfff]")
_REFERENCE = re.compile(r"(\$++)(?:\{([^}]*+)(\})?)?")


def mark(text: str) -> str:
    if _SURROGATE.search(text):
        raise SpecError("the text holds half of a surrogate pair", "Write the whole character.")

    def replace(found: re.Match[str]) -> str:
        dollars, name, closed = found.groups()
        if not closed:
            return found[0]
        pairs, is_reference = divmod(len(dollars), 2)
        if not is_reference:
            return DOLLAR * pairs + f"{{{name}}}"
        if f"(?<{name}>" in text:  # a group of the regular expression in this `replaceAll`
            return found[0]
        return DOLLAR * pairs + _marker(name.strip())

    return _REFERENCE.sub(replace, text) if "${" in text else text


def _marker(name: str) -> str:
    if name in _MARKERS:
        return _MARKERS[name]
    if ":" in name or "(" in name:
        hint = "Write the attribute alone and use a modify function, as in =toUpper('${filename}')."
        raise SpecError(f"${{{name}}} calls a NiFi expression function, and those are not supported", hint)
    known = f"The attributes are {', '.join(ATTRIBUTES)}; write $${{{name}}} for the text itself."
    raise SpecError(f"there is no attribute ${{{name}}}", f"{nearest(name, ATTRIBUTES)} {known}".lstrip())


def is_fixed(text: str) -> bool:
    return not _MARKER.search(text)


def names_in(text: str) -> set[str]:
    return {name for marker, name in _NAMES.items() if marker in text}


def fill(text: str, values: Mapping[str, str], quote: Callable[[str], str] = str) -> str:
    return _MARKER.sub(lambda found: quote("$" if found[0] == DOLLAR else values[_NAMES[found[0]]]), text)


def unmark(text: str) -> str:
    """The text as it was written, for a message."""
    return fill(text.replace(DOLLAR, "$$"), {name: f"${{{name}}}" for name in ATTRIBUTES})
