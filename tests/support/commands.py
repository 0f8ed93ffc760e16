"""Running a command in this process."""

import pytest
from typer.testing import CliRunner

from cqaal.cli import app


def cqaal(*arguments, exit_code=0):
    with pytest.MonkeyPatch.context() as patch:
        for module in ("training", "tagging", "long_runs"):  # or the setting would outlast the test
            patch.setattr(f"cqaal.cli.{module}.use_every_core", lambda: None)
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.stderr
    return result
