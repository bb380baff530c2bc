"""The progress bar of a study, on standard error."""

from collections.abc import Iterator
from contextlib import contextmanager

from rich import progress
from rich.console import Console

from gpresearch.core.jit import compilation_announced
from gpresearch.study.design import Study
from gpresearch.study.running import Progress


@contextmanager
def progress_bar(study: Study) -> Iterator[Progress]:
    console = Console(stderr=True, markup=False, highlight=False)
    bar = progress.Progress(
        progress.BarColumn(),
        progress.MofNCompleteColumn(),
        progress.TextColumn("runs"),
        progress.TimeElapsedColumn(),
        progress.TimeRemainingColumn(),
        console=console,
        redirect_stdout=False,
    )
    task = bar.add_task("")

    def show(done: int, total: int) -> None:
        if not bar.live.is_started:
            kept = f"; {done:,} are stored already" if done else ""
            console.print(f"{study.title}: {total:,} runs{kept}.", soft_wrap=True)
            for note in study.notes:
                console.print(note, soft_wrap=True)
            bar.start()
        bar.update(task, completed=done, total=total)

    try:
        with compilation_announced(console.print):
            yield show
    finally:
        if bar.live.is_started:
            bar.stop()
