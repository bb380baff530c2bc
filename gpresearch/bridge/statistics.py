"""`SchemaStatistics`: the schema instruments, in the place of a DEAP script's statistics."""

from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from deap import gp, tools

from gpresearch.bits.strings import BINARY
from gpresearch.bridge.callers import Caller, calling_loop
from gpresearch.bridge.laws import Claim, ScriptLaws
from gpresearch.bridge.recording import Recording
from gpresearch.bridge.watched import WatchedRun
from gpresearch.core.errors import SettingsError, brief
from gpresearch.core.settings import at_key
from gpresearch.core.tables import concatenated, to_frame
from gpresearch.engine.predictions import verdicts
from gpresearch.engine.settings import Tracking
from gpresearch.engine.toolboxes import pset_in, require_toolbox

if TYPE_CHECKING:
    import pandas as pd


class SchemaStatistics:
    """Pass it as `stats=` to one of DEAP's loops, or call `compile` once in each generation.

    The script's results, and its logbook, stay exactly what they are without it.

    Args:
        toolbox: The script's own. The laws are those of its `select`, `mate` and `mutate`.
        schemata: The patterns to count, or a dict of the keys of `[schemata]`.
        cxpb, mutpb: Read from `eaSimple` if left out. For a loop of your own, they say that it
            selects, crosses and mutates as `eaSimple` does.
        stats: Your own `Statistics` or `MultiStatistics`, whose record `compile` returns.
        elites: How many of the best your loop carries over, beside as many fewer children.
        replays: How often a generation is bred again where no law gives an expectation. By
            default 8 if the operators are seen to keep no state, and otherwise none.
        alphabet: The symbols of the strings, or their number.
        pset: For trees, if no function in the toolbox holds it.
    """

    def __init__(
        self,
        toolbox: Any,
        schemata: Any = None,
        cxpb: float | None = None,
        mutpb: float | None = None,
        stats: Any = None,
        *,
        elites: int = 0,
        replays: int | None = None,
        alphabet: Any = BINARY,
        pset: gp.PrimitiveSetTyped | None = None,
    ) -> None:
        require_toolbox(toolbox)
        if not (stats is None or hasattr(stats, "compile")):
            raise SettingsError(f"expected DEAP's Statistics, got {brief(stats)}.", "stats")
        keys: Any = dict(schemata) if isinstance(schemata, Mapping) else {"track": schemata}
        with at_key("schemata"):
            self._tracking = Tracking(**keys if replays is None else keys | {"replays": replays})
        self._claim = Claim(cxpb=cxpb, mutpb=mutpb, elites=elites)
        self._toolbox, self._alphabet, self._pset = toolbox, alphabet, pset
        self.stats = tools.Statistics(lambda each: each.fitness.values) if stats is None else stats
        self._ended: list[Recording] = []
        self._run: WatchedRun | None = None
        self._caller: Caller | None = None

    def __getstate__(self) -> dict[str, Any]:
        """A pickle keeps the record, for tables, verdicts and reports. It watches no further."""
        return {"_ended": self.runs, "_run": None}

    @property
    def runs(self) -> list[Recording]:
        """Each call of a ready-made loop starts one, and so does `new_run`."""
        return [*self._ended, *([self._run.recording()] if self._run else ())]

    @property
    def fields(self) -> list[str]:
        return list(self.stats.fields)

    def register(self, name: str, function: Any, *arguments: Any, **keys: Any) -> None:
        """As on your own statistics; without any, the function gets the fitness values."""
        self.stats.register(name, function, *arguments, **keys)

    def compile(self, population: Iterable[Any]) -> dict[str, Any]:
        """Record one generation, and return what your own statistics say of it."""
        if not hasattr(self, "stats"):
            raise SettingsError("this came from a pickle, and is only a record. Make a new one.")
        individuals, caller, run = list(population), calling_loop(), self._run
        if run and caller == self._caller:
            run.observe(individuals)
        elif not (run and run.goes_on_with(individuals) and self._breeds_alike(run, caller)):
            self._begin(individuals, caller)
        elif not caller:
            caller = self._caller  # only another look at what a loop has left
        self._caller = caller
        record: dict[str, Any] = self.stats.compile(individuals)
        return record

    def _breeds_alike(self, run: WatchedRun, caller: Caller | None) -> bool:
        """A script may call one loop again and again, for a few generations each time."""
        return (
            not caller or ScriptLaws(self._toolbox, self._claim, caller).spec() == run.laws.spec()
        )

    def _begin(self, individuals: list[Any], caller: Caller | None) -> None:
        if not individuals or not hasattr(individuals[0], "fitness"):
            raise SettingsError(f"expected DEAP individuals, got {brief(individuals)}.")
        laws, sample = ScriptLaws(self._toolbox, self._claim, caller), individuals[0]
        pset = (
            self._pset or pset_in(self._toolbox) if isinstance(sample, gp.PrimitiveTree) else None
        )
        laws.warn_of_views(sample)
        self.new_run()
        self._run = WatchedRun(individuals, laws, self._tracking, self._alphabet, pset)
        self._run.observe(individuals)

    def new_run(self) -> None:
        """The next generation that a loop of your own shows is the first of another run."""
        self._ended, self._run = self.runs, None

    @property
    def schemata(self) -> "pd.DataFrame":
        """Counts and predictions, one row for each run, generation and schema."""
        return self._table("schemata")

    @property
    def generations(self) -> "pd.DataFrame":
        """Fitness and diversity, one row for each run and generation."""
        return self._table("generations")

    def _table(self, name: str) -> "pd.DataFrame":
        runs = enumerate(self._watched())
        return to_frame(concatenated([run.tables(str(number))[name] for number, run in runs]))

    def _watched(self) -> list[Recording]:
        if not (runs := self.runs):
            raise SettingsError("nothing has been watched yet: pass this as stats=, or compile.")
        return runs

    @property
    def why_no_verdict(self) -> str:
        """Empty, if the law of every run is known."""
        return " ".join(dict.fromkeys(filter(None, (run.why_no_law for run in self._watched()))))

    def verdicts(self, level: float = 0.05) -> "pd.DataFrame":
        """`gr.verdicts` on all runs so far."""
        return verdicts(self._watched(), level)

    def report(
        self,
        folder: str | Path,
        others: Iterable["SchemaStatistics"] = (),
        *,
        title: str = "A DEAP script",
        level: float = 0.05,
    ) -> Path:
        """Store the runs, with those of any `others`, as a study's are; write the report on them.

        If the folder holds anything else, a new one beside it is used. Returns the page.
        """
        from gpresearch.bridge.folder import write_folder

        runs = [run for each in dict.fromkeys((self, *others)) for run in each._watched()]
        return write_folder(runs, Path(folder), title, level)
