"""Our CSV from Python text. It is spelled a column at a time, which is several times as fast as the csv module."""

from collections.abc import Sequence


def quoted(texts: Sequence[str]) -> Sequence[str]:
    """The cells, in quotes where they need them."""
    if not _needs_quotes("".join(texts)):
        return texts
    return ['"' + text.replace('"', '""') + '"' if _needs_quotes(text) else text for text in texts]


def lines(columns: Sequence[Sequence[str]]) -> str:
    """Rows, from columns of cells that are `quoted`."""
    if len(columns) == 1:  # readers pass over an empty line
        columns = [[cell or '""' for cell in columns[0]]]
    return "\n".join([*map(",".join, zip(*columns, strict=True)), ""])


def _needs_quotes(text: str) -> bool:
    return "," in text or '"' in text or "\n" in text or "\r" in text
