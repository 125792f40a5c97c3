"""The Store protocol on a local folder."""

import os
import re
import shutil
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from lake_pipeline.storage.local.lock import hold_file
from lake_pipeline.storage.local.removal import HOLDING, Remover
from lake_pipeline.storage.local.system import flush
from lake_pipeline.storage.local.tree import NOT_THERE, Tree
from lake_pipeline.storage.local.versions import copy_version, problem_of, version_of
from lake_pipeline.storage.local.writeback import writing_back
from lake_pipeline.storage.local.writers import Writers
from lake_pipeline.storage.names import copy_path, split_path, storable_name
from lake_pipeline.storage.scratch import claimed_folder, clean_abandoned, os_errors
from lake_pipeline.storage.store import Entry, FileChanged, FileProblem, Lock, StorageError

_SCRATCH = ["_state", "tmp"]
_PRIVATE = (_SCRATCH, [HOLDING])
_FORBIDDEN = re.compile("[\0\ud800-\udfff]")  # surrogates stand for bytes that are not UTF-8


class LocalStore:
    empty_file_grace = 0.0

    def __init__(self, root: Path) -> None:
        self.root = root.absolute()
        self.passed_over: dict[str, str] = {}
        self._writers = Writers()
        self._remover = Remover(self.root, self._writers)

    def __repr__(self) -> str:
        return f"LocalStore({str(self.root)!r})"

    def prepare(self) -> None:
        with os_errors(self.root):
            missing = [folder for folder in (self.root, *self.root.parents) if not folder.exists()]
            self.root.mkdir(parents=True, exist_ok=True)
            flush(self.root, [folder.parent for folder in missing])

    def check(self) -> None:
        with os_errors(self.root):
            nearest = next(folder for folder in (self.root, *self.root.parents) if os.path.lexists(folder))
            if not nearest.is_dir():
                raise StorageError(f"{nearest} is not a folder")
            if not os.access(nearest, os.R_OK | os.W_OK | os.X_OK):
                raise StorageError(f"no permission to read and write the folder {nearest}")

    def exists(self) -> bool:
        with os_errors(self.root):
            return self.root.is_dir()

    def scan(self) -> Iterator[Entry]:
        with self._tree() as tree:
            self._remover.finish_interrupted()
            self.passed_over = {}
            for path, child in tree.walk([], hidden=_PRIVATE, passed_over=self.passed_over):
                try:
                    status = child.stat(follow_symlinks=False)
                except FileNotFoundError:
                    continue
                except PermissionError as error:
                    self.passed_over[path] = str(problem_of(error, "read"))
                    continue
                if stat.S_ISREG(status.st_mode):
                    yield Entry(path, status.st_size, version_of(status), status.st_ctime)

    def is_being_written(self, entry: Entry) -> bool:
        with self._tree() as tree:
            return self._writers.hold(tree, entry.path)

    def walk(self, folder: str) -> Iterator[str]:
        top = split_path(folder.removesuffix("/")) if folder else []
        with self._tree() as tree:
            yield from (path for path, _ in tree.walk(top, hidden=_PRIVATE))

    def read(self, path: str) -> bytes | None:
        with self._reading(path) as file:
            return file.read() if file else None

    def lines(self, path: str) -> Iterator[bytes]:
        with self._reading(path) as file:
            yield from file or ()

    @contextmanager
    def _reading(self, path: str) -> Iterator[BinaryIO | None]:
        with self._tree() as tree, ExitStack() as stack:
            try:
                descriptor = tree.open(path)
            except OSError as error:
                if error.errno not in NOT_THERE:
                    raise
                yield None
                return
            stack.callback(os.close, descriptor)
            is_file = stat.S_ISREG(os.fstat(descriptor).st_mode)
            yield stack.enter_context(open(descriptor, "rb", 1 << 16, closefd=False)) if is_file else None

    def snapshot(self, entries: Sequence[Entry], scratch: Path) -> Sequence[Path | FileProblem]:
        with self._tree() as tree:
            return [copy_version(tree, entry, copy_path(scratch, entry.path)) for entry in entries]

    def fetch(self, paths: Sequence[str], scratch: Path) -> Sequence[Path | FileProblem]:
        with self._tree() as tree:
            return [_readable(tree, path) for path in paths]

    def put(self, files: Mapping[str, bytes | Path]) -> None:
        if not files:
            return
        folders = _folders_above([*files])
        with self._staging() as staging, self._tree() as tree:
            mode = staging.stat().st_mode & 0o666  # what the umask allows
            staged = [_stage(content, f"{staging}/{number}", mode) for number, content in enumerate(files.values())]
            flush(self.root, staged)
            for path, source in zip(files, staged, strict=True):
                _move_into_place(tree, source, path)
            flush(self.root, [f"{self.root}/{folder}" for folder in folders])

    def delete(self, paths: Sequence[str]) -> None:
        with self._tree() as tree:
            for path in paths:
                try:
                    folder, name = tree.locate(path)
                    os.unlink(name, dir_fd=folder)
                except OSError as error:
                    if error.errno not in NOT_THERE:
                        raise
            for names in {tuple(split_path(path)[:-1]) for path in paths}:
                tree.prune([*names])
            with suppress(FileNotFoundError):
                flush(self.root, [f"{self.root}/{folder}" for folder in _folders_above(paths)])

    def delete_unchanged(self, entries: Sequence[Entry]) -> Sequence[FileProblem | None]:
        if not entries or not self.exists():
            return [None] * len(entries)
        with os_errors(self.root):
            return self._remover.delete_unchanged(entries)

    def storable_name(self, name: str) -> str:
        return storable_name(name, _FORBIDDEN)

    @contextmanager
    def scratch(self) -> Iterator[Path]:
        with self._staging() as folder, writing_back(folder):
            yield folder

    @contextmanager
    def _staging(self) -> Iterator[Path]:
        if not self.exists():
            self.prepare()
        parent = self.root.joinpath(*_SCRATCH)
        clean_abandoned(parent)
        try:
            with claimed_folder(parent) as folder:
                yield folder
        finally:
            with Tree(self.root) as tree:
                tree.prune(_SCRATCH)

    def lock(self, path: str, *, wait: bool = True) -> AbstractContextManager[Lock | None]:
        return hold_file(self.root.joinpath(*split_path(path)), wait=wait)

    @contextmanager
    def _tree(self) -> Iterator[Tree]:
        with os_errors(self.root), Tree(self.root) as tree:
            yield tree


def _readable(tree: Tree, path: str) -> Path | FileProblem:
    try:
        descriptor = tree.open(path)
    except OSError as error:
        return problem_of(error, "read")
    try:
        return tree.root / path if stat.S_ISREG(os.fstat(descriptor).st_mode) else FileChanged("the file is gone")
    finally:
        os.close(descriptor)


def _folders_above(paths: Sequence[str]) -> set[str]:
    folders = set()
    for path in paths:
        split_path(path)
        while path and (path := path.rpartition("/")[0]) not in folders:
            folders.add(path)
    return folders


def _stage(content: bytes | Path, spare: str, mode: int) -> str:
    """A file with this content on the store's file system, at `spare` unless it is in scratch already."""
    if isinstance(content, bytes):
        with open(spare, "xb", buffering=4096) as file:
            file.write(content)
        return spare
    source = str(content)
    if not source.startswith(spare.rsplit("/", 2)[0] + "/"):
        source = shutil.move(source, spare, copy_function=shutil.copyfile)
    if stat.S_IMODE(os.stat(source).st_mode) != mode:
        os.chmod(source, mode)
    return source


def _move_into_place(tree: Tree, source: str, path: str) -> None:
    while True:
        try:
            folder, name = tree.locate(path, create=True)
            return os.rename(source, name, dst_dir_fd=folder)
        except FileNotFoundError:
            if not os.path.exists(source):
                raise
            tree.close()  # another feed's delete pruned a folder on the way
