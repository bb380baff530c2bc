"""Seeders: general algebraic steps that propose whole formulas."""

from gpresearch.algebra.seeders.base import SEEDERS, Question, Seeder
from gpresearch.algebra.seeders.log_sparse import LogSparse
from gpresearch.algebra.seeders.nested_power import NestedPower
from gpresearch.algebra.seeders.periodic import Periodic
from gpresearch.algebra.seeders.rational import Rational
from gpresearch.algebra.seeders.sums import Linear, Sums

__all__ = [
    "SEEDERS",
    "Linear",
    "LogSparse",
    "NestedPower",
    "Periodic",
    "Question",
    "Rational",
    "Seeder",
    "Sums",
]
