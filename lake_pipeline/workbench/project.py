"""The specs of a lake, or of a bare folder, and the lookups that views give them."""

import os
from collections.abc import Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

if TYPE_CHECKING:
    from lake_pipeline.config.model import Config, View

EXAMPLES_SUFFIX = ".examples.json"


class NoContext(Exception):
    """A view's lookups cannot be read, or it is not clear which view is meant."""


class Project(NamedTuple):
    folder: Path
    config: "Config | None" = None

    @property
    def spec_folder(self) -> Path:
        return self.folder / "jolt_specs"

    @property
    def views(self) -> "dict[str, View]":
        """By `feed/view`."""
        feeds = self.config.feeds.items() if self.config else ()
        return {f"{feed}/{name}": view for feed, settings in feeds for name, view in settings.views.items()}

    def specs(self, places: Iterable[Path] = ()) -> list[Path]:
        """The specs at or below `places`; by default, those in jolt_specs/ and those of the views.

        Examples whose spec is gone still name it, so that they fail and are not passed over.
        """
        views = self.views.values()
        lookups = {lookup.path.resolve() for view in views for lookup in view.lookups.values()}
        places = list(places) or [*filter(Path.is_dir, [self.spec_folder]), *(view.spec for view in views)]
        files = [file for place in places for file in (_json_files(place) if place.is_dir() else [place])]
        specs = {_spec_of(file).resolve(): Path(os.path.abspath(_spec_of(file))) for file in files}
        return sorted(spec for real, spec in specs.items() if real not in lookups)

    def name(self, path: Path) -> str:
        return (path.relative_to(self.folder) if path.is_relative_to(self.folder) else path).as_posix()

    def views_using(self, spec: Path) -> "dict[str, View]":
        return {name: view for name, view in self.views.items() if view.spec.resolve() == spec.resolve()}

    def view_of(self, spec: Path) -> str | None:
        """The view whose lookups the spec gets, if it gets any."""
        users = {name: view.lookups for name, view in self.views_using(spec).items()}
        first = next(iter(users), "")
        if any(lookups != users[first] for lookups in users.values()):
            raise NoContext(f"the views {', '.join(users)} give this spec different lookups; name the view to use")
        return first if users.get(first) else None

    def lookups(self, view: str | None) -> dict[str, Any] | None:
        """The context that this view's spec sees in a load."""
        if view is None:
            return None
        if self.config is None or view not in self.views:
            raise NoContext(f"there is no view {view!r}; the views are: {', '.join(self.views) or 'none'}")
        from lake_pipeline.ingest.recipe import BadRecipe, Recipe, lookups

        try:
            return lookups(Recipe.of(self.config, self.views[view]))
        except BadRecipe as error:
            raise NoContext(f"the lookups of {view}: {error}") from None


def examples_file(spec: Path) -> Path:
    return spec.with_name(spec.name.removesuffix(".json") + EXAMPLES_SUFFIX)


def _spec_of(file: Path) -> Path:
    if not file.name.endswith(EXAMPLES_SUFFIX):
        return file
    stem = file.with_name(file.name.removesuffix(EXAMPLES_SUFFIX) or file.name)
    return stem if stem.is_file() else stem.with_name(f"{stem.name}.json")


def _json_files(folder: Path) -> list[Path]:
    """Hidden ones are editors' backups and locks."""
    files = filter(Path.is_file, folder.rglob("*.json"))
    return [file for file in files if not any(part.startswith(".") for part in file.relative_to(folder).parts)]
