"""Writing a page, and the files of its figures."""

import base64
import io
import warnings
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import jinja2

from gpresearch.core.text import publish
from gpresearch.report import style

_DOTS_PER_INCH = 200


def write_page(
    folder: Path, template: str, plates: Iterable[style.Plate | None], **content: Any
) -> Path:
    """The plates are drawn as they are taken, in the house style."""
    with style.house_style(), warnings.catch_warnings():
        warnings.filterwarnings("once", "Glyph .* missing from font")
        saved = [_saved(plate, folder) for plate in plates if plate]
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("gpresearch.report", "."),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    path = folder / "report.html"
    publish(path, environment.get_template(template).render(plates=saved, **content).encode())
    return path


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
