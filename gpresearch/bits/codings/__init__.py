"""Reversible codings: numbers, flags, categories and records of them, as strings of bits."""

from gpresearch.bits.codings.base import Coding, Scalar
from gpresearch.bits.codings.discrete import Category, Flag, Integer
from gpresearch.bits.codings.real import Real
from gpresearch.bits.codings.record import Record

__all__ = ["Category", "Coding", "Flag", "Integer", "Real", "Record", "Scalar"]
