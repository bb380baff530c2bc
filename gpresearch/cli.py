"""The command line. Each command imports what it needs, so that `--help` is quick."""

import io
import os
import signal
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import App, CycloptsError, Parameter

from gpresearch.core.errors import UserError

app = App(
    name="gpresearch",
    help="Evolutionary experiments that test the schema theorem.",
    default_parameter=Parameter(negative=()),
    suppress_keyboard_interrupt=False,
    result_action="return_value",
)


@app.command
def run(
    study: str, /, *, out: Path | None = None, jobs: int | None = None, no_report: bool = False
) -> None:
    """Run a study, or the part of it that is not yet in the folder, and write its report.

    Args:
        study: A TOML file, or the name of a bundled study.
        out: The result folder. By default results/NAME.
        jobs: The number of worker processes. By default all cores, unless the study is small.
        no_report: Only store the results.
    """
    from gpresearch.study.design import read_study
    from gpresearch.study.progress import progress_bar
    from gpresearch.study.running import run_study

    # A cluster ends a job with SIGTERM; like Ctrl-C, that should keep what is finished.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    design = read_study(study)
    folder = out or Path("results", design.path.stem)
    with progress_bar(design) as progress:
        run_study(design, folder, jobs, progress)
    print(f"Results: {folder}")
    if not no_report:
        report(folder)


@app.command
def report(folder: Path, /) -> None:
    """Rebuild report.html and figures/ from the stored results.

    Args:
        folder: A result folder.
    """
    from gpresearch.report.page import write_report
    from gpresearch.study.results import load

    print(write_report(load(folder)))


@app.command
def schema(folder: Path, pattern: str, /, *, config: str | None = None, csv: bool = False) -> None:
    """Show m(H,t), the bound and the expectation for a schema that nobody tracked.

    The runs are replayed from their seeds, with the copy of your code that is in the folder.

    Args:
        folder: A result folder.
        pattern: The schema, in quotes; a closing ... fills the rest with wildcards.
        config: Only the configuration with this label.
        csv: Print every run's rows as CSV, in place of means over the runs.
    """
    from gpresearch.study import hindsight
    from gpresearch.study.results import load

    rows = hindsight.follow(load(folder), pattern, config)
    print(hindsight.as_csv(rows) if csv else hindsight.as_means(rows))
    print(hindsight.CAVEAT, file=sys.stderr if csv else sys.stdout)


@app.command(name="list")
def list_parts() -> None:
    """Show the bundled studies, the problems and the operators, with their parameters."""
    from gpresearch.study.catalogue import catalogue

    print(catalogue())


@app.command
def new(name: str, /, *, source: Annotated[str | None, Parameter(name="--from")] = None) -> None:
    """Write a commented study file to start from.

    Args:
        name: The new file's name.
        source: A study to copy: a file, or a bundled study's name.
    """
    from gpresearch.study.catalogue import new_study

    print(new_study(name, source))


def main(arguments: Sequence[str] | None = None) -> int:
    """Returns the exit status: 2 for a mistake of the user's."""
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a label may not fit the terminal's code
    try:
        app(arguments, exit_on_error=False, print_error=False)
        sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (UserError, CycloptsError, OSError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        print("Interrupted. Finished runs are kept; the same command goes on.", file=sys.stderr)
        return 130
    return 0
