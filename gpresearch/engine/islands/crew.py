"""Groups of islands on several processes. This one looks after the first group itself.

A pool of tasks would not do: an island stays in its process, and only migrants travel.
"""

import io
import pickle
from collections.abc import Callable
from functools import cached_property
from typing import Any

from gpresearch.core import workers
from gpresearch.core.pools import packed
from gpresearch.engine.islands.group import Group
from gpresearch.engine.plan import Plan


class _Pickler(pickle.Pickler):
    """Trees travel without their grammar, which each side has."""

    grammar: Any

    def persistent_id(self, value: Any) -> str | None:
        return "grammar" if value is self.grammar and value is not None else None


class _Unpickler(pickle.Unpickler):
    grammar: Any

    def persistent_load(self, _name: str) -> Any:
        return self.grammar


def _sent(message: Any, plan: Plan) -> bytes:
    pickler = _Pickler(buffer := io.BytesIO(), pickle.HIGHEST_PROTOCOL)
    pickler.grammar = getattr(plan.kind.space, "grammar", None)
    pickler.dump(message)
    return buffer.getvalue()


def _received(content: bytes, plan: Plan) -> Any:
    unpickler = _Unpickler(io.BytesIO(content))
    unpickler.grammar = getattr(plan.kind.space, "grammar", None)
    return unpickler.load()


class _FarGroup:
    """The workers' side."""

    def __init__(self, recipe: Callable[[], Plan], seed: int, islands: range) -> None:
        self._recipe, self._seed, self._islands = recipe, seed, islands

    @cached_property
    def _ready(self) -> tuple[Plan, Group]:
        plan = self._recipe()
        return plan, Group(plan, self._seed, self._islands)

    def __call__(self, request: bytes) -> bytes:
        plan, group = self._ready
        method, *arguments = _received(request, plan)
        return _sent(getattr(group, method)(*arguments), plan)


class Crew:
    def __init__(self, plan: Plan, seed: int, jobs: int) -> None:
        count = len(plan.deme_sizes)
        shares = [range(first, count, min(jobs, count)) for first in range(min(jobs, count))]
        services = [packed(_FarGroup(plan.recipe(), seed, share)) for share in shares[1:]]
        self._plan, self._own = plan, Group(plan, seed, shares[0])
        self._workers = [workers.any_worker() for _ in services]
        for worker, service in zip(self._workers, services, strict=True):
            worker.open("islands", service, workers.surroundings())

    def ask(self, method: str, *arguments: Any) -> list[Any]:
        """Call a method of every group at once, and return the answers in the islands' order."""
        if self._workers:
            request = pickle.dumps(_sent((method, *arguments), self._plan))
            for worker in self._workers:
                worker.send(request)
        answers = getattr(self._own, method)(*arguments)
        for worker in self._workers:
            answers |= _received(workers.opened(worker.receive()), self._plan)
        return [answers[island] for island in range(len(answers))]

    def release(self) -> None:
        """Keep the processes, which have nothing left to say, for another run."""
        workers.idle.extend(self._workers)
        self._workers = []

    def dismiss(self) -> None:
        for worker in self._workers:
            worker.kill()
        self._workers = []
