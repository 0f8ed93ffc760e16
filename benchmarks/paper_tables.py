"""Copy the simulators' tables and plots into the docs.

    python -m benchmarks.paper_tables docs/methods/papers.md ccks=OUT/ccks deid=OUT/deid

In the page, `<!-- ccks: Heading -->` and `<!-- end -->` enclose that section of the report.
"""

import re
import shutil
from pathlib import Path

from cqaal.console import run
from cqaal.errors import InputError
from simulators.shared.options import new_app
from simulators.shared.report import INVENTED

app = new_app()


@app.command()
def main(page: Path, reports: list[str]) -> None:
    text = page.read_text(encoding="utf-8")
    for name, _, folder in (report.partition("=") for report in reports):
        text = _filled(text, name, Path(folder), page.parent / "images")
    page.write_text(text, encoding="utf-8")


def _filled(text: str, name: str, folder: Path, images: Path) -> str:
    report = (folder / "report.md").read_text(encoding="utf-8")
    if INVENTED in report:
        raise InputError(f"{folder}: this run had invented data")
    sections = dict(re.findall(r"^## ([^\n]+)\n(.*?)(?=^## |\Z)", report, re.DOTALL | re.MULTILINE))

    def copy_image(link: re.Match[str]) -> str:
        images.mkdir(exist_ok=True)
        shutil.copyfile(folder / link[1], images / f"{name}-{link[1]}")
        return f"(images/{name}-{link[1]})"

    def fill(marks: re.Match[str]) -> str:
        if marks[1] not in sections:
            raise InputError(f"{folder}: the report has no section {marks[1]!r}")
        section = re.sub(r"\(([\w-]+\.png)\)", copy_image, sections[marks[1]].strip())
        return f"<!-- {name}: {marks[1]} -->\n{section}\n\n<!-- end -->"

    return re.sub(rf"<!-- {re.escape(name)}: (.+?) -->.*?<!-- end -->", fill, text, flags=re.DOTALL)


if __name__ == "__main__":
    run(app)
