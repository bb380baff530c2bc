"""The verdict in plain words, computed from the numbers."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from gpresearch.report.digest import Digest, slack
from gpresearch.report.groups import Group, groups_of
from gpresearch.report.outcome_figure import about_outcomes
from gpresearch.report.recovery import about_recovery, recovery_headline
from gpresearch.report.size_findings import about_python, about_size, listed, size_headline
from gpresearch.report.style import short_schema
from gpresearch.schemata.verdicts import MIN_TRANSITIONS
from gpresearch.study.results import Results


@dataclass(frozen=True)
class Findings:
    """A headline, its mood (`good`, `bad` or `open`), and paragraphs that each have a lead."""

    headline: str
    mood: str
    paragraphs: list[tuple[str, str]]


def findings_of(results: Results, digests: list[Digest]) -> Findings:
    bound, exact = (
        results.verdicts[results.verdicts["hypothesis"] == name] for name in ("holland", "exact")
    )
    predicted = [digest.label for digest in digests if digest.has_prediction]
    bounded = [digest.label for digest in digests if digest.has_bound and digest.has_prediction]
    bound, exact = bound[bound["config"].isin(bounded)], exact[exact["config"].isin(predicted)]
    groups = groups_of(results)
    trees = [group for group in groups if group.has_trees]
    seekers = [group for group in trees if group.seeks_formulas]
    headline, mood = _headline(bound, exact, bool(digests))
    paragraphs = _about_missing(results)
    for group in (each for each in groups if not each.has_trees):
        paragraphs.append(
            (f"Outcome{', ' if group.name else ''}{group.name}.", about_outcomes(group))
        )
    if predicted:
        paragraphs.append(
            ("The bound.", _about_bound(bound, digests) + _about_no_bound(trees, digests))
        )
        paragraphs.append(("How tight it is.", _about_slack(digests)))
        paragraphs.append(("The exact expectation.", _about_exact(exact)))
    elif seekers:
        headline = recovery_headline(seekers)
    elif trees:
        headline = size_headline(results, trees)
    paragraphs += [(f"{group.name or 'The formula'}.", about_recovery(group)) for group in seekers]
    for group in (each for each in trees if not each.seeks_formulas):
        paragraphs.append(
            (f"Size{', ' if group.name else ''}{group.name}.", about_size(results, group))
        )
    if results.manifest.why_no_verdict:
        headline, mood = "No verdict: the law of this script's loop is not known.", "open"
    paragraphs.append(("The data.", " ".join(results.manifest.notes)))
    paragraphs.append(("Primitives.", about_python(results)))
    if digests:
        paragraphs.append(("Replay.", _about_replay(results, exact)))
        why = results.manifest.why_no_verdict or _about_unpredicted(results, digests)
        paragraphs.append(("Only counted.", why))
    if missing := left_out(results):
        headline, mood = f"{headline} {missing}", "open" if mood == "good" else mood
    return Findings(headline, mood, [(lead, text.strip()) for lead, text in paragraphs if text])


def left_out(results: Results) -> str:
    """A sentence for whatever sums up the runs, if some are missing."""
    failed, waiting = len(results.failures), results.planned_runs - len(results.runs)
    counts = {"failed": failed, "not yet run": waiting}
    kinds = " and ".join(f"{count:,} {kind}" for kind, count in counts.items() if count)
    return f"Left out of the {results.planned_runs:,} runs: {kinds}." if kinds else ""


def _about_missing(results: Results) -> list[tuple[str, str]]:
    paragraphs, failures = [], results.failures
    if len(failures):
        counts = failures["config"].value_counts(sort=False)
        where = listed([f"{count:,} in '{label}'" for label, count in counts.items()])
        text = (
            f"Of {results.planned_runs:,} runs, {len(failures):,} failed: {where}. Runs seldom "
            "fail at random, so every average and test of the others may be biased. The first "
            f"was {failures['error'].iloc[0]}"
        )
        paragraphs.append(("Failed.", text))
    if len(results.runs) < results.planned_runs:
        text = (
            f"Only {len(results.runs):,} of {results.planned_runs:,} runs are here, and the "
            "tests assume that none was left out. Run the study again to finish it."
        )
        paragraphs.append(("Unfinished.", text))
    return paragraphs


def _headline(bound: pd.DataFrame, exact: pd.DataFrame, tracked: bool) -> tuple[str, str]:
    if bound["rejected"].any():
        return f"The counts fall short of the bound in {_share(bound, 'rejected')}.", "bad"
    if exact["rejected"].any():
        where = _share(exact, "rejected")
        return f"The operators do not behave as their laws say in {where}.", "bad"
    if not tracked:
        return "No verdict: no schema was followed from one generation to the next.", "open"
    if bound.empty and not exact["inconclusive"].all():
        return "The counts agree with their expectation; no theorem gives a bound here.", "good"
    if bound["inconclusive"].all():
        return "No verdict on the schema theorem: these runs give too little to test.", "open"
    some = " that could be tested" if bound["inconclusive"].any() else ""
    some = some or (" that it applies to" if len(bound) < len(exact) else "")
    where = f"every configuration{some}" if len(exact) > 1 else "these runs"
    return f"The schema theorem holds in {where}, as far as the counts can tell.", "good"


def _share(verdicts: pd.DataFrame, column: str) -> str:
    if len(verdicts) == 1:
        return "the one configuration"
    return f"{verdicts[column].sum():,} of {len(verdicts):,} configurations"


def _about_bound(bound: pd.DataFrame, digests: list[Digest]) -> str:
    sentences = []
    if bound["rejected"].any():
        sentences.append(
            f"Counts stay under the bound by more than chance allows: {_culprits(bound)}. The "
            "theorem is proved, so these operators are not the ones that it assumes."
        )
    elif not bound["inconclusive"].all():
        sentences.append("No tracked schema stays under the bound by more than chance allows.")
    shapes = pd.concat([digest.shapes for digest in digests])
    if counts := int(shapes["counts"].sum()):
        sentences.append(
            f"{shapes['below'].sum() / counts:.1%} of the {counts:,} single counts fell under it; "
            "that alone says nothing, as the theorem bounds only their expectation."
        )
    return " ".join([*sentences, _about_inconclusive(bound)]).strip()


def _about_no_bound(trees: list[Group], digests: list[Digest]) -> str:
    if not trees:
        return ""
    without = [f"'{digest.label}'" for digest in digests if not digest.has_bound]
    text = (
        " For trees the only bound is Poli and Langdon's, on schemata of fixed shape under "
        "one-point crossover and point mutation. No theorem gives one for anything else"
    )
    return text + (f", so there is none in {listed(without)}." if without else ".")


def _about_slack(digests: list[Digest]) -> str:
    shapes = pd.concat([digest.shapes for digest in digests]).groupby(level=[0, 1]).sum()
    shapes = shapes[shapes["exact"] > 0]
    if shapes.empty:
        return ""
    text = f"In all, the bound promises {1 - slack(shapes):.1%} of the expected instances."
    by_shape = shapes.apply(slack, axis=1).rename(index=int)
    by_shape.index = [
        f"order {order} and defining length {length}" for order, length in shapes.index
    ]
    by_config = pd.Series({f"'{digest.label}'": slack(digest.shapes) for digest in digests})
    for slacks, word in ((by_shape, "at"), (by_config.dropna(), "in")):
        if np.ptp(slacks) >= 0.01:
            text += (
                f" It is tightest {word} {slacks.idxmin()} ({1 - slacks.min():.1%}), and loosest "
                f"{word} {slacks.idxmax()} ({1 - slacks.max():.1%})."
            )
    return text


def _about_exact(exact: pd.DataFrame) -> str:
    text = ""
    if exact["rejected"].any():
        text = f"The runs depart from what the operators' laws predict: {_culprits(exact)}."
        if (exact.loc[exact["rejected"], "stage"] == "").any():
            text += " One fault moves several scores, so the strongest is only a hint at the cause."
    elif not exact["inconclusive"].all():
        text = (
            "The counts agree with the exact expectation and its variance, over "
            f"{exact.loc[~exact['inconclusive'], 'transitions'].sum():,} transitions. This is the "
            "sharper test: a broken algorithm often passes the bound, and rarely passes this."
        )
    return f"{text} {_about_inconclusive(exact)}".strip()


def _about_inconclusive(verdicts: pd.DataFrame) -> str:
    if not verdicts["inconclusive"].any():
        return ""
    return (
        f"There is no verdict for {_share(verdicts, 'inconclusive')}: a test needs "
        f"{MIN_TRANSITIONS} transitions in which a count has a predicted variance of at least 1. "
        "Add seeds, enlarge the population, or track commoner schemata."
    )


def _about_replay(results: Results, exact: pd.DataFrame) -> str:
    lawless = [config for config in results.manifest.configs if config.without_law]
    sentences = []
    if (exact["source"] == "replay").any():
        sentences.append(
            f"In {_share(exact.assign(replayed=exact['source'] == 'replay'), 'replayed')}, "
            "expectations or variances come from breeding each generation again."
        )
    if lawless:
        roles = " and ".join(dict.fromkeys(role for each in lawless for role in each.without_law))
        sentences.append(
            f"No law is declared for {roles}. Replay runs an operator's own code, so it cannot "
            "find that operator's bugs; claim a law with behaves_as to test it."
        )
    return " ".join(sentences)


def _about_unpredicted(results: Results, digests: list[Digest]) -> str:
    sentences = []
    unpredicted = {digest.label for digest in digests if not digest.has_prediction}
    baselines = {
        each.label for each in results.manifest.configs if "baseline" in each.settings["algorithm"]
    }
    if unpredicted & baselines:
        sentences.append("A hill climber has no population, so nothing is predicted for it.")
    if unpredicted - baselines:
        sentences.append(
            "Where there was no replay, schemata were only counted: to test them, name them "
            "under [schemata], or set replays."
        )
    return " ".join(sentences)


def _culprits(verdicts: pd.DataFrame) -> str:
    rejected = verdicts[verdicts["rejected"]].sort_values("p_value", kind="stable")
    named = [
        f"'{row['config']}' ({p_text(row['p_value'])}; {strongest_text(row)})"
        for _, row in rejected.iterrows()
    ]
    return listed(named)


def p_text(p_value: float) -> str:
    return "p < 0.0001" if p_value < 1e-4 else f"p = {p_value:.2g}"


def strongest_text(verdict: pd.Series) -> str:
    if not np.isfinite(verdict["statistic"]):
        return str(verdict["strongest"])
    direction = "high" if verdict["statistic"] > 0 else "low"
    if verdict["stage"]:
        measure, found, schema = verdict["strongest"].partition("instances of ")
        measure += found + short_schema(schema) if found else ""
        return f"the audit puts it at {verdict['stage']}: '{measure}' is too {direction}"
    score, _, schema = verdict["strongest"].partition(" ")
    return f"{score} {short_schema(schema) if schema else 'score'} too {direction}"
