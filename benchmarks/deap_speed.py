"""One DEAP script under DEAP's loops and under ours, and what watching it costs.

uv run python benchmarks/deap_speed.py
"""

import array
import random
from functools import partial
from typing import Any

import numpy as np
from deap import algorithms, base, creator, tools

import gpresearch as gr

from timing import against, rates

creator.create("Ones", base.Fitness, weights=(1.0,))
creator.create("InList", list, fitness=creator.Ones)
creator.create("InArray", array.array, typecode="b", fitness=creator.Ones)
creator.create("InNumpy", np.ndarray, fitness=creator.Ones)

TARGET = 10
CASES: dict[str, dict[str, Any]] = {
    "1,000 x 100, lists": {},
    "with four statistics and a hall of fame": {"keeps_books": True},
    "`array` individuals": {"kind": creator.InArray},
    "NumPy individuals": {"kind": creator.InNumpy},
    "`eaMuPlusLambda`": {"loop": "eaMuPlusLambda"},
    "`eaMuCommaLambda`": {"loop": "eaMuCommaLambda"},
    "50 x 30": {"size": 50, "length": 30},
    "10,000 x 100": {"size": 10_000, "generations": 10},
    "1,000 x 1,000": {"length": 1000, "generations": 10},
}


class Script:
    def __init__(
        self,
        kind: type = creator.InList,
        loop: str = "eaSimple",
        size: int = 1000,
        length: int = 100,
        generations: int = 40,
        keeps_books: bool = False,
    ) -> None:
        self.first = [kind(random.choices((0, 1), k=length)) for _ in range(size)]
        self.loop, self.generations, self.keeps_books = loop, generations, keeps_books
        self.toolbox = toolbox = base.Toolbox()
        count = np.count_nonzero if kind is creator.InNumpy else sum
        toolbox.register("evaluate", lambda individual: (count(individual),))
        toolbox.register("select", tools.selTournament, tournsize=3)
        toolbox.register("mate", tools.cxTwoPoint)
        toolbox.register("mutate", tools.mutFlipBit, indpb=0.05)

    def run(self, module: Any, watched: bool = False) -> int:
        keys: dict[str, Any] = {"cxpb": 0.5, "mutpb": 0.2, "ngen": self.generations}
        if self.loop != "eaSimple":
            keys |= {"mu": len(self.first), "lambda_": len(self.first)}
        if self.keeps_books:
            stats = tools.Statistics(lambda individual: individual.fitness.values)
            for summary in (np.mean, np.std, np.min, np.max):
                stats.register(summary.__name__, summary)
            keys |= {"stats": stats, "halloffame": tools.HallOfFame(1)}
        if watched:
            keys["stats"] = gr.SchemaStatistics(self.toolbox)
        for individual in self.first:
            del individual.fitness.values
        getattr(module, self.loop)(list(self.first), self.toolbox, **keys, verbose=False)
        return len(self.first) * (self.generations + 1)


if __name__ == "__main__":
    for index, (name, case) in enumerate(CASES.items()):
        run = Script(**case).run
        found = rates({"DEAP": partial(run, algorithms), "ours": partial(run, gr.algorithms)}, 5)
        ratio = against(found["ours"] / found["DEAP"], TARGET if index < 2 else None)
        print(f"{name:42}{found['DEAP']:10,.0f}{found['ours']:10,.0f}{ratio}", flush=True)
    run = partial(Script().run, algorithms)
    found = rates({"plain": run, "watched": partial(run, watched=True)}, 5)
    print(f"Watching DEAP's own loop adds {found['plain'] / found['watched'] - 1:.0%}.")
