"""Reaching files below a root by folder descriptors, so that no symbolic link is ever followed."""

import errno
import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Self

from lake_pipeline.storage.names import split_path

NOT_THERE = frozenset((errno.ENOENT, errno.ENOTDIR, errno.ELOOP))
"""What opening a path gives when it is missing or leads through a link."""

_NOT_FOLLOWED = "it is a link or a special file, and is not followed"


class Tree:
    """Keeps the folders of the last path open, since the next one usually shares them."""

    def __init__(self, root: Path) -> None:
        self.root = root
        self._names: list[str] = []
        self._descriptors: list[int] = []  # the root's, then one for each name

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        self._names.clear()
        while self._descriptors:
            os.close(self._descriptors.pop())

    def folder(self, names: list[str], *, create: bool = False) -> int:
        """A descriptor of the folder, valid until the next call."""
        if not self._descriptors:
            self._descriptors.append(os.open(self.root, os.O_RDONLY | os.O_DIRECTORY))
        while self._names != names[: len(self._names)]:
            self._names.pop()
            os.close(self._descriptors.pop())
        for name in names[len(self._names) :]:
            parent = self._descriptors[-1]
            if create:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=parent)
            self._descriptors.append(os.open(name, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent))
            self._names.append(name)
        return self._descriptors[-1]

    def locate(self, path: str, *, create: bool = False) -> tuple[int, str]:
        """The descriptor of a file's folder, and its name there."""
        folders = split_path(path)
        name = folders.pop()
        is_open = self._descriptors and folders == self._names
        return self._descriptors[-1] if is_open else self.folder(folders, create=create), name

    def open(self, path: str) -> int:
        """Open a file to read, without waiting should it be a FIFO."""
        folder, name = self.locate(path)
        return os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=folder)

    def stat(self, path: str) -> os.stat_result:
        folder, name = self.locate(path)
        return os.stat(name, dir_fd=folder, follow_symlinks=False)

    def walk(
        self, top: list[str], *, hidden: Sequence[list[str]] = (), passed_over: dict[str, str] | None = None
    ) -> Iterator[tuple[str, os.DirEntry[str]]]:
        """Each regular file below `top` with its path, leaving out the `hidden` folders.

        Given `passed_over`, links and forbidden folders are noted there.
        """
        # A subfolder is entered at once: a list of them for later would have an entry for each archive copy.
        entered = [(top, self._children(top, passed_over))] if top not in hidden else []
        while entered:
            names, children = entered[-1]
            prefix = "/".join([*names, ""])
            for child in children:
                if child.is_file(follow_symlinks=False):
                    yield prefix + child.name, child
                elif (inner := [*names, child.name]) not in hidden:
                    entered.append((inner, self._children(inner, passed_over)))
                    break
            else:
                entered.pop()

    def _children(self, names: list[str], passed_over: dict[str, str] | None) -> Iterator[os.DirEntry[str]]:
        """A folder's regular files and subfolders."""
        try:
            with os.scandir(self.folder(names)) as children:
                for child in children:
                    if child.is_file(follow_symlinks=False) or child.is_dir(follow_symlinks=False):
                        yield child
                    elif passed_over is not None:
                        passed_over["/".join([*names, child.name])] = _NOT_FOLLOWED
        except OSError as error:
            if isinstance(error, PermissionError) and passed_over is not None and names:
                passed_over["/".join([*names, ""])] = f"the folder cannot be read: {error.strerror}"
            elif error.errno not in NOT_THERE or (not names and error.errno != errno.ENOENT):
                raise

    def prune(self, names: list[str]) -> None:
        """Remove the folder and its parents below the root, as far as they are empty."""
        with suppress(OSError):
            for depth in reversed(range(len(names))):
                os.rmdir(names[depth], dir_fd=self.folder(names[:depth]))
