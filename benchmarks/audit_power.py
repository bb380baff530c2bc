"""How often 20 runs of 200 individuals for 30 generations reject a claimed law, at level 0.05.

uv run python benchmarks/audit_power.py [BATCHES]
"""

import runpy
import sys
from pathlib import Path

import pandas as pd
from joblib import Parallel, delayed

import gpresearch as gr

CLAIMS = Path(__file__).parents[1] / "tests/claims.py"
RUNS = 20
PROBLEMS = ("onemax", "trap", "royal_road")


def verdict(name: str, batch: int) -> pd.Series:
    found = runpy.run_path(str(CLAIMS))
    role, function, law = (found["TRUE"] | found["FALSE"])[name]
    settings = {"population": 200, "generations": 30, role: gr.Operator(function, behaves_as=law)}
    problem, seeds = PROBLEMS[batch % len(PROBLEMS)], range(RUNS * batch, RUNS * batch + RUNS)
    exact = gr.verdicts(gr.evolve(problem, **settings, seed=seed) for seed in seeds).iloc[1]
    return pd.Series({"rejected": exact["rejected"], "at its stage": exact["stage"] == role})


if __name__ == "__main__":
    batches, claims = int(sys.argv[1]) if sys.argv[1:] else 30, runpy.run_path(str(CLAIMS))
    print("| operator | batches | rejected | and put at its stage |")
    for index, name in enumerate([*claims["TRUE"], *claims["FALSE"]]):
        # Power near 1 takes fewer batches to show than a rate near 0.05.
        count = batches if name in claims["TRUE"] else max(3, batches // 10)
        jobs = (delayed(verdict)(name, index * batches + each) for each in range(count))
        rates = pd.DataFrame(Parallel(-1)(jobs)).mean()
        print(f"| {name} | {count} | {' | '.join(f'{each:.0%}' for each in rates)} |", flush=True)
