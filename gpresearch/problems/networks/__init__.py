"""Neural architectures: two encodings of a network's links, over one trainer."""

from gpresearch.problems.networks.direct import Network
from gpresearch.problems.networks.grammar import kitano_matrix
from gpresearch.problems.networks.kitano import Kitano

__all__ = ["Kitano", "Network", "kitano_matrix"]
