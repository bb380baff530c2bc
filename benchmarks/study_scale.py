"""Studies at scale: two workers against one, tiny runs, the driver's memory, and a huge table.

uv run python benchmarks/study_scale.py [workers] [tiny] [interrupt] [huge]
"""

import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import chdir, contextmanager, suppress
from functools import partial
from pathlib import Path

import psutil

from gpresearch.engine.execute import execute
from gpresearch.study.design import read_study
from gpresearch.study.running import run_study

from timing import against, rates

COSTLY = """
def value(bits):
    total = 0
    for step in range(20_000):
        total += step
    return bits.sum()
"""
OWN = '[problem]\nname = "bit_string"\nlength = 64\nfitness = "costly.py:value"\n'
TO_SHARE = {
    "24 runs of a Python function": f"seeds = 24\n{OWN}[stop]\ngenerations = 3",
    "24 runs of NK": 'seeds = 24\n[problem]\nname = "nk"\n[algorithm]\npopulation = 4000\n'
    "[stop]\ngenerations = 200",
    "one run of a Python function": f"seeds = 1\n{OWN}[algorithm]\npopulation = 400\n"
    "[stop]\ngenerations = 20",
}
TINY = (
    '[problem]\nname = "onemax"\nlength = 16\n[algorithm]\npopulation = 10\n[stop]\ngenerations = 5'
)
HUGE = 'seeds = 62\n[problem]\nname = "royal_road"\n[stop]\ngenerations = 199\n'
HUGE += "[schemata]\nall_to_order = 2"
COMMAND = [sys.executable, "-m", "gpresearch"]


def measured(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak MB of this one process."""
    began, peak = time.perf_counter(), 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(peak, process.memory_info().rss)
        time.sleep(0.02)
    assert process.returncode == 0
    return time.perf_counter() - began, peak / 1e6


@contextmanager
def cluster(workers: int) -> Iterator[str]:
    from distributed import LocalCluster

    keys = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(n_workers=workers, **keys) as running:
        yield running.scheduler_address


def runs_done(text: str, jobs: int = 1, scheduler: str | None = None) -> int:
    Path("s.toml").write_text(text)
    with tempfile.TemporaryDirectory(dir=".") as out:
        return run_study(read_study("s.toml"), Path(out), jobs, scheduler=scheduler).finished


def workers() -> None:
    with cluster(1) as one, cluster(2) as two:
        for name, text in TO_SHARE.items():
            run = partial(runs_done, text)
            ways = {f"{jobs}": partial(run, jobs) for jobs in (1, 2)}
            found = rates(ways | {each: partial(run, 1, each) for each in (one, two)}, 1)
            print(f"{name:30}local{against(found['2'] / found['1'], 1.8)}", end="")
            print(f"   Dask{against(found[two] / found[one], 1.8)}", end="")
            print(f"   Dask's two against one here: {found[two] / found['1']:.1f}x", flush=True)


def tiny() -> None:
    text = f"seeds = 10000\n{TINY}"
    Path("s.toml").write_text(text)
    plan = read_study("s.toml").configs[0].plan
    with cluster(2) as address:
        ways = {
            "the runs alone": lambda: len(
                [execute(plan, seed, "").seconds for seed in range(10_000)]
            ),
            "one process": partial(runs_done, text),
            "two workers": partial(runs_done, text, 2),
            "Dask": partial(runs_done, text, 1, address),
        }
        for name, rate in rates(ways, 1).items():
            print(f"10,000 tiny runs, {name}: {1000 / rate:.2f} ms each")
    for seeds in (4000, 40_000):
        Path("s.toml").write_text(f"seeds = {seeds}\n{TINY}")
        out = Path(f"tiny{seeds}")
        seconds, peak = measured(
            [*COMMAND, "run", "s.toml", "--out", str(out), "--jobs", "2", "--no-report"]
        )
        files = sum(path.is_file() for path in out.rglob("*"))
        print(
            f"{seeds:,} by the command: {seconds:.1f} s, a driver of {peak:.0f} MB, {files} files"
        )


def interrupt() -> None:
    for name, text in {
        "a census": HUGE,
        "Python": f"seeds = 9\n{OWN}[stop]\ngenerations = 9999",
    }.items():
        for jobs in ("1", "2"):
            Path("s.toml").write_text(text)
            waits = []
            for after in (0.5, 4, 6.3, 7.1):
                command = [*COMMAND, "run", "s.toml", "--out", name + jobs, "--jobs", jobs]
                process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
                time.sleep(after)
                began = time.perf_counter()
                process.send_signal(signal.SIGINT)
                assert process.wait(20) in (130, -signal.SIGINT)
                waits.append(time.perf_counter() - began)
            print(f"Ctrl-C, {name}, {jobs} at a time: at most {max(waits):.1f} s")


def huge() -> None:
    Path("s.toml").write_text(HUGE)
    query = "import gpresearch as gr; gr.load('huge').query('schemata', schema='11...')"
    for name, command in {
        "run": [*COMMAND, "run", "s.toml", "--out", "huge", "--no-report"],
        "query": [sys.executable, "-c", query],
        "report": [*COMMAND, "report", "huge"],
    }.items():
        seconds, peak = measured(command)
        print(f"100 million rows, {name}: {seconds:.0f} s and {peak:,.0f} MB", flush=True)
    print(f"{sum(path.stat().st_size for path in Path('huge').rglob('*')) / 1e9:.1f} GB on disk")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        Path("costly.py").write_text(COSTLY)
        for part in (workers, tiny, interrupt, huge):
            if part.__name__ in sys.argv or not sys.argv[1:]:
                part()
