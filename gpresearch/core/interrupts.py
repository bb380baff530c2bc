"""Ctrl-C that cannot be lost."""

import _thread
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

_SECONDS_TO_REPEAT = 0.25


@contextmanager
def insistent_interrupts() -> Iterator[None]:
    """Inside, SIGINT and SIGTERM, with which a cluster ends a job, raise until they get through.

    Python drops an exception that is raised in a finaliser or a callback from C, an import may turn
    it into another, and a user's bare `except` may swallow it.
    """
    asked, ended = threading.Event(), threading.Event()

    def insist() -> None:
        while not ended.wait(_SECONDS_TO_REPEAT):
            if asked.is_set():
                _thread.interrupt_main()

    def interrupt(*_: object) -> None:
        asked.set()
        if not (ended.is_set() or _is_on_its_way_out()):
            raise KeyboardInterrupt

    def hush(dropped: Any) -> None:
        if dropped.exc_type is not KeyboardInterrupt:
            usual_hook(dropped)

    usual_hook, sys.unraisablehook = sys.unraisablehook, hush
    earlier = {each: signal.signal(each, interrupt) for each in (signal.SIGINT, signal.SIGTERM)}
    (insisting := threading.Thread(target=insist, daemon=True)).start()
    try:
        yield
    except Exception:
        if asked.is_set():
            raise KeyboardInterrupt from None
        raise
    finally:
        ended.set()
        insisting.join()
        sys.unraisablehook = usual_hook
        for number, handler in earlier.items():
            signal.signal(number, handler)


def _is_on_its_way_out() -> bool:
    """Whatever now runs is then saving what is finished."""
    error = sys.exception()
    while error and not isinstance(error, KeyboardInterrupt):
        error = error.__context__
    return error is not None
