"""`make lint` checks the layers. This is what a static check cannot see."""

import subprocess
import sys


def test_the_help_imports_no_torch():
    command = [sys.executable, "-X", "importtime", "-m", "cqaal", "--help"]
    result = subprocess.run(command, capture_output=True, text=True, check=True)
    modules = {line.rpartition("|")[2].strip() for line in result.stderr.splitlines()}
    assert "typer" in modules
    assert not modules & {"torch", "sqlalchemy", "flask", "scipy"}
