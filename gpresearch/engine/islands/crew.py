"""Groups of islands on several processes. This one looks after the first group itself.

A pool of tasks would not do: an island stays in its process, and only migrants travel.
"""

import io
import os
import pickle
import signal
import sys
from contextlib import suppress
from multiprocessing import Pipe
from typing import Any

import cloudpickle

from gpresearch.core.errors import SettingsError, UserCodeError, UserError
from gpresearch.engine.islands.group import Group
from gpresearch.engine.plan import Plan


class _Line:
    """One end of a pipe. Trees travel without their grammar, which each side has."""

    def __init__(self, connection: Any) -> None:
        self.connection, self.grammar = connection, None

    def serve(self, plan: Plan) -> None:
        self.grammar = getattr(plan.kind.space, "grammar", None)

    def send(self, message: Any) -> None:
        buffer = io.BytesIO()
        _Pickler(buffer, self.grammar).dump(message)
        self.connection.send_bytes(buffer.getbuffer())

    def receive(self) -> Any:
        return _Unpickler(io.BytesIO(self.connection.recv_bytes()), self.grammar).load()


class _Pickler(pickle.Pickler):
    def __init__(self, file: io.BytesIO, grammar: Any) -> None:
        super().__init__(file, pickle.HIGHEST_PROTOCOL)
        self._grammar = grammar

    def persistent_id(self, value: Any) -> str | None:
        return "grammar" if value is self._grammar and value is not None else None


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: io.BytesIO, grammar: Any) -> None:
        super().__init__(file)
        self._grammar = grammar

    def persistent_load(self, _name: str) -> Any:
        return self._grammar


def _work(connection: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the process that started this one ends it
    line, group = _Line(connection), None
    with suppress(EOFError, BrokenPipeError):
        while True:
            method, *arguments = line.receive()
            answer: Any = {}
            try:
                if method == "open":
                    folder, sys.path[:], recipe, seed, islands = arguments
                    os.chdir(folder)
                    plan = pickle.loads(recipe)()
                    line.serve(plan)
                    group = Group(plan, seed, islands)
                else:
                    answer = getattr(group, method)(*arguments)
            except UserError as error:
                answer = error
            line.send(answer)


class _Worker(_Line):
    def __init__(self) -> None:
        from joblib.externals.loky.backend import get_context

        ours, theirs = Pipe()
        super().__init__(ours)
        # Unlike the standard library's, these processes do not run the user's script again.
        self.process = get_context("loky").Process(target=_work, args=(theirs,), daemon=True)
        self.process.start()
        theirs.close()


# Starting a process takes seconds, so they are kept for the next run.
_idle: list[_Worker] = []


class Crew:
    def __init__(self, plan: Plan, seed: int, jobs: int) -> None:
        count = len(plan.deme_sizes)
        shares = [range(first, count, min(jobs, count)) for first in range(min(jobs, count))]
        self._own, self._workers = Group(plan, seed, shares[0]), list[_Worker]()
        if len(shares) == 1:
            return
        try:
            recipe = cloudpickle.dumps(plan.recipe())
        except (pickle.PicklingError, TypeError, ValueError) as error:
            raise SettingsError(
                f"the problem or an operator cannot be sent to other processes ({error}). Use 1.",
                "jobs",
            ) from None
        _idle[:] = [worker for worker in _idle if worker.process.is_alive()]
        for share in shares[1:]:
            self._workers.append(worker := _idle.pop() if _idle else _Worker())
            worker.serve(plan)
            worker.send(("open", os.getcwd(), sys.path, recipe, seed, share))  # noqa: PTH109
        self._unanswered = 1

    def ask(self, method: str, *arguments: Any) -> list[Any]:
        """Call a method of every group at once, and return the answers in the islands' order."""
        try:
            for worker in self._workers:
                worker.send((method, *arguments))
            answers = getattr(self._own, method)(*arguments)
            for worker in self._workers:
                for _ in range(self._unanswered + 1):
                    if isinstance(answer := worker.receive(), UserError):
                        raise answer
                    answers |= answer
        except (EOFError, ConnectionError):
            raise UserCodeError(
                "a process with islands died, perhaps for lack of memory."
            ) from None
        self._unanswered = 0
        return [answers[island] for island in range(len(answers))]

    def release(self) -> None:
        """Keep the processes, which have nothing left to say, for another run."""
        _idle.extend(self._workers)
        self._workers = []

    def dismiss(self) -> None:
        for worker in self._workers:
            worker.process.terminate()
            worker.process.join()
        self._workers = []
