"""A study's report."""

import textwrap
from collections.abc import Iterator

from gpresearch.core.errors import UserError
from gpresearch.report import count_figures, style, tables, theory_figures
from gpresearch.report.digest import Digest, digests_of
from gpresearch.report.findings import findings_of, left_out
from gpresearch.report.groups import groups_of
from gpresearch.report.island_figure import islands
from gpresearch.report.ledger_figure import ledger
from gpresearch.report.linkage_figure import linkage
from gpresearch.report.outcome_figure import outcomes
from gpresearch.report.pictures import pictures
from gpresearch.report.progress_figure import measured, progress
from gpresearch.report.publishing import write_page
from gpresearch.report.recovery import recovery
from gpresearch.report.tree_figures import tree_plates
from gpresearch.study.results import Results


def write_report(results: Results) -> str:
    """Write the report into the result folder, and return its verdict as plain text."""
    if results.finished.empty:
        why = f" The first failure was {results.failures['error'][0]}" if len(results.runs) else ""
        raise UserError(f"{results.folder} is unfinished, and has no runs yet to report on.{why}")
    digests = digests_of(results)
    findings = findings_of(results, digests)
    shared, differing = tables.setting_rows(results)
    path = write_page(
        results.folder,
        "report.html",
        _plates(results, digests),
        manifest=results.manifest,
        runs=len(results.finished),
        findings=findings,
        left_out=left_out(results),
        failures=results.failures,
        verdicts=tables.verdict_rows(results, digests),
        sizes=tables.size_rows(results),
        outcomes=tables.outcome_rows(results),
        shared=shared,
        differing=differing,
    )
    paragraphs = [textwrap.fill(f"{lead} {text}", 100) for lead, text in findings.paragraphs]
    return "\n\n".join([findings.headline, *paragraphs, f"Report: {path}"])


def _plates(results: Results, digests: list[Digest]) -> Iterator[style.Plate | None]:
    groups = groups_of(results)
    for group in groups:
        if group.seeks_formulas:
            yield recovery(group)
        yield progress(results, group)
        if not group.has_trees:
            yield outcomes(group)
        yield measured(results, group)
        yield from pictures(group)
        yield islands(results, group)
        yield linkage(group, digests)
        if group.has_trees and not group.seeks_formulas:
            yield from tree_plates(results, group)
    predicted = [digest for digest in digests if digest.has_prediction]
    if predicted:
        yield count_figures.mean_counts(predicted[0])
        yield count_figures.counts_by_config(predicted)
        yield count_figures.one_run(predicted[0])
        yield theory_figures.observed_against_predicted(predicted)
        yield theory_figures.slack_by_shape(predicted)
    if digests and not results.manifest.is_watched:
        yield ledger(sorted(digests, key=lambda digest: not digest.has_prediction))
    if predicted:
        yield theory_figures.residuals(predicted, groups[0].colours)
