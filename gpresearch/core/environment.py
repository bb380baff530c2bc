"""What a result could depend on, besides its settings and its seed."""

import hashlib
import os
import platform
from functools import cache
from importlib.metadata import PackageNotFoundError, version
from pathlib import Path

from llvmlite.binding import get_host_cpu_name

_PACKAGES = (
    *("gpresearch", "deap", "numba", "llvmlite", "numpy", "pandas", "pyarrow", "scipy"),
    *("scikit-learn", "sympy", "ioh"),
)
_SWITCHES = (
    "NUMBA_CPU_NAME",
    "NUMBA_CPU_FEATURES",
    "NPY_DISABLE_CPU_FEATURES",
    "OPENBLAS_CORETYPE",
)


@cache
def sources() -> str:
    """A hash of our own code, which can change while its version does not."""
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py"), key=Path.as_posix):
        digest.update(path.read_bytes().replace(b"\r\n", b"\n"))
    return digest.hexdigest()[:12]


@cache
def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in _PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found


@cache
def environment() -> dict[str, str]:
    machine = {
        "gpresearch's code": sources(),
        "system": platform.platform(),
        "processor": get_host_cpu_name(),
    }
    return versions() | machine | {key: os.environ[key] for key in _SWITCHES if key in os.environ}
