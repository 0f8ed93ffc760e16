"""Running a command in this process."""

import pytest
from typer.testing import CliRunner

from cqaal.cli import app


def cqaal(*arguments, exit_code=0):
    with pytest.MonkeyPatch.context() as patch:
        for module in ("training", "tagging"):  # or the setting would outlast the test
            patch.setattr(f"cqaal.cli.{module}.use_every_core", lambda *_: None)
        patch.setattr("cqaal.batch.workers.prepare_process", lambda _: None)
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == exit_code, result.stderr
    return result
