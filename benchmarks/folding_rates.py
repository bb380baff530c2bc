"""How often a run reaches the lowest published energy of the standard 2D HP chains.

uv run python benchmarks/folding_rates.py
"""

import numpy as np

import gpresearch as gr

SEEDS = 50
PUBLISHED = {
    "(HP)2PH2PHP2HPH2P2HPH": -9,
    "H2(P2H)7H": -9,
    "P2HP2(H2P4)3H2": -8,
    "P3H2P2H2P5H7P2H2P4H2P2HP2": -14,
    "P2H(P2H2)2P5H10P6(H2P2)2HP2H5": -23,
    "H2(PH)3PH4PH(P3H)2P4H(P3H)2PH4(PH)4H": -21,
    "P2H3PH8P3H10PHP3H12P4H6PH2PHP": -36,
    "H12(PH)2((P2H2)2P2H)3PHPH12": -42,
}

if __name__ == "__main__":
    for sequence, lowest in PUBLISHED.items():
        problem = gr.problems.HPFolding(sequence)
        stop = {"target": lowest, "generations": 100}
        runs = (gr.evolve(problem, seed=seed, schemata=[], **stop) for seed in range(SEEDS))
        found = np.array([run.best_fitness for run in runs])
        print(
            f"{len(problem.chain)} residues, published {lowest}: reached in "
            f"{np.mean(found <= lowest):.0%}, mean {found.mean():.1f}, best {found.min():.0f}"
        )
