"""Installs cqaal outside the checkout, and runs the simulators and the demo from there.

    python -m tests.check_installation wheel|git

To spare a download of several GB, the new environment links to this one's copies of the packages
that cqaal declares, and to no others: an import that is not declared fails as it would for a user.
"""

import json
import os
import subprocess
import sys
import sysconfig
import tempfile
import venv
from importlib.metadata import distribution, distributions
from pathlib import Path

from packaging.requirements import Requirement

ROOT = Path(__file__).parents[1]
SIMULATORS = {
    "ccks": "--rounds 1",
    "deid": "",
    "team": "--team clinic --strategy value",
    "crowd": "",
}


def main(source):
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        venv.create(folder / "venv")
        site = Path(sysconfig.get_path("purelib", "venv", {"base": folder / "venv"}))
        python = folder / "venv/bin/python"
        pip = [sys.executable, "-m", "pip", "--python", python, "--quiet"]
        origin = {"wheel": build_wheel, "git": lambda _: f"git+{ROOT.as_uri()}"}[source](folder)
        run(folder, *pip, "install", "--no-deps", origin)
        (installed,) = distributions(path=[str(site)])

        link_requirements(installed, "", site)
        run(folder, *pip, "check")
        for name, options in SIMULATORS.items():
            arguments = f"--seeds 1 --workers 1 --out {name} {options}".split()
            run(folder, python, "-m", f"simulators.{name}", *arguments)
            assert (folder / name / "results.csv").read_text().count("\n") > 1
            assert (folder / name / "report.html").is_file()

        link_requirements(installed, "demo", site)
        run(folder, python.with_name("cqaal"), "demo", "--simulate", "1", "--report", "demo.json")
        (first_round,) = json.loads((folder / "demo.json").read_text())["rounds"]
        assert first_round["f1"] > 0
        assert first_round["spent"] > 0
    print(f"Installed from {source}, the simulators and the demo run.")


def build_wheel(folder):
    """By way of the source archive, so that a file missing from either is missed here."""
    run(folder, sys.executable, "-m", "build", "--outdir", "dist", ROOT)
    (wheel,) = folder.glob("dist/*.whl")
    return wheel


def link_requirements(package, extra, site):
    waiting, seen = [(package, extra)], set()
    while waiting:
        package, extra = waiting.pop()
        for requirement in map(Requirement, package.requires or ()):
            if requirement.marker is None or requirement.marker.evaluate({"extra": extra}):
                needed = distribution(requirement.name)
                new = {(needed.name, each) for each in ("", *requirement.extras)} - seen
                seen |= new
                waiting += [(needed, each) for _, each in new]
                if new:
                    link(needed, site)


def link(package, site):
    for name in {file.parts[0] for file in package.files} - {"..", "__pycache__"}:
        if not (site / name).is_symlink():
            (site / name).symlink_to(package.locate_file(name))


def run(folder, *command):
    print("$", *command, flush=True)
    env = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    subprocess.run(command, cwd=folder, env=env | {"CQAAL_HOME": str(folder / "home")}, check=True)


if __name__ == "__main__":
    if sys.argv[1:] not in (["wheel"], ["git"]):
        sys.exit(__doc__)
    main(sys.argv[1])
