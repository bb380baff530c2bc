"""Peak memory and time of large bit-string runs, each in a process of its own. Needs Linux.

uv run python benchmarks/ga_memory.py
"""

import subprocess
import sys

TARGET_MB = 1000
CASES = [
    (100_000, 5, ""),
    (1_000_000, 5, ""),
    (1_000_000, 50, ""),
    (1_000_000, 5, "elites=10, selection='roulette', crossover='uniform'"),
]
PROGRAM = """
import resource, gpresearch as gr
run = gr.evolve(gr.problems.OneMax(1000), population={}, generations={}, seed=1, {})
run.schemata
print(resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * 1024 / 1e6, run.seconds)
"""

if __name__ == "__main__":
    for size, generations, more in CASES:
        # A small run first, so that the compiler's memory is not counted.
        for population in (100, size):
            command = [sys.executable, "-c", PROGRAM.format(population, generations, more)]
            peak, seconds = map(float, subprocess.check_output(command).split())
        print(
            f"{size:9,} x 1,000 bits, {generations:2} generations: {peak:4.0f} MB "
            f"({'under' if peak < TARGET_MB else 'OVER'} {TARGET_MB}), {seconds:5.2f} s  {more}"
        )
