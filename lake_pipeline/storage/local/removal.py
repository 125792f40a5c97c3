"""Deleting a sender's file only if it is unchanged, which no system call does.

The file is first moved to a holding folder, where no sender can reach it, and judged there. The folder also lists
the versions to delete, so whoever finds it after a kill reaches the same verdicts.
"""

import os
import secrets
from collections.abc import Collection, Sequence
from contextlib import suppress
from pathlib import Path

from lake_pipeline.storage.local.parallel import in_shares
from lake_pipeline.storage.local.system import flush, rename_without_replacing
from lake_pipeline.storage.local.tree import NOT_THERE, Tree
from lake_pipeline.storage.local.versions import changed, problem_of, version_of, without_ctime
from lake_pipeline.storage.local.writers import Writers
from lake_pipeline.storage.names import marked
from lake_pipeline.storage.scratch import claimed_folder, clean_abandoned
from lake_pipeline.storage.store import Entry, FileProblem, StorageError

HOLDING = ".lake-deleting"


class Remover:
    def __init__(self, root: Path, writers: Writers) -> None:
        self._root = root
        self._writers = writers
        self._deleted: set[str] = set()  # versions; deleting one hard link changes the ctime of the others

    def delete_unchanged(self, entries: Sequence[Entry]) -> list[FileProblem | None]:
        if not os.access(self._root, os.W_OK):
            return [FileProblem("the file cannot be deleted: its folder is read-only")] * len(entries)
        self._deleted.clear()
        with claimed_folder(self._holding(), self._empty) as holder:
            (holder / "versions").write_text("\n".join(without_ctime(entry.version) for entry in entries))
            problems = in_shares(lambda share: self._delete_each(holder, share), entries, threads=4)
        self.finish_interrupted()
        folders = {
            entry.path.rpartition("/")[0] for entry, problem in zip(entries, problems, strict=True) if not problem
        }
        flush(self._root, [self._root / folder for folder in folders])  # or a power cut would deliver them again
        return problems

    def finish_interrupted(self) -> None:
        if (holding := self._holding()).exists():
            clean_abandoned(holding, self._empty)
            with suppress(OSError):
                holding.rmdir()

    def _holding(self) -> Path:
        holding = self._root / HOLDING
        if holding.is_symlink():
            raise StorageError(f"{holding} is a symbolic link; remove it")
        return holding

    def _delete_each(self, holder: Path, entries: Sequence[Entry]) -> list[FileProblem | None]:
        with Tree(self._root) as tree, Tree(self._root) as held:
            return [self._delete(tree, held, holder, entry) for entry in entries]

    def _delete(self, tree: Tree, held: Tree, holder: Path, entry: Entry) -> FileProblem | None:
        held_path = f"{HOLDING}/{holder.name}/files/{entry.path}"
        try:
            if version_of(tree.stat(entry.path)) != entry.version and entry.version not in self._deleted:
                return changed()
            self._deleted.add(entry.version)
            folder, name = tree.locate(entry.path)
            os.rename(name, name, src_dir_fd=folder, dst_dir_fd=held.locate(held_path, create=True)[0])
        except OSError as error:
            return None if error.errno in NOT_THERE else problem_of(error, "deleted")
        return self._judge(tree, entry.path, held, held_path, [without_ctime(entry.version)])

    def _judge(self, tree: Tree, path: str, held: Tree, held_path: str, doomed: Collection[str]) -> FileProblem | None:
        """Delete a held file if it is a doomed version that nobody can still write to, else put it back."""
        folder, name = held.locate(held_path)
        if not self._writers.hold(held, held_path) and without_ctime(version_of(held.stat(held_path))) in doomed:
            os.unlink(name, dir_fd=folder)
            return None
        home, _ = tree.locate(path, create=True)
        try:
            rename_without_replacing(name, folder, name, home)
        except FileExistsError:
            rename_without_replacing(name, folder, marked(name, secrets.token_hex(4)), home)
        return changed()

    def _empty(self, holder: Path) -> None:
        """Judge whatever is still held, then remove the folders; never a file that was not judged."""
        top = [HOLDING, holder.name, "files"]
        with Tree(self._root) as tree, Tree(self._root) as held:
            doomed: set[str] = set()
            with suppress(FileNotFoundError), open(held.open(f"{HOLDING}/{holder.name}/versions"), "rb") as versions:
                doomed.update(versions.read().decode(errors="replace").split())
            for held_path in [path for path, _ in held.walk(top)]:
                self._judge(tree, held_path.split("/", len(top))[-1], held, held_path, doomed)
        with suppress(OSError):
            (holder / "versions").unlink(missing_ok=True)
            for _, folders, _, parent in os.fwalk(holder, topdown=False):
                for folder in folders:
                    os.rmdir(folder, dir_fd=parent)
            holder.rmdir()
