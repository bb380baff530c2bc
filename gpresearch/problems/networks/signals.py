"""A table's columns as the numbers that a network's inputs and outputs carry."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gpresearch.core.arrays import Array, Floats, Ints
from gpresearch.core.errors import SettingsError

if TYPE_CHECKING:
    import pandas as pd

MOST_GUESSED_CLASSES = 20

# A wild value in an unseen row must not overflow single precision.
_FARTHEST = 1e15


class Scale(NamedTuple):
    """Of each column. One that does not vary has no spread, and is always read as 0."""

    centre: Floats
    spread: Floats

    @classmethod
    def of(cls, table: Floats) -> "Scale":
        size = np.abs(table).max(axis=0, initial=np.finfo(float).tiny)
        shrunk = table / size
        return cls(shrunk.mean(axis=0) * size, shrunk.std(axis=0) * size)

    def applied(self, table: Floats) -> Floats:
        with np.errstate(over="ignore"):
            scaled = (table - self.centre) / np.where(self.spread > 0, self.spread, np.inf)
        clipped: Floats = np.nan_to_num(scaled).clip(-_FARTHEST, _FARTHEST)
        return clipped


def _with_units(labels: Any) -> range:
    """Which of these categories or classes get a unit: of two, only the second needs one."""
    return range(len(labels) == 2, len(labels))


def _one_hot(codes: Ints, labels: Any) -> Floats:
    """A code of -1, for a label that training never met, gives NaNs."""
    return np.where(codes[:, None] < 0, np.nan, codes[:, None] == np.array(_with_units(labels)))


def input_names(frame: "pd.DataFrame") -> list[str]:
    names = []
    for name, column in frame.items():
        if column.dtype == "category":
            labels = column.cat.categories
            names += [f"{name} = {labels[each]}" for each in _with_units(labels)]
        else:
            names.append(str(name))
    return names


class InputCoding:
    """Numbers are standardised. Categories are one-hot, centred, with 2 between off and on."""

    def __init__(self, frame: "pd.DataFrame") -> None:
        table, is_flag = self._expanded(frame)
        centre, spread = Scale.of(table)
        self._scale = Scale(centre, np.where(is_flag & (spread > 0), 0.5, spread))

    def __call__(self, frame: "pd.DataFrame") -> Floats:
        return self._scale.applied(self._expanded(frame)[0])

    @staticmethod
    def _expanded(frame: "pd.DataFrame") -> tuple[Floats, Array]:
        is_flag = [kind == "category" for kind in frame.dtypes]
        parts = [
            _one_hot(column.cat.codes.to_numpy(), column.cat.categories)
            if flags
            else column.to_numpy()[:, None]
            for (_, column), flags in zip(frame.items(), is_flag, strict=True)
        ]
        return np.hstack(parts), np.repeat(is_flag, [part.shape[1] for part in parts])


def looks_like_classes(target: "pd.Series") -> bool:
    """Text, or a few whole numbers that repeat."""
    if target.dtype == "category":
        return True
    values = np.unique(target.to_numpy(np.float64))
    few = len(values) <= min(MOST_GUESSED_CLASSES, len(target) / 2)
    return few and bool((values == values.round()).all())


class Classes:
    """A logistic output for each class."""

    def __init__(self, target: "pd.Series") -> None:
        self.labels = np.unique(target.to_numpy())
        if len(self.labels) < 2:
            raise SettingsError(f"the training rows all have the class {self.labels[0]}.")
        self.names = [f"{target.name} = {self.labels[each]}" for each in _with_units(self.labels)]

    def __call__(self, target: "pd.Series") -> Floats:
        return _one_hot(self.codes(target), self.labels)

    def codes(self, target: "pd.Series") -> Ints:
        places = {label: place for place, label in enumerate(self.labels.tolist())}
        return np.array([places.get(label, -1) for label in target.tolist()])

    def errors(self, outputs: Floats, wanted: Floats) -> Floats:
        """A class that has no output is as wrong as can be."""
        squares = np.where(np.isnan(wanted.T), 1, (outputs - wanted.T) ** 2)
        errors: Floats = squares.reshape(len(outputs), wanted.size).mean(axis=1)
        return errors

    def chosen(self, outputs: Floats) -> Ints:
        """For anything by outputs by rows, the class of each row."""
        codes: Ints = outputs.argmax(axis=-2) + (outputs[..., 0, :] > 0.5) * (len(self.labels) == 2)
        return codes

    def shares(self, ballots: Ints) -> Floats:
        """For voters by rows, each output's share of the votes."""
        shares: Floats = np.mean([_one_hot(ballot, self.labels).T for ballot in ballots], axis=0)
        return shares

    def read(self, outputs: Floats) -> Array:
        return self.labels[self.chosen(outputs)]


class Quantity:
    """One linear output, which learns the standardised target."""

    def __init__(self, target: "pd.Series", trained: Ints) -> None:
        if target.dtype == "category":
            raise SettingsError("regression needs a target of numbers, but this is text.", "task")
        self._scale = Scale.of(target.to_numpy(np.float64)[trained, None])
        self.names = [str(target.name)]

    def __call__(self, target: "pd.Series") -> Floats:
        values: Floats = target.to_numpy(np.float64)
        return values[:, None]

    def standardised(self, wanted: Floats) -> Floats:
        return self._scale.applied(wanted)

    def errors(self, outputs: Floats, wanted: Floats) -> Floats:
        with np.errstate(all="ignore"):
            errors: Floats = ((self.read(outputs) - wanted[:, 0]) ** 2).mean(axis=1)
        return errors

    def read(self, outputs: Floats) -> Floats:
        values: Floats = outputs[..., 0, :] * self._scale.spread + self._scale.centre
        return values
