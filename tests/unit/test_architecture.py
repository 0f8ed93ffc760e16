"""Imports point one way."""

import ast
import subprocess
import sys
from pathlib import Path

import pytest

import cqaal

OUTER = {"store", "studio", "web", "cli", "worker", "demo", "operations", "wiring", "simulators"}
FRAMEWORKS = {"flask", "sqlalchemy", "huey", "httpx", "typer"}
FORBIDDEN = {
    "corpus": {"taggers", "routing", "campaign", "torch", *OUTER, *FRAMEWORKS},
    "taggers": {"routing", "campaign", *OUTER, *FRAMEWORKS},
    "routing": {"taggers", "campaign", "torch", "time", "datetime", *OUTER, *FRAMEWORKS},
    "campaign": OUTER | FRAMEWORKS,
    "store": OUTER - {"store"},
    "studio": OUTER - {"studio"},
}


def imported_by(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            prefix = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for alias in node.names:
                yield (prefix + alias.name).removeprefix("cqaal.").partition(".")[0]


@pytest.mark.parametrize("package", FORBIDDEN)
def test_a_package_imports_nothing_from_above_it(package):
    paths = list(Path(cqaal.__file__).with_name(package).rglob("*.py"))
    assert paths
    assert [(p.name, n) for p in paths for n in imported_by(p) if n in FORBIDDEN[package]] == []


def test_the_help_imports_no_torch():
    command = [sys.executable, "-X", "importtime", "-m", "cqaal", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in modules
    assert not modules & {"torch", "sqlalchemy", "flask", "scipy"}
