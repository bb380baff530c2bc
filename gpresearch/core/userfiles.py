"""Importing a user's Python file, and noting every local file that went into it."""

import ast
import hashlib
import importlib
import os
import sys
import traceback
from collections.abc import Iterator
from contextlib import AbstractContextManager, chdir, contextmanager
from dataclasses import dataclass
from functools import cache, lru_cache
from pathlib import Path
from types import ModuleType
from typing import Any

from gpresearch.core.errors import SettingsError

# A function that calls exit() has failed like any other.
FAILURES = (Exception, SystemExit)

_PACKAGE = Path(__file__).resolve().parents[1]
_PREFIX = "_gpresearch_user_"
_REHASHED_BYTES = 2**20


@dataclass(frozen=True)
class LoadedFile:
    """An imported file, with the hashes of itself and of what it imported or read nearby."""

    module: ModuleType
    hashes: dict[Path, str]

    def is_current(self) -> bool:
        return all(path.is_file() and file_hash(path) == old for path, old in self.hashes.items())


_loaded: dict[Path, LoadedFile] = {}
_folders: list[str] = []
_opened: list[list[str]] = []


def file_hash(path: Path) -> str:
    """SHA-256. A large file is hashed again only if its size or time has changed."""
    status = path.stat()
    hasher = _hash if status.st_size > _REHASHED_BYTES else _hash.__wrapped__
    return hasher(path, status.st_size, status.st_mtime_ns)


@lru_cache(maxsize=256)
def _hash(path: Path, _size: int, _time: int) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def load_file(path: Path) -> LoadedFile:
    """Import a file, once for each version of it. It can import the files beside it."""
    path = path.resolve()
    if path in _loaded and _loaded[path].is_current():
        if _folders[0] != str(path.parent):
            _move_to(path.parent)
    elif path.is_file():
        _move_to(path.parent)
        _loaded[path] = _import(path)
    else:
        raise SettingsError(f"there is no file {path}. Paths are relative to the study file.")
    return _loaded[path]


def _move_to(folder: Path) -> None:
    """Let imports made inside functions find this folder's modules, and no other version."""
    local_files = {file for loaded in _loaded.values() for file in loaded.hashes}
    for key, file in _module_files().items():
        if file in local_files and not key.startswith(_PREFIX) and key != "__main__":
            del sys.modules[key]
    # Behind the libraries, so that a user's random.py does no harm, but before earlier folders.
    ours = [str(folder), *(each for each in _folders if each != str(folder))]
    theirs = (
        sys.path[: -len(_folders)]
        if _folders and sys.path[-len(_folders) :] == _folders
        else sys.path
    )
    sys.path[:] = [*theirs, *ours]
    _folders[:] = ours
    importlib.invalidate_caches()


def _import(path: Path) -> LoadedFile:
    name = _PREFIX + hashlib.sha256(bytes(path)).hexdigest()[:12]
    module = sys.modules[name] = ModuleType(name)
    module.__file__ = str(path)
    loaded, writes_bytecode = LoadedFile(module, {}), sys.dont_write_bytecode
    # A .pyc goes stale unnoticed when its source is edited twice within a second.
    sys.dont_write_bytecode = True
    sys.path.insert(0, str(path.parent))
    try:
        with _reading(loaded, path.parent):
            exec(compile(path.read_bytes(), str(path), "exec"), vars(module))
        loaded.hashes.update({file: file_hash(file) for file in _local_imports(path)})
    except FAILURES as error:
        raise SettingsError(f"importing {path.name} raised {describe_failure(error)}") from None
    finally:
        sys.dont_write_bytecode = writes_bytecode
        sys.path.remove(str(path.parent))
    return loaded


def as_part_of(path: Path) -> AbstractContextManager[None]:
    """Code that runs inside counts as part of the file's import: what it reads is noted."""
    return _reading(load_file(path), path.resolve().parent)


@contextmanager
def _reading(loaded: LoadedFile, folder: Path) -> Iterator[None]:
    """Work in the file's own folder, so that it finds its data wherever it is run from."""
    from gpresearch.core.rng import globals_preserved, seed_globals, stream

    _listen_for_opened_files()
    _opened.append([])
    try:
        with chdir(folder), globals_preserved():
            # Data that a file draws as it is imported must be the same in every process.
            seed_globals(stream(0, "import"))
            yield
            loaded.hashes.update(
                {file: file_hash(file) for file in _data_files(_opened[-1], folder)}
            )
    finally:
        _opened.pop()


def _local_imports(path: Path) -> list[Path]:
    """The file, and those beside it that it imports: at the top or in a function, at any remove."""
    files = [path]
    for file in files:
        for node in ast.walk(ast.parse(file.read_bytes())):
            names = [each.name for each in node.names] if isinstance(node, ast.Import) else []
            if isinstance(node, ast.ImportFrom) and node.module and not node.level:
                names = [node.module]
            for top in (path.parent / name.partition(".")[0] for name in names):
                if top == _PACKAGE:
                    continue
                found = [top.with_suffix(".py"), *sorted(top.rglob("*.py"))]
                files += [each for each in found if each.is_file() and each not in files]
    return files


@cache
def _listen_for_opened_files() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _opened:
            file, _, flags = arguments
            if not (isinstance(file, int) or flags & (os.O_WRONLY | os.O_RDWR)):
                _opened[-1].append(os.fsdecode(file))

    sys.addaudithook(note)


def _data_files(opened: list[str], folder: Path) -> list[Path]:
    """Of the files read during an import, those reached from the user's own folders."""
    files = []
    for file in map(Path, opened):
        inside = file.relative_to(folder) if file.is_relative_to(folder) else file
        hidden = any(part != ".." and part[0] == "." for part in inside.parts)
        installed = "site-packages" in file.parts or file.suffix in (".py", ".pyc")
        if not (inside.is_absolute() or hidden or installed) and file.is_file():
            files.append(file.resolve())
    return files


def _module_files() -> dict[str, Path]:
    files = {
        key: getattr(module, "__dict__", {}).get("__file__")
        for key, module in list(sys.modules.items())
    }
    return {key: Path(file) for key, file in files.items() if isinstance(file, str)}


def describe_failure(error: BaseException) -> str:
    """An exception in one line, with the place in the user's code where it arose."""
    package = str(Path(__file__).parents[1]) + os.sep
    frames = traceback.extract_tb(error.__traceback__)
    frames[:] = [frame for frame in frames if not frame.filename.startswith(package)]
    text = f"{type(error).__name__}: {' '.join(str(error).split())}"
    if not frames:
        return text
    last = [frame for frame in frames if frame.filename == frames[0].filename][-1]
    return f"{text} ({Path(last.filename).name}, line {last.lineno})"
