"""Java's regular expressions on Python's engine. ValueError is for what Java refuses as well."""

import re
import sys
import unicodedata
import warnings
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial
from itertools import groupby
from typing import NoReturn

from lake_pipeline.jolt.functions.registry import Unsupported

_TOKEN = re.compile(
    r"""\\Q.*?(?:\\E|\Z) | \\[pP](?:\{[^}]*\}|.) | \\k<\w+> | \\x\{\w+\} | \\x.. | \\u.... | \\0[0-3]?[0-7]{1,2}
      | \\c. | \\.? | \(\?(?:<\w+>|<?[=!]|>) | \(\?[a-zA-Z]*(?:-[a-zA-Z]*)?[:)]
      | \{\d+(?:,\d*)?\} | \[\^? | && | .""",
    re.DOTALL | re.VERBOSE,
)
_BREAKS = r"\n\r\x85\u2028\u2029"
_END = r"(?=(?:\r\n|(?<!\r)\n|[\r\x85\u2028\u2029])?\Z)"
_ATOMS = {r"\z": r"\Z", r"\Z": _END, r"\R": rf"(?:\r\n|[\v\f{_BREAKS}])"}
_BEHIND = {"(?<=": ")|(?<=", "(?<!": ")(?<!"}  # what its | becomes: Python needs one width in each
_SETS = {"h": r" \t\xa0\u1680\u180e\u2000-\u200a\u202f\u205f\u3000", "v": rf"\v\f{_BREAKS}"}
_POSIX = {
    "Lower": "a-z", "Upper": "A-Z", "ASCII": r"\x00-\x7f", "Alpha": "a-zA-Z", "Digit": "0-9", "Alnum": "a-zA-Z0-9",
    "Punct": r"!-/:-@\[-`{-~", "Graph": "!-~", "Print": " -~", "Blank": r" \t", "Cntrl": r"\x00-\x1f\x7f",
    "XDigit": "0-9a-fA-F", "Space": r"\s", "InBasicLatin": r"\x00-\x7f",
    "InCombiningDiacriticalMarks": r"\u0300-\u036f",
}  # fmt: skip
_CATEGORY_ALIASES = {"Letter": "L", "Digit": "Nd", "Punctuation": "P", "Control": "Cc"}
_AFTER_SET = re.compile(r"(?:^|(?<!\\)\\[dswDSW])\Z").search
_MAY_PREFER_EMPTY = re.compile(r"\||[*?}]\?").search
_ONE_CLASS = re.compile(r"(?:\[(?:[^][\\]|\\[^QEc])+\]|\\[dswDSW]|\\[pP]\{\w+\})(\+?)").fullmatch
_ONE_PLAIN_CHARACTER = re.compile(r"(?![$\\])[ -~]").fullmatch
_SPECIAL = frozenset(r"\^$.|?*+()[]{}")
_REPLACEMENT = re.compile(r"\\(.)|\$([0-9]+)|\$\{(\w+)\}|([$\\])|([^$\\]+)", re.DOTALL)


@lru_cache(256)
def translate(pattern: str) -> re.Pattern[str]:
    try:
        with warnings.catch_warnings(action="ignore"):
            text = _Translation(pattern).text()
            # After an empty match Python looks for a longer one at the same place, and Java moves on.
            return re.compile(f"(?>{text})" if _MAY_PREFER_EMPTY(pattern) else text, re.ASCII)
    except (re.error, OverflowError) as error:
        if "look-behind" in str(error):
            raise Unsupported(f"the look-behind in {pattern!r} must have one fixed width") from None
        raise ValueError(error) from None


def as_plain_text(pattern: str) -> str:
    """The one text that a pattern matches, where that is plain to see; otherwise nothing."""
    is_escaped = len(pattern) == 2 and pattern[0] == "\\" and pattern[1] in _SPECIAL
    return pattern[1] if is_escaped else pattern if _SPECIAL.isdisjoint(pattern) else ""


@lru_cache(256)
def splitter(pattern: str) -> Callable[[str], list[str]]:
    separator, compiled = as_plain_text(pattern), translate(pattern)

    def split(text: str) -> list[str]:
        parts = text.split(separator) if separator else _split_at_matches(compiled, text)
        while text and parts and not parts[-1]:
            parts.pop()
        return parts

    return split


def _split_at_matches(pattern: re.Pattern[str], text: str) -> list[str]:
    parts, start = [], 0
    for found in pattern.finditer(text):
        if found.end():
            parts.append(text[start : found.start()])
            start = found.end()
    return [*parts, text[start:]]


def replacer(pattern: str, replacement: str) -> Callable[[str], str]:
    compiled = translate(pattern)
    pieces: list[str | int] = []
    for escaped, digits, name, stray, text in _REPLACEMENT.findall(replacement):
        length = 1  # Java reads as many digits as name a group
        while length < min(len(digits), 9) and int(digits[: length + 1]) <= compiled.groups:
            length += 1
        group = int(digits[:length]) if digits else compiled.groupindex.get(name, sys.maxsize) if name else 0
        if stray or group > compiled.groups:
            return partial(compiled.sub, _refuse)  # Java minds only when something matches
        pieces += [group, digits[length:]] if digits or name else [escaped or text]
    if all(isinstance(piece, str) for piece in pieces):
        return partial(compiled.sub, "".join(map(str, pieces)).replace("\\", "\\\\"))
    template = "".join(piece.replace("%", "%%") if isinstance(piece, str) else "%s" for piece in pieces)
    groups = [piece for piece in pieces if isinstance(piece, int)]
    return partial(compiled.sub, lambda found: template % tuple([found[group] or "" for group in groups]))


def byte_table(pattern: str, replacement: str) -> tuple[bytes, bytes] | None:
    """Arguments for `bytes.translate` that do the same to ASCII text, if each character is treated on its own."""
    found = _ONE_CLASS(pattern)
    if not found or (replacement and (found[1] or not _ONE_PLAIN_CHARACTER(replacement))):
        return None
    members = bytes(code for code in range(128) if translate(pattern).match(chr(code)))
    table = bytes.maketrans(members, (replacement or " ").encode() * len(members))
    return table, b"" if replacement else members


def _refuse(_: object) -> NoReturn:
    raise ValueError("the replacement names no group")


def quote(text: str) -> str:
    """Text that stands for itself, in a pattern and in a replacement."""
    return re.sub(r"(?=\W)", r"\\", text)


class _Translation:
    def __init__(self, pattern: str) -> None:
        self._pattern = pattern
        self._tokens = self._read()

    def _read(self) -> Iterator[str]:
        for token in _TOKEN.findall(self._pattern):
            if token.startswith(r"\Q"):
                yield from (f"\\x{{{ord(character):x}}}" for character in token[2:].removesuffix(r"\E"))
            else:
                yield token

    def text(self) -> str:
        return self._group(frozenset(), nested=False)

    def _group(self, flags: frozenset[str], nested: bool, bar: str = "|") -> str:
        """Up to the closing bracket. Java's flags may change anywhere, so they are applied to each stretch."""
        stretches, stretch = [], ""
        for token in self._tokens:
            if token == ")":
                if not nested:
                    raise ValueError("a bracket is closed that was not opened")
                nested = False
                break
            if token == "|" or (token.startswith("(?") and token.endswith(")")):
                stretches += [_flagged(stretch, flags), bar if token == "|" else ""]
                stretch, flags = "", flags if token == "|" else self._changed(flags, token)
            elif token.startswith("(?") and token.endswith(":"):
                stretch += f"(?a-i:{self._group(self._changed(flags, token), nested=True)})"
            elif token in _BEHIND:
                stretch += f"(?a-i:{token}{self._group(flags, nested=True, bar=_BEHIND[token])}))"
            elif token.startswith("("):
                inside = self._group(flags, nested=True)
                stretch += re.sub(r"<(?=\w)", "P<", token) + (f"(?a-i:{inside}))" if flags else f"{inside})")
            else:
                stretch += self._atom(token, flags)
        if nested:
            raise ValueError("a bracket is not closed")
        return "".join([*stretches, _flagged(stretch, flags)])

    def _changed(self, flags: frozenset[str], token: str) -> frozenset[str]:
        on, _, off = token[2:-1].partition("-")
        if set(on + off) - set("idmsuxU"):
            raise ValueError("an unknown flag")
        if set(on) & set("dx"):
            raise Unsupported(f"the flags d and x in {self._pattern!r} are not supported")
        return (flags | set(on)) - set(off)

    def _atom(self, token: str, flags: frozenset[str]) -> str:
        if token == ".":
            return r"[\s\S]" if "s" in flags else f"[^{_BREAKS}]"
        if token == "$":
            return r"(?=(?<!\r)\n|[\r\x85\u2028\u2029]|\Z)" if "m" in flags else _END
        if token == "^" and "m" in flags:
            return r"(?:(?:\A|(?<=[\n\x85\u2028\u2029])|(?<=\r)(?!\n))(?!\Z))"
        if token == "{":
            raise ValueError("a { that starts no repetition")
        if token in ("[", "[^"):
            return self._class(token, flags)
        if token.startswith(r"\k"):
            return f"(?P={token[3:-1]})"
        if token in (r"\G", r"\X", r"\N"):
            raise Unsupported(f"{token} in {self._pattern!r} is not supported")
        return _ATOMS.get(token) or self._set(token, flags) or _character(token)

    def _class(self, opening: str, flags: frozenset[str]) -> str:
        """Python's classes neither nest nor intersect, so those become alternatives and look-aheads."""
        required, options, members = "", list[str](), ""
        for position, token in enumerate(self._tokens):
            if token == "&&" or (token == "]" and position):
                options += [f"[{members}]"] if members else []
                if token == "]":
                    break
                required, options, members = f"{required}(?={'|'.join(options)})", [], ""
            elif found := self._class(token, flags) if token in ("[", "[^") else self._set(token, flags):
                options.append(found)
            elif token == "-" and not _AFTER_SET(members):  # it makes a range
                members += token
            else:
                members += _character(token) if token[0] == "\\" else re.escape(token)
        else:
            raise ValueError("a [ is not closed")
        if members and not required and len(options) == 1:
            return f"{opening}{members}]"
        whole = f"(?:{required}(?:{'|'.join(options)}))"
        return whole if opening == "[" else rf"(?:(?!{whole})[\s\S])"

    def _set(self, token: str, flags: frozenset[str]) -> str:
        """The class that an escape names, or nothing."""
        letter = token[1:2].lower() if token[0] == "\\" else ""
        if letter in ("d", "s", "w") and flags & {"u", "U"}:
            return f"(?{'u' if 'U' in flags else 'a'}:{token})"
        members = _SETS.get(letter) or (self._property(token[2:].strip("{}")) if letter == "p" else "")
        return members and f"[{'^' * token[1].isupper()}{members}]"

    def _property(self, name: str) -> str:
        category = name.removeprefix("Is").removeprefix("gc=")
        members = _POSIX.get(name) or _category(_CATEGORY_ALIASES.get(category, category))
        if not members:
            raise Unsupported(rf"\p{{{name}}} is not supported; general categories such as \p{{L}} are")
        return members


def _flagged(stretch: str, flags: frozenset[str]) -> str:
    if not stretch or not flags:
        return stretch
    return f"(?{'u' if flags & {'u', 'U'} else 'a'}{'i' if 'i' in flags else '-i'}:{stretch})"


def _character(token: str) -> str:
    if token.startswith(r"\x{"):
        return re.escape(chr(min(int(token[3:-1], 16), sys.maxunicode + 1)))
    if token.startswith(r"\0"):
        return re.escape(chr(int(token[2:], 8)))
    if token.startswith(r"\c") and len(token) == 3:
        return re.escape(chr(ord(token[2]) ^ 64))
    return r"\x1b" if token == r"\e" else token


@cache
def _category(name: str) -> str:
    if not re.fullmatch("[CLMNPSZ][a-z]?", name):
        return ""
    runs = groupby(range(sys.maxunicode + 1), lambda code: unicodedata.category(chr(code)).startswith(name))
    return "".join(f"\\U{codes[0]:08x}-\\U{codes[-1]:08x}" for codes in (list(run) for inside, run in runs if inside))
