"""Everything a simulator writes: its CSV files, its plots, and the report in HTML and Markdown."""

import base64
import csv
import platform
import re
from collections.abc import Iterable, Mapping, Sequence
from importlib.metadata import version
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined, select_autoescape
from matplotlib.figure import Figure
from matplotlib.text import Text

from cqaal.console import results
from simulators.shared.plots import add_legend

INVENTED = "Invented data: these figures show that the program runs, and nothing more."

_PACKAGES = ("cqaal", "numpy", "scipy", "scikit-learn", "torch", "transformers")
_FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


class Report:
    """The outputs of one run. Add to it in reading order, then call `write`.

    `data` is the corpus's fingerprint. When it is `invented`, the report and every plot say so,
    and every CSV file gains a last column that does. Make the report before the long work, so
    that a folder that cannot be written is found at once.
    """

    def __init__(
        self, folder: Path, title: str, *, data: str, invented: bool, settings: Mapping[str, object]
    ) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._folder = folder
        self._invented = invented
        self._blocks: list[dict[str, Any]] = []
        self._page = {
            "title": title,
            "warning": INVENTED if invented else None,
            "blocks": self._blocks,
            "provenance": {
                "Data": f"{'invented, ' if invented else ''}SHA-256 {data}",
                **settings,
                "Python": platform.python_version(),
                **{package: version(package) for package in _PACKAGES},
            },
        }

    def heading(self, text: str) -> None:
        self._blocks.append({"kind": "heading", "text": text})

    def paragraph(self, text: str) -> None:
        self._blocks.append({"kind": "paragraph", "text": text})

    def table(self, caption: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """A table whose first column names the rows. Floats and estimates get two decimals."""
        cells = [[f"{c:.2f}" if isinstance(c, float) else f"{c}" for c in row] for row in rows]
        self._blocks.append({"kind": "table", "text": caption, "header": header, "rows": cells})

    def figure(self, name: str, caption: str, figure: Figure) -> None:
        """Give the plot its legend, save it as `name`.png and show it in the report."""
        add_legend(figure)
        if self._invented:
            figure.suptitle(INVENTED, color="#b00020", fontsize=10)
        for text in figure.findobj(Text):
            if "$" in text.get_text() and "mathdefault" not in text.get_text():
                text.set_parse_math(False)  # a $ in a name is a $, unlike one in a log axis
        path = self._folder / f"{name}.png"
        figure.savefig(path, dpi=130, metadata={"Software": None})
        image = base64.b64encode(path.read_bytes()).decode()
        self._blocks.append({"kind": "figure", "text": caption, "file": path.name, "image": image})

    def csv(self, name: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
        """Write `name`.csv."""
        column, mark = (["data"], ["invented"]) if self._invented else ([], [])
        with (self._folder / f"{name}.csv").open("w", encoding="utf-8", newline="") as file:
            writer = csv.writer(file, lineterminator="\n")
            writer.writerow([*header, *column])
            writer.writerows([*map(_csv_cell, row), *mark] for row in rows)

    def write(self) -> None:
        """Write report.html, which needs no other file, and report.md, and say where."""
        templates = Environment(
            loader=PackageLoader("simulators.shared"),
            autoescape=select_autoescape(),
            undefined=StrictUndefined,
            trim_blocks=True,
            lstrip_blocks=True,
        )
        templates.filters["plain"] = _plain_markdown
        for name in ("report.html", "report.md"):
            page = templates.get_template(name).render(self._page)
            (self._folder / name).write_text(page, encoding="utf-8")
        if self._invented:
            results.print(INVENTED)
        results.print(str(self._folder / "report.html"))


def _csv_cell(value: object) -> object:
    if isinstance(value, float):
        return round(float(value), 6)
    if isinstance(value, str) and value.startswith(_FORMULA_STARTS):
        return f"'{value}"  # or a spreadsheet would run it
    return value


def _plain_markdown(text: object) -> str:
    return re.sub(r"[\\`*_\[\]<>|]", r"\\\g<0>", " ".join(str(text).split()))
