"""The files that a folder of the lake had when a step began."""

from collections.abc import Iterator

from lake_pipeline.catalog import paths
from lake_pipeline.catalog.compact import KeySet, Tape
from lake_pipeline.storage import Store


class Listing:
    """It leaves out names that cannot be ours."""

    def __init__(self, lake: Store, folder: str) -> None:
        self._paths = Tape(bool).update((path, True) for path in lake.walk(folder) if path.isprintable())
        self._present = KeySet(self._paths)

    def __contains__(self, path: str) -> bool:
        return path in self._present

    def other_than(self, wanted: KeySet, file_ids: KeySet) -> Iterator[str]:
        """The files of these deliveries that are not wanted."""
        return (path for path in self._paths if path not in wanted and paths.file_id_of(path) in file_ids)
