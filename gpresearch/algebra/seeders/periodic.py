"""Waves of any frequency, which no small step leads to: their error has many local minima."""

from collections.abc import Iterator

import numpy as np

from gpresearch.algebra.expressions import Expression, Free, as_expression, variable
from gpresearch.algebra.seeders.base import SEEDERS, Question, Seeder

# In radians for each standard deviation of the argument: up to about 25 periods over its range.
_FREQUENCIES = np.arange(0.8, 45, 0.4, dtype=np.float32)
_ARGUMENTS, _PEAKS = 24, 5


@SEEDERS.register
class Periodic(Seeder):
    """A linear trend plus m sin(c u + d), from the peaks of a periodogram in simple products u."""

    name = "periodic"

    def propose(self, question: Question) -> Iterator[Expression]:
        sample, variables = question.sample, list(question.variables)
        weights, arguments = sample.weights[question.rows], question.products(_ARGUMENTS)
        simple = [as_expression(1.0), *map(variable, variables)]
        plain = np.vstack((np.ones(len(weights)), sample.inputs[variables][:, question.rows]))
        lengths = np.linalg.norm(plain * weights, axis=1) + 1e-300
        plain, target = plain * weights / lengths[:, None], question.target * weights
        residual = target - np.linalg.lstsq(plain.T, target)[0] @ plain
        spreads = arguments.values.std(axis=1) + np.float32(1e-30)
        unit = (arguments.values - arguments.values.mean(axis=1)[:, None]) / spreads[:, None]
        angles = unit[:, None] * _FREQUENCIES[:, None]
        probes = (plain * residual / (np.linalg.norm(residual) + 1e-300)).T.astype(np.float32)
        # Of equal peaks, the lowest frequency is the true one, and the others are its aliases.
        power = np.hypot(np.sin(angles) @ probes, np.cos(angles) @ probes)
        power = np.nan_to_num(power) * (1 - 1e-3 * _FREQUENCIES[:, None])
        for _ in range(_PEAKS if power.size else 0):
            at, step, amplitude = np.unravel_index(power.argmax(), power.shape)
            power[at, max(step - 3, 0) : step + 4] = 0
            rate = float(_FREQUENCIES[step] / spreads[at])
            angle = rate * arguments.values[at].astype(np.float64)
            waves = np.array([np.sin(angle), np.cos(angle)]) * plain[amplitude]
            *trend, sine, cosine = np.linalg.lstsq(np.vstack((plain, waves)).T, target)[0]
            size = simple[amplitude] * Free(np.hypot(sine, cosine) / lengths[amplitude])
            turned, phase = (
                arguments.form(int(at)) * Free(rate / arguments.scales[at]),
                np.arctan2(cosine, sine),
            )
            line = sum(each * Free(c) for each, c in zip(simple, trend / lengths, strict=True))
            yield line + size * np.sin(turned + Free(phase))
            yield line + size * np.cos(turned + Free(phase - np.pi / 2))
