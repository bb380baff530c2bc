"""Tables that are given as arrays, or by a function of the user's."""

import hashlib
from typing import Annotated, Any

import numpy as np
from pydantic import Field, PlainSerializer

from gpresearch.core.errors import SettingsError
from gpresearch.core.settings import at_key
from gpresearch.core.usercode import UserFunction, call_once


def _stored(values: Any) -> Any:
    """Lists come from a study file and go back into one; an array stands in by its hash."""
    if values is None or isinstance(values, list):
        return values
    kinds: list[Any] = [np.asarray(values).dtype] if isinstance(values, tuple) else []
    kinds += list(values.dtypes) if hasattr(values, "columns") else [getattr(values, "dtype", None)]
    if all(kind.kind in "biuf" for kind in kinds if kind is not None):
        return hashlib.sha256(np.ascontiguousarray(values, np.float64).data).hexdigest()
    return hashlib.sha256(repr((kinds, np.asarray(values, object).tolist())).encode()).hexdigest()


Values = Annotated[Any, PlainSerializer(_stored), Field(repr=False)]


def given_arrays(data: UserFunction | None, *arrays: Any) -> tuple[Any, ...]:
    """X, y, X_test and y_test: from `data` if there is one, and otherwise the four `arrays`."""
    if data is None:
        return arrays
    with at_key("data"):
        given = call_once(data)
        if not isinstance(given, tuple | list) or len(given) not in (2, 4):
            raise SettingsError(f"{data} should return X, y; or X, y, X_test, y_test.")
    return (*given, None, None)[:4]


def check_go_with_inputs(inputs: Any, *others: Any) -> None:
    if inputs is None and any(each is not None for each in others):
        raise SettingsError("y, X_test and y_test go with X.")
