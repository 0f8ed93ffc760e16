import io
import json

import pytest
from typer.testing import CliRunner

from cqaal.cli import app
from cqaal.operations.backup import restore
from cqaal.operations.doctor import examine
from cqaal.settings import Settings
from tests.support.projects import NOTES


@pytest.fixture(params=["learner/weights.safetensors", "dictionary.json", "version.json"])
def damaged(request, live):
    """A file of the published model, whose last byte is wrong."""
    live.add(NOTES[:10])
    live.catch_up()
    path = live.services.models.folder(live.id, live.status.project.published) / request.param
    content = path.read_bytes()
    path.write_bytes(content[:-1] + bytes([content[-1] ^ 1]))
    return path


def test_doctor_names_a_damaged_model_without_label_studio(live, damaged):
    findings = {finding.subject: finding for finding in examine(live.settings)}
    assert findings["Label Studio"].verdict == "fault"
    assert f"{damaged}: damaged" in findings[f"project {live.id} model"].detail


def test_status_names_a_damaged_model(live, damaged, storage_env):
    env = {"CQAAL_HOME": str(live.settings.home), **storage_env}
    assert f"{damaged}: damaged" in CliRunner().invoke(app, ["status"], env=env).stderr
    figures = json.loads(CliRunner().invoke(app, ["status", "--json"], env=env).stdout)
    assert f"{damaged}: damaged" in figures["errors"][0]


def test_a_backup_names_a_damaged_model_and_saves_the_rest(live, damaged, tmp_path, storage_env):
    env = {"CQAAL_HOME": str(live.settings.home), **storage_env}
    result = CliRunner().invoke(app, ["backup", "-"], env=env)
    assert result.exit_code == 0
    assert f"{damaged}: damaged" in result.stderr
    assert restore(Settings(home=tmp_path / "new"), io.BytesIO(result.stdout_bytes)).notes == 10
