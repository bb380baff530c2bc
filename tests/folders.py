"""Comparing result folders, and running the command line as a process of its own."""

import subprocess
import sys
import time
from pathlib import Path

import pandas as pd

import gpresearch as gr

TABLES = ("runs", "generations", "schemata", "ledger", "alleles", "verdicts")


def contents(folder):
    files = (path for path in Path(folder).rglob("*") if path.is_file())
    return {path: path.read_bytes() for path in files if path.parent.name != ".locks"}


def assert_same(one, other, ignore=("seconds",)):
    for name in TABLES:
        left, right = (
            getattr(gr.load(each), name).drop(columns=list(ignore), errors="ignore")
            for each in (one, other)
        )
        pd.testing.assert_frame_equal(left, right, check_exact=True)


def started(*arguments, **keys):
    command = [sys.executable, "-m", "gpresearch", *map(str, arguments)]
    return subprocess.Popen(command, stderr=subprocess.PIPE, text=True, **keys)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return found
