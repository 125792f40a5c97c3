"""Finding and parsing lake.yaml. Light enough for commands that must start at once."""

import os
from pathlib import Path
from typing import Any

_QUOTING_HINT = ' Put quotes around a value that starts with * or %, as in "*.csv".'

KeyPath = tuple[str | int, ...]


class ConfigError(Exception):
    """lake.yaml is missing or wrong; the text names the place and the fix."""


def config_path(given: str | Path | None = None) -> Path:
    return Path(given or os.environ.get("LAKE_CONFIG") or "lake.yaml").absolute()


def parse_yaml(path: Path) -> tuple[dict[str, Any], dict[KeyPath, int]]:
    """The file's settings, and the line of each key."""
    import yaml

    lines: dict[KeyPath, int] = {}

    def note_lines(node: yaml.Node | None, place: KeyPath) -> None:
        for key, value in node.value if isinstance(node, yaml.MappingNode) else ():
            here, line = (*place, str(key.value)), key.start_mark.line + 1
            if here in lines:
                raise ConfigError(f"{path}:{line}: {dotted(here)} is repeated; it is already on line {lines[here]}")
            lines[here] = line
            if key.tag != "tag:yaml.org,2002:merge":
                key.tag = "tag:yaml.org,2002:str"  # a column may be called No or 2026
            if value.tag == "tag:yaml.org,2002:timestamp":
                value.tag = "tag:yaml.org,2002:str"  # so that a wrong date is reported with its key
            if value.start_mark.index > key.start_mark.index:  # not an alias of something seen before
                note_lines(value, here)

    try:
        loader = yaml.SafeLoader(path.read_bytes())
        root = loader.get_single_node()
        note_lines(root, ())
        settings = loader.construct_document(root) if root else None
    except FileNotFoundError:
        raise ConfigError(f"{path} does not exist. Run `lake-pipeline init`, or name it with --config.") from None
    except yaml.MarkedYAMLError as error:  # its own text would quote the line, and that may hold a secret
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        hint = _QUOTING_HINT if "scanning" in str(error.context) else ""
        if r"'\t'" in str(error.problem):
            hint = " Indent with spaces, not tabs."
        raise ConfigError(f"{path}:{line}: not valid YAML: {error.problem}.{hint}") from None
    except (OSError, ValueError, yaml.YAMLError) as error:
        raise ConfigError(f"{path}: {error}") from None
    if not isinstance(settings, dict):
        raise ConfigError(f"{path}: expected settings such as start_date and feeds")
    return settings, lines


def dotted(place: KeyPath) -> str:
    return ".".join(map(str, place))
