"""All that a view is made from, apart from the delivery: its spec, lookups and plugins."""

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

from lake_pipeline import formats, jolt
from lake_pipeline.catalog.delivery import FORMAT_VERSION, fingerprint
from lake_pipeline.config.model import Config, View
from lake_pipeline.ingest.lookups import read_lookup


class BadRecipe(Exception):
    """A spec, lookup or plugin cannot be used; the text names it."""


class Recipe(NamedTuple):
    view: View
    folder: Path
    plugins: tuple[str, ...]
    version: str

    @classmethod
    def of(cls, config: Config, view: View) -> Self:
        options = view.model_dump(exclude={"spec", "lookups"}, exclude_defaults=True)
        references = {
            name: (_content(lookup.path), lookup.model_dump(exclude={"path"}, exclude_defaults=True, mode="json"))
            for name, lookup in view.lookups.items()
        }
        plugins = [_content(path) for name in config.plugins for path in _plugin_files(config.folder, name)]
        version = fingerprint(_content(view.spec), options, references, plugins, jolt.VERSION, FORMAT_VERSION)
        return cls(view, config.folder, tuple(config.plugins), version)

    def version_on(self, lake_version: str) -> str:
        """The fingerprint of what this makes from a lake file of that version."""
        return fingerprint(self.version, lake_version)

    def __hash__(self) -> int:
        return hash(self.version)


class Prepared(NamedTuple):
    transform: jolt.Transform
    context: dict[str, Any]


@lru_cache(maxsize=4)
def prepare(recipe: Recipe) -> Prepared:
    with _as_bad_recipe():
        jolt.load_plugins(recipe.folder, recipe.plugins)
        transform = jolt.load(recipe.view.spec)
    if unknown := transform.context_keys - recipe.view.lookups.keys():
        given = ", ".join(recipe.view.lookups) or "none"
        raise BadRecipe(f"{recipe.view.spec} reads ^{min(unknown)}, which is not among the view's `lookups`: {given}")
    return Prepared(transform, lookups(recipe))


@lru_cache(maxsize=4)
def lookups(recipe: Recipe) -> dict[str, Any]:
    with _as_bad_recipe():
        return {name: read_lookup(lookup, document_limit(recipe.view)) for name, lookup in recipe.view.lookups.items()}


@contextmanager
def _as_bad_recipe() -> Iterator[None]:
    try:
        yield
    except (jolt.SpecError, formats.Rejected) as error:
        raise BadRecipe(str(error)) from None
    except (FileNotFoundError, IsADirectoryError, NotADirectoryError, PermissionError) as error:
        raise BadRecipe(f"{error.filename}: {error.strerror}") from None


def document_limit(view: View) -> int:
    return int(view.max_document_mb * 2**20)


def _plugin_files(folder: Path, name: str) -> list[Path]:
    module = folder.joinpath(*name.split("."))
    return [module.with_suffix(".py"), *sorted(module.rglob("*.py"))]


def _content(path: Path) -> str | None:
    try:
        return hashlib.sha256(path.read_bytes()).hexdigest()
    except OSError:
        return None  # `prepare` reports it
