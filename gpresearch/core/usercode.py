"""Users' functions: finding them by name, and reporting their failures."""

import hashlib
import importlib.util
import inspect
import pkgutil
import re
import sys
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from types import ModuleType
from typing import Annotated, Any

from pydantic import PlainSerializer, PlainValidator

from gpresearch.core.errors import SettingsError, brief, suggest

FILE_REFERENCE = re.compile(r"(?P<path>.+\.py)\s*:\s*(?P<name>\w+)", re.IGNORECASE)

# A function that calls exit() has failed like any other.
FAILURES = (Exception, SystemExit)


@dataclass(frozen=True)
class UserFunction:
    """A function, and the text by which a study file names it."""

    call: Callable[..., Any]
    reference: str

    def __str__(self) -> str:
        in_file = FILE_REFERENCE.fullmatch(self.reference)
        return f"{Path(in_file['path']).name}:{in_file['name']}" if in_file else self.reference

    def require_arguments(self, *values: str) -> None:
        """Refuse a function that cannot be called with this many positional arguments."""
        try:
            signature = inspect.signature(self.call)
        except ValueError:  # many built-in functions publish no signature
            return
        try:
            signature.bind(*values)
        except TypeError as error:
            raise SettingsError(
                f"{self} will be called with ({', '.join(values)}), which fails: {error}."
            ) from None


@dataclass(frozen=True)
class LoadedFile:
    """An imported file of the user's, with its own and its local imports' sources."""

    module: ModuleType
    sources: dict[Path, bytes]

    def is_current(self) -> bool:
        return all(path.is_file() and path.read_bytes() == old for path, old in self.sources.items())


_loaded: dict[Path, LoadedFile] = {}


def is_reference(name: Any) -> bool:
    """Whether a name points at code, as `mine.py:cross` and `deap.tools.cxOnePoint` do."""
    return isinstance(name, str) and ("." in name or ":" in name)


def with_paths(settings: Any, change: Callable[[Path], object]) -> Any:
    """A copy of nested settings with every `file.py:name` pointing at `change(file)`."""
    if isinstance(settings, dict):
        return {key: with_paths(value, change) for key, value in settings.items()}
    if isinstance(settings, list):
        return [with_paths(value, change) for value in settings]
    if isinstance(settings, str) and (in_file := FILE_REFERENCE.fullmatch(settings.strip())):
        path = Path(in_file["path"].replace("\\", "/"))
        return f"{change(path)}:{in_file['name']}"
    return settings


def find_function(source: Any) -> UserFunction:
    """A function from itself, from `file.py:name`, or from `package.module.name`."""
    if isinstance(source, UserFunction):
        return source
    if callable(source):
        named = source
        while isinstance(named, partial):
            named = named.func
        name = getattr(named, "__qualname__", type(named).__qualname__)
        return UserFunction(source, f"{getattr(named, '__module__', None) or 'function'}.{name}")
    if not is_reference(source) or source.lower().endswith(".py"):
        raise SettingsError(f"expected a function, written 'file.py:name', got {brief(source)}.")
    source = source.strip()
    if in_file := FILE_REFERENCE.fullmatch(source):
        owner, name = load_file(Path(in_file["path"])).module, in_file["name"]
    else:
        module_name, _, name = source.replace(":", ".").rpartition(".")
        try:
            owner = pkgutil.resolve_name(module_name)
        except FAILURES as error:
            raise SettingsError(
                f"cannot import {brief(module_name)} ({error}). "
                "A function in a file of your own is written 'file.py:name'."
            ) from None
    if not callable(function := getattr(owner, name, None)):
        functions = [key for key, value in vars(owner).items() if inspect.isroutine(value)]
        where = Path(in_file["path"]).name if in_file else module_name
        raise SettingsError(f"{where} has no function '{name}'. {suggest(name, functions)}")
    return UserFunction(function, source)


Function = Annotated[
    UserFunction,
    PlainValidator(find_function),
    PlainSerializer(lambda function: function.reference),
]


def load_file(path: Path) -> LoadedFile:
    """Import a file, once for each version of it. It can import the files beside it."""
    path = path.resolve()
    if path not in _loaded or not _loaded[path].is_current():
        if not path.is_file():
            raise SettingsError(f"there is no file {path}. Paths are relative to the study file.")
        _loaded[path] = _import(path)
    return _loaded[path]


def _import(path: Path) -> LoadedFile:
    name = f"_gpresearch_user_{hashlib.sha256(bytes(path)).hexdigest()[:12]}"
    spec = importlib.util.spec_from_loader(name, loader=None, origin=str(path))
    assert spec is not None
    module = sys.modules[name] = importlib.util.module_from_spec(spec)
    module.__file__ = str(path)
    sources = {path: path.read_bytes()}
    # Another study's helper of the same name, or an older version, must not be picked up.
    local_files = {file for loaded in _loaded.values() for file in loaded.sources}
    for key, file in _module_files().items():
        if file in local_files and not key.startswith("_gpresearch_user_"):
            del sys.modules[key]
    before = set(sys.modules)
    folder = str(path.parent)
    sys.path.insert(0, folder)
    importlib.invalidate_caches()
    try:
        # Compiled from the very bytes that are hashed, never from a stale .pyc.
        exec(compile(sources[path], str(path), "exec"), vars(module))
    except FAILURES as error:
        raise SettingsError(f"importing {path.name} raised {describe_failure(error)}") from None
    finally:
        # Kept, at the lowest priority, for imports made inside functions.
        sys.path[:] = [*(entry for entry in sys.path if entry != folder), folder]
    for key, file in _module_files().items():
        top = path.parent / key.partition(".")[0]
        if key not in before and (file == top.with_suffix(".py") or file.is_relative_to(top)):
            sources[file] = file.read_bytes()
    return LoadedFile(module, sources)


def _module_files() -> dict[str, Path]:
    files = {
        key: getattr(module, "__dict__", {}).get("__file__")
        for key, module in list(sys.modules.items())
    }
    return {key: Path(file) for key, file in files.items() if isinstance(file, str)}


def describe_failure(error: BaseException) -> str:
    """An exception in one line, with the place in the user's code where it arose."""
    package = str(Path(__file__).parents[1])
    frames = traceback.extract_tb(error.__traceback__)
    frames[:] = [frame for frame in frames if not frame.filename.startswith(package)]
    text = f"{type(error).__name__}: {' '.join(str(error).split())}"
    if not frames:
        return text
    last = [frame for frame in frames if frame.filename == frames[0].filename][-1]
    return f"{text} ({Path(last.filename).name}, line {last.lineno})"
