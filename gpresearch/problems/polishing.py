"""Local optimisation in the unit box, on a strict budget."""

from collections.abc import Callable
from contextlib import suppress

import numpy as np

from gpresearch.core.arrays import Floats

_SIMPLEX_EDGE = 0.01
# Beyond this, a simplex takes much memory and gets nowhere.
_MAX_SIMPLEX_DIMENSIONS = 200


class _SpentError(Exception):
    """SciPy's own limits may be passed by a gradient or a step."""


class Descent:
    """Looks for a lower cost than that of `start`. `best` stays None unless it finds one."""

    def __init__(self, cost: Callable[[Floats], float], start: Floats, start_cost: float) -> None:
        self._cost, self._start, self._errors = cost, start, np.geterr()
        self.best: Floats | None = None
        self.lowest = np.inf if np.isnan(start_cost) else start_cost
        self.evaluations = self._budget = 0

    def run(self, budget: int) -> None:
        """L-BFGS-B is quick on smooth slopes; Nelder-Mead then copes with kinks and NaN."""
        from scipy.optimize import Bounds, minimize

        box, size = Bounds(0.0, 1.0), len(self._start)
        self._budget = budget // 2 if size <= _MAX_SIMPLEX_DIMENSIONS else budget
        with suppress(_SpentError), np.errstate(all="ignore"):
            options = {"maxfun": budget, "maxiter": budget, "ftol": 0.0, "gtol": 0.0}
            minimize(self._spend, self._start, method="L-BFGS-B", bounds=box, options=options)
        if size > _MAX_SIMPLEX_DIMENSIONS:
            return
        self._budget, start = budget, self._start if self.best is None else self.best
        inwards = np.diag(np.where(start < 0.5, _SIMPLEX_EDGE, -_SIMPLEX_EDGE))
        simplex = {"initial_simplex": np.vstack([start, start + inwards]), "adaptive": size > 2}
        with suppress(_SpentError), np.errstate(all="ignore"):
            options = {"maxfev": budget, "xatol": 1e-13, "fatol": np.inf}
            minimize(
                self._spend, start, method="Nelder-Mead", bounds=box, options=options | simplex
            )

    def _spend(self, point: Floats) -> float:
        if self.evaluations >= self._budget or np.isnan(point).any():
            raise _SpentError
        self.evaluations += 1
        point = np.clip(point, 0.0, 1.0)
        with np.errstate(**self._errors):
            cost = self._cost(point)
        if cost < self.lowest:
            self.best, self.lowest = point, cost
        return np.inf if np.isnan(cost) else cost
