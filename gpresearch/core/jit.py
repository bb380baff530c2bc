"""The one place that holds numba's options and decides where compiled kernels are kept."""

import ctypes
import hashlib
import os
import time
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, TypeVar, cast

import filelock
import numba
import numpy as np
import platformdirs
from numba.core import event

F = TypeVar("F", bound=Callable[..., Any])

# No fastmath: NaN must stay NaN, and sums must not depend on the processor's vector width.
_OPTIONS = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}

# A kernel is compiled again for each literal that is passed to it, unless it is wrapped in these.
integer = cast(Callable[[Any], int], np.int64)
flag = cast(Callable[[Any], bool], np.bool_)

_LONGEST_TURN = 120

BLOCK_SIGNATURE = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_int64)


def _cache_folder() -> str | None:
    """A folder named after all kernel sources, as numba misses edits to a callee's file."""
    digest = hashlib.sha256(numba.__version__.encode())
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source = path.read_bytes()
        if (
            b"core.jit import" in source
            or b"primitives.base import" in source
            or b"import numba" in source
            or b"from numba" in source
        ):
            digest.update(source)
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("gpresearch", appauthor=False)
    folder = Path(root, digest.hexdigest()[:16])
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError:
        return None
    return str(folder) if os.access(folder, os.W_OK) else None


CACHE_FOLDER = _cache_folder()


def kernel(function: F) -> F:
    """Compile a function that Python calls, on first use, and keep it on disk."""
    return _compile(function, partial(numba.njit, _nrt=True, **_OPTIONS))


def lean_kernel(function: F) -> F:
    """A kernel that allocates nothing, and writes its results into arrays that it is given.

    Doing without numba's memory manager saves a microsecond a call, which small runs feel.
    """
    return _compile(function, partial(numba.njit, _nrt=False, **_OPTIONS))


def block_function(function: Callable[..., None], packed: bool) -> Any:
    """Compile `function(out, arguments, rows)` now, as a C function of `BLOCK_SIGNATURE`."""
    cells = numba.types.CPointer(numba.uint64 if packed else numba.float64)
    signature = numba.void(cells, numba.types.CPointer(cells), numba.int64)
    return _compile(function, partial(numba.cfunc, signature, error_model="numpy", _nrt=False))


def _compile(function: F, decorator: Callable[..., Any]) -> F:
    users_folder = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = CACHE_FOLDER or ""
    try:
        return cast(F, decorator(cache=CACHE_FOLDER is not None)(function))
    finally:
        numba.config.CACHE_DIR = users_folder


def inline(function: F) -> F:
    """Compile a helper into the kernels that call it. It may not allocate or return arrays.

    Reference counting is off inside it, which would otherwise cost more than a small helper.
    """
    return cast(F, numba.njit(forceinline=True, _nrt=False, **_OPTIONS)(function))


def routine(function: F) -> F:
    """A larger helper, which is not copied into its callers. Only kernels may call it."""
    # Left unsaid, forceinline would be inherited from a caller.
    options = {"forceinline": False, "no_cpython_wrapper": True, "_nrt": False, **_OPTIONS}
    return cast(F, numba.njit(**options)(function))


class _Compiling(event.Listener):
    """Adds up the time that numba spends compiling kernels, or loading them from disk."""

    depth = 0
    seconds = 0.0

    def __init__(self) -> None:
        self.hooks: list[Callable[[bool], None]] = []

    def on_start(self, _event: Any) -> None:
        self.depth += 1
        if self.depth == 1:
            self._began = time.perf_counter()
            for hook in self.hooks:
                hook(True)

    def on_end(self, _event: Any) -> None:
        self.depth -= 1
        if self.depth == 0:
            for hook in self.hooks:
                hook(False)
            self.seconds += time.perf_counter() - self._began


_compiling = _Compiling()
event.register("numba:compiler_lock", _compiling)


@contextmanager
def told_of_pauses(hook: Callable[[bool], None]) -> Iterator[None]:
    """Inside, the hook hears True when `clock` stops, and False when it goes on."""
    _compiling.hooks.append(hook)
    try:
        yield
    finally:
        _compiling.hooks.remove(hook)


class _Turns(event.Listener):
    """Whoever has to compile holds a lock, and others wait for it before they look on disk."""

    def __init__(self, folder: str) -> None:
        self._lock = filelock.FileLock(Path(folder, "compiling.lock"), thread_local=False)

    def pause(self, begins: bool) -> None:
        if begins:
            self._take(_LONGEST_TURN)
        self._lock.release(force=True)

    def on_start(self, _event: Any) -> None:
        self._take(0)

    def on_end(self, _event: Any) -> None:
        pass

    def _take(self, seconds: float) -> None:
        with suppress(OSError):  # without the lock, we only compile what another does too
            self._lock.acquire(seconds)


def compile_in_turns() -> None:
    """So that, of many workers with an empty cache, one compiles a kernel and the rest load it."""
    if CACHE_FOLDER:
        turns = _Turns(CACHE_FOLDER)
        _compiling.hooks.append(turns.pause)
        event.register("numba:compile", turns)


def clock() -> float:
    """Seconds on a clock that stands still during compilation, which no run is charged for."""
    return time.perf_counter() - _compiling.seconds


class _FirstCompilation(event.Listener):
    def __init__(self, tell: Callable[[str], None]) -> None:
        self._waiting = [tell]

    def on_start(self, _event: Any) -> None:
        if self._waiting:
            self._waiting.pop()("Compiling, which can take a minute, and is done only once.")

    def on_end(self, _event: Any) -> None:
        pass


def compilation_announced(tell: Callable[[str], None]) -> AbstractContextManager[Any]:
    """Inside, `tell` gets one sentence if some kernel is not yet on disk."""
    listening: AbstractContextManager[Any] = event.install_listener(
        "numba:compile", _FirstCompilation(tell)
    )
    return listening
