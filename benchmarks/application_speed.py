"""Evaluations a second for each application, beside a plain DEAP and NumPy version, on one core.

Each file in applications/ has `CASES`: for each experiment, ours and the plain one.

    uv run python benchmarks/application_speed.py [FILE...]
"""

import runpy
import sys
from pathlib import Path

from timing import against, rates

TARGET = 20

if __name__ == "__main__":
    folder = Path(__file__).with_name("applications")
    sys.path.append(str(folder))
    for file in sys.argv[1:] or sorted(folder.glob("*.py")):
        for name, (ours, plain) in runpy.run_path(str(file)).get("CASES", {}).items():
            found = rates({"ours": ours, "plain": plain}, rounds=5)
            ratio = against(found["ours"] / found["plain"], TARGET)
            print(f"{name:45}{found['ours']:14,.0f}{found['plain']:12,.1f}{ratio}", flush=True)
