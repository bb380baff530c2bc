"""The state of objects as plain data, so that a checkpoint holds no code.

A class lists in `STATE` the attributes that change in a run. They are restored into an object that
was built as the first one was.
"""

import io
import json
import zipfile
from array import array
from typing import Any

import numpy as np
from numpy.lib.format import descr_to_dtype, dtype_to_descr

from gpresearch.core.population import Population


def snapshot(owner: Any) -> dict[str, Any]:
    found = ((name, getattr(owner, name, ...)) for name in owner.STATE)
    return {name: _state_of(value) for name, value in found if value is not ...}


def _owns_state(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return hasattr(first, "STATE")


def _state_of(value: Any) -> Any:
    if not _owns_state(value):
        return value
    return list(map(snapshot, value)) if isinstance(value, list) else snapshot(value)


def restore(owner: Any, state: dict[str, Any]) -> None:
    for name, value in state.items():
        # A property is there to be set; to read it may be costly.
        is_property = isinstance(getattr(type(owner), name, None), property)
        current = None if is_property else getattr(owner, name, None)
        if name.endswith("rng"):
            current[:] = value  # type: ignore[index]  # others hold the same generator
        elif not _owns_state(current):
            setattr(owner, name, value)
        elif isinstance(current, list):
            for each, own in zip(current, value, strict=True):
                restore(each, own)
        else:
            restore(current, value)


def to_bytes(state: Any) -> bytes:
    """A zip of JSON and of the arrays' bytes."""
    pieces, size = [], 0

    def plain(value: Any) -> Any:
        nonlocal size
        match value:
            case np.ndarray():
                pieces.append(value.tobytes())
                size += value.nbytes
                return {"$array": [dtype_to_descr(value.dtype), value.shape, size - value.nbytes]}
            case np.generic():
                return value.item()
            case dict():
                return {key: plain(each) for key, each in value.items()}
            case list():
                return list(map(plain, value))
            case tuple():
                return {"$tuple": list(map(plain, value))}
            case bytes():
                return {"$bytes": plain(np.frombuffer(value, np.uint8))}
            case array():
                return {"$doubles": plain(np.array(value))}
            case Population():
                return {"$population": [plain(getattr(value, key)) for key in value.__slots__]}
        return {"$genomes": plain(value.arrays)} if hasattr(value, "arrays") else value

    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w") as archive:
        archive.writestr("state.json", json.dumps(plain(state)))
        archive.writestr("arrays", b"".join(pieces))
    return buffer.getvalue()


def from_bytes(content: bytes, genomes: Any = None) -> Any:
    """Genomes come back like the ones given. A `ValueError` says that the bytes are damaged."""

    def rebuilt(table: dict[str, Any]) -> Any:
        match table:
            case {"$array": [kind, shape, start]}:
                fields: Any = kind if isinstance(kind, str) else list(map(tuple, kind))
                dtype = descr_to_dtype(fields)
                return (
                    np.frombuffer(arrays, dtype, int(np.prod(shape)), start).reshape(shape).copy()
                )
            case {"$tuple": items}:
                return tuple(items)
            case {"$bytes": octets}:
                return octets.tobytes()
            case {"$doubles": values}:
                return array("d", values.tobytes())
            case {"$population": parts}:
                return Population(*parts)
            case {"$genomes": parts} if genomes is not None:
                return genomes.like(*parts)
        return table

    try:
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            arrays = archive.read("arrays")
            return json.loads(archive.read("state.json"), object_hook=rebuilt)
    except (zipfile.BadZipFile, EOFError, KeyError, NotImplementedError, RuntimeError) as error:
        raise ValueError(str(error)) from None
