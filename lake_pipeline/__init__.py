"""File management for a data lake. The names below load Dagster or pandas only when they are first used."""

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from lake_pipeline.config.file import ConfigError
    from lake_pipeline.config.loader import load_config
    from lake_pipeline.config.model import Config
    from lake_pipeline.definitions import build_definitions
    from lake_pipeline.frames import read_feed, read_metadata, read_view

__all__ = ["Config", "ConfigError", "build_definitions", "load_config", "read_feed", "read_metadata", "read_view"]

_MODULES = {
    "Config": "config.model",
    "ConfigError": "config.file",
    "build_definitions": "definitions",
    "load_config": "config.loader",
    "read_feed": "frames",
    "read_metadata": "frames",
    "read_view": "frames",
}

if not TYPE_CHECKING:

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)
