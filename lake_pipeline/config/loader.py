"""lake.yaml as a validated Config, or errors that name the line and the likely fix."""

from collections.abc import Iterable
from difflib import get_close_matches
from pathlib import Path

from pydantic import BaseModel, ValidationError
from pydantic_core import ErrorDetails

from lake_pipeline.config.file import ConfigError, KeyPath, config_path, dotted, parse_yaml
from lake_pipeline.config.model import Alerts, Config, Feed, Lookup, Storage, View
from lake_pipeline.storage import Account

# By the first key of a section's place, and its depth.
_SECTIONS: dict[tuple[str | int, int], type[BaseModel]] = {
    ("storage", 1): Storage,
    ("storage", 2): Account,
    ("alerts", 1): Alerts,
    ("feeds", 2): Feed,
    ("feeds", 4): View,
    ("feeds", 6): Lookup,
}


def load_config(path: str | Path | None = None) -> Config:
    """Read `path`, else the file that LAKE_CONFIG names, else lake.yaml in the working folder."""
    path = config_path(path)
    settings, lines = parse_yaml(path)
    try:
        return Config.model_validate(settings, context={"folder": path.parent})
    except ValidationError as error:
        raise ConfigError("\n".join(_explain(fault, path, lines) for fault in error.errors())) from None


def as_config(config: Config | str | Path | None) -> Config:
    return config if isinstance(config, Config) else load_config(config)


def nearest(word: str, choices: Iterable[str]) -> str:
    choices = list(choices)
    close = get_close_matches(word.lower(), choices, n=1)
    return f"Did you mean {close[0]}?" if close else f"Choose from: {', '.join(choices)}."


def _explain(fault: ErrorDetails, path: Path, lines: dict[KeyPath, int]) -> str:
    place = tuple(part for part in fault["loc"] if not str(part).startswith("["))
    line = next((f":{lines[place[:end]]}" for end in range(len(place), 0, -1) if place[:end] in lines), "")
    if fault["type"] == "extra_forbidden":
        section = _SECTIONS.get((place[0], len(place) - 1), Config)
        text = f"unknown key. {nearest(str(place[-1]), section.model_fields)}"
    elif fault["type"] == "missing":
        text = "this key is required"
    elif fault["type"] in ("model_type", "dict_type"):
        text = "expected keys and values here"
    else:
        text = fault["msg"].removeprefix("Value error, ")
    return ": ".join(filter(None, [f"{path}{line}", dotted(place), text]))
