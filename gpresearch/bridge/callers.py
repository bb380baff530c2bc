"""Which of the ready-made loops, if any, is calling for statistics."""

import inspect
from types import FrameType
from typing import Any, NamedTuple

_LOOPS = {"eaSimple", "eaMuPlusLambda", "eaMuCommaLambda", "eaGenerateUpdate", "harm"}
_OURS = "gpresearch.algorithms"


class Caller(NamedTuple):
    frame: FrameType
    """It is another for each call of the loop."""

    @property
    def name(self) -> str:
        return self.frame.f_code.co_name

    @property
    def is_ours(self) -> bool:
        return bool(self.frame.f_globals["__name__"] == _OURS)

    def argument(self, name: str) -> Any:
        return self.frame.f_locals.get(name)


def calling_loop() -> Caller | None:
    frame = inspect.currentframe()
    while frame:
        module = frame.f_globals.get("__name__")
        if frame.f_code.co_name in _LOOPS and module in ("deap.algorithms", "deap.gp", _OURS):
            return Caller(frame)
        frame = frame.f_back
    return None
