"""Users' own functions and operations. A spec can name only what is registered here."""

import importlib
import sys
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar, overload

from lake_pipeline.jolt.codec import decode, encode
from lake_pipeline.jolt.errors import SpecError, TransformError
from lake_pipeline.jolt.functions import FUNCTIONS, Function
from lake_pipeline.jolt.syntax.chain import BUILT_IN, CUSTOM
from lake_pipeline.jolt.values import MISSING, Json

Plugin = TypeVar("Plugin", bound=Callable[..., Any])
Register = Callable[[str, Callable[..., Any]], None]


@overload
def function(name: str, /) -> Callable[[Plugin], Plugin]: ...
@overload
def function(plugin: Plugin, /) -> Plugin: ...
def function(target: Any, /) -> Any:
    """Register `f(*arguments)` as `=f(...)`, under its own name or a given one. It returns a value or MISSING."""
    return _decorate(target, _add_function)


@overload
def operation(name: str, /) -> Callable[[Plugin], Plugin]: ...
@overload
def operation(plugin: Plugin, /) -> Plugin: ...
def operation(target: Any, /) -> Any:
    """Register `f(document, spec)` as an operation, under its own name or a given one. It returns the document."""
    return _decorate(target, _add_operation)


def load_plugins(folder: Path | str, names: Iterable[str]) -> None:
    """Import the named modules, from `folder` or from the installed packages. Each is run once."""
    home = str(Path(folder).resolve())
    for name in names:
        if home not in sys.path:
            sys.path.append(home)
        importlib.invalidate_caches()
        own_file = Path(home, *name.split(".")[:-1], name.rpartition(".")[2] + ".py")
        try:
            found = getattr(importlib.import_module(name), "__file__", None)
        except Exception as error:
            absent = isinstance(error, ModuleNotFoundError) and f"{name}.".startswith(f"{error.name}.")
            hint = f"Put it in {own_file}, and name it without .py." if absent else ""
            raise SpecError(f"the plugin {name} cannot be imported: {type(error).__name__}: {error}", hint) from error
        if own_file.is_file() and not (found and own_file.samefile(found)):
            raise SpecError(f"the plugin {name} has the name of another module", f"Rename {own_file}.")


def _decorate(target: Any, register: Register) -> Any:
    def add(plugin: Plugin) -> Plugin:
        register(target if isinstance(target, str) else plugin.__name__, plugin)
        return plugin

    return add if isinstance(target, str) else add(target)


def _add_function(name: str, plugin: Callable[..., Any]) -> None:
    if not name.isidentifier() or (name in FUNCTIONS and not FUNCTIONS[name].custom):
        raise SpecError(f"a function cannot be named {name!r}", "Pick one word that no built-in function has.")

    def call(*arguments: Json) -> Json:
        return _guarded(name, plugin, *(None if argument is MISSING else argument for argument in arguments))

    FUNCTIONS[name] = Function(call, passes_on=True, mutates=True, custom=True)


def _add_operation(name: str, plugin: Callable[..., Any]) -> None:
    if name in BUILT_IN:
        raise SpecError(f"the operation {name} is built in", "Pick another name.")

    def call(document: Json, spec: Json) -> Json:
        result = _guarded(name, plugin, document, spec)
        return None if result is MISSING else result

    CUSTOM[name] = call


def _guarded(name: str, plugin: Callable[..., Any], *arguments: Json) -> Json:
    """The result goes through JSON, so that it is JSON and later steps cannot change what the plugin keeps."""
    try:
        result = plugin(*arguments)
        return result if result is MISSING or type(result) in (str, int, bool) else decode(encode(result))
    except (Exception, SystemExit) as error:
        raise TransformError(f"{name} failed: {type(error).__name__}: {error}") from error
