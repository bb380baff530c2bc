"""Writing report.html and the files of its figures."""

import base64
import io
import textwrap
import warnings
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import jinja2

from gpresearch.core.errors import UserError
from gpresearch.report import count_figures, style, tables, theory_figures
from gpresearch.report.digest import Digest, digests_of
from gpresearch.report.findings import findings_of
from gpresearch.report.groups import groups_of
from gpresearch.report.ledger_figure import ledger
from gpresearch.report.progress_figure import progress
from gpresearch.report.tree_figures import tree_plates
from gpresearch.study.layout import publish
from gpresearch.study.results import Results

_DOTS_PER_INCH = 200


def write_report(results: Results) -> str:
    """Write the report into the result folder, and return its verdict as plain text."""
    if results.runs.empty:
        raise UserError(f"{results.folder} has no finished runs to report on.")
    digests = digests_of(results)
    findings = findings_of(results, digests)
    with style.house_style(), warnings.catch_warnings():
        warnings.filterwarnings("once", "Glyph .* missing from font")
        plates = [_saved(plate, results.folder) for plate in _plates(results, digests) if plate]
    shared, differing = tables.setting_rows(results)
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gpresearch.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = environment.get_template("report.html").render(
        manifest=results.manifest,
        runs=len(results.runs),
        findings=findings,
        verdicts=tables.verdict_rows(results, digests),
        plates=plates,
        sizes=tables.size_rows(results),
        outcomes=tables.outcome_rows(results),
        shared=shared,
        differing=differing,
    )
    path = results.folder / "report.html"
    publish(path, page.encode())
    paragraphs = [textwrap.fill(f"{lead} {text}", 100) for lead, text in findings.paragraphs]
    return "\n\n".join([findings.headline, *paragraphs, f"Report: {path}"])


def _plates(results: Results, digests: list[Digest]) -> Iterator[style.Plate | None]:
    groups = groups_of(results)
    for group in groups:
        yield progress(results, group)
        if group.has_trees:
            yield from tree_plates(results, group)
    predicted = [digest for digest in digests if digest.has_prediction]
    if predicted:
        yield count_figures.mean_counts(predicted[0])
        yield count_figures.counts_by_config(predicted)
        yield count_figures.one_run(predicted[0])
        yield theory_figures.observed_against_predicted(predicted)
        yield theory_figures.slack_by_shape(predicted)
    if digests:
        yield ledger(digests)
    if predicted:
        yield theory_figures.residuals(predicted, groups[0].colours)


def _saved(plate: style.Plate, folder: Path) -> dict[str, Any]:
    """Write a figure's files, and return what the page needs of it."""
    contents = {}
    for kind, metadata in (("png", {}), ("pdf", {"CreationDate": None})):
        buffer = io.BytesIO()
        plate.figure.savefig(buffer, format=kind, dpi=_DOTS_PER_INCH, metadata=metadata)
        plate.figure.set_layout_engine("none")  # laid out once is enough
        contents[kind] = buffer.getvalue()
        publish(folder / "figures" / f"{plate.name}.{kind}", contents[kind])
    image = base64.b64encode(contents["png"]).decode()
    return {"name": plate.name, "heading": plate.heading, "caption": plate.caption, "png": image}
