"""The laws of DEAP's own operators."""

from collections.abc import Callable
from typing import Any, NamedTuple

from deap import tools


class Stock(NamedTuple):
    """Which of our operators has the same distribution, and our names for DEAP's parameters."""

    role: str
    law: dict[str, Any]
    parameters: dict[str, str] = {}  # noqa: RUF012


STOCK: dict[Callable[..., Any], Stock] = {
    tools.selRoulette: Stock("selection", {"name": "roulette"}),
    tools.selStochasticUniversalSampling: Stock("selection", {"name": "sus"}),
    tools.selTournament: Stock("selection", {"name": "tournament"}, {"tournsize": "size"}),
    tools.selRandom: Stock("selection", {"name": "tournament", "size": 1}),
    tools.cxOnePoint: Stock("crossover", {"name": "one_point"}),
    tools.cxTwoPoint: Stock("crossover", {"name": "two_point"}),
    tools.cxUniform: Stock("crossover", {"name": "uniform"}, {"indpb": "swap_rate"}),
    tools.mutFlipBit: Stock("mutation", {"name": "bit_flip"}, {"indpb": "rate"}),
}


def stock_of(function: Any) -> Stock | None:
    # By identity: a user's callable need not be hashable, and a decorated one is not stock.
    return next((stock for known, stock in STOCK.items() if known is function), None)
