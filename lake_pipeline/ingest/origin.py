"""The file from which a view takes a delivery's records."""

from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Literal, NamedTuple

from lake_pipeline import formats
from lake_pipeline.formats import lake_files
from lake_pipeline.formats.lake_files import Filled, TemplateFor

Form = Literal["csv", "jsonl", "sent"]  # a lake file, or the archive copy

_CHUNK = 1 << 15  # its records stay in the processor's cache
_SPAN = 8 << 20


class Origin(NamedTuple):
    path: str
    form: Form
    name: str
    options: formats.ReadOptions
    span: lake_files.Span | None = None

    def spans(self, spool: str, fields: Collection[str] | None) -> list["Origin"]:
        """Parts that can be read side by side. A file as it was sent has none, so its records go to `spool` first."""
        if self.form == "sent":
            with open(spool, "wb") as file:
                file.writelines(formats.json_lines(Path(self.path), self.name, self.options, fields))
            return self._replace(path=spool, form="jsonl").spans(spool, fields)
        if self.form == "jsonl":
            return [self._replace(span=span) for span in lake_files.spans(Path(self.path), _SPAN)]
        from lake_pipeline.formats.tables import lake_csv  # Arrow is slow to import

        return [self._replace(span=span) for span in lake_csv.spans(Path(self.path), _SPAN)]

    def chunks(self, fields: Collection[str] | None, template_for: TemplateFor | None) -> Iterator[bytes | Filled]:
        """The records as JSON Lines, or a table's filled into its template. Given `fields`, others may be left out."""
        path = Path(self.path)
        if self.form == "sent":
            return _in_chunks(formats.json_lines(path, self.name, self.options, fields))
        if self.form == "jsonl":
            return lake_files.records(path, self.span, _CHUNK)
        from lake_pipeline.formats.tables import lake_csv

        return _in_chunks(lake_csv.records(path, self.span, self.options.columns, fields, template_for))


def _in_chunks(pieces: Iterator[bytes | Filled]) -> Iterator[bytes | Filled]:
    for lines in pieces:
        if isinstance(lines, Filled):
            yield lines
            continue
        start = 0
        while start < len(lines):
            end = lines.find(b"\n", start + _CHUNK) + 1 or len(lines)
            yield lines[start:end]
            start = end
