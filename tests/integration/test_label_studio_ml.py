"""The adapter under the released `label-studio-ml`."""

import os
import shutil
import subprocess
import sys
import venv
from pathlib import Path

import httpx
import psutil
import pytest

from cqaal.corpus import Document, Span
from cqaal.demo.processes import LOOPBACK, LocalServer, free_port
from cqaal.labelstudio.label_config import ready_config
from cqaal.services import setup
from tests.support.backend import SECRET, RunningBackend

pytestmark = pytest.mark.slow

ADAPTER = Path(__file__).parents[2] / "backend" / "label_studio_ml_adapter.py"
TEXT = "A fever since Monday."
USE_THE_CLASS = """
import sys
from label_studio_ml_adapter import CqaalModel
model = CqaalModel(*sys.argv[1:3])
(found,) = model.predict([{"data": {"text": sys.argv[3]}}])
model.fit("START_TRAINING", {})
print(found["model_version"], found["result"][0]["value"]["text"])
"""


@pytest.fixture(scope="module")
def cqaal(tmp_path_factory, label_studio):
    """Set up so that Label Studio calls the adapter's port in place of its own."""
    env = {"CQAAL_BACKEND_URL": f"http://{LOOPBACK}:{free_port()}", "CQAAL_SYNC_SECONDS": "3600"}
    backend = RunningBackend(tmp_path_factory.mktemp("cqaal"), label_studio, env)
    with backend.server:
        yield backend


@pytest.fixture(scope="module")
def released(tmp_path_factory, cqaal):
    folder, port = tmp_path_factory.mktemp("adapter"), httpx.URL(cqaal.settings.backend_url).port
    programs = folder / "venv" / "bin"
    venv.create(programs.parent)
    pip = [sys.executable, "-m", "pip", "--python", programs / "python"]
    subprocess.run(
        [*pip, "install", "-q", "--no-compile", "label-studio-ml==1.0.9", "rq"], check=True
    )
    tool = [str(programs / "label-studio-ml")]
    script = shutil.copy(ADAPTER, folder)
    subprocess.run([*tool, "init", folder / "backend", "--script", script], check=True)
    env = {"PATH": f"{programs}{os.pathsep}{os.environ['PATH']}", "CQAAL_URL": cqaal.url}
    start = [*tool, "start", str(folder / "backend"), "--host", LOOPBACK, "--port", str(port)]
    with LocalServer("the adapter", start, env, port, folder / "log") as server:
        yield server
        for child in psutil.Process(server.process.pid).children(recursive=True):
            child.kill()  # the tool leaves its server running


def test_the_release_serves_pre_annotations_and_triggers_retraining(released, cqaal, label_studio):
    project, ana = label_studio.new_project(), label_studio.new_user("ana")
    cqaal.connect(project, ana)
    setup.set_terms(cqaal.services.context(project), "test", {"fever": "symptom"})
    cqaal.import_notes(project, [Document("n1", TEXT)])
    first = cqaal.caught_up(project, lambda status: status.project.attached and status.published)

    bench = cqaal.workbench(project, ana)
    task = bench.next_task()
    assert task.shown == (Span(2, 7, "symptom"),)
    assert bench.next_task() == task  # the same prediction, not a new one at each visit
    (stored,) = label_studio.tasks(project)[0]["predictions"]
    assert stored["model_version"] == first.published.name

    bench.submit(task, task.shown, 5)
    second = cqaal.caught_up(project, lambda status: status.published.notes == 1)
    (model,) = label_studio.api.get("api/ml/", project=project)
    label_studio.api.request("POST", f"api/ml/{model['id']}/train", {})
    cqaal.caught_up(project, lambda status: status.published.name != second.published.name)

    kept = [path for path in released.log.parent.glob("backend/**/*") if path.is_file()]
    assert not [path for path in (*kept, released.log) if TEXT.encode() in path.read_bytes()]


def test_the_model_class_predicts_and_asks_for_a_fit(released, cqaal, label_studio):
    context = setup.connect(cqaal.services, label_studio.new_project(), "test")
    setup.set_terms(context, "test", {"fever": "symptom"})
    first = cqaal.caught_up(context.project_id, lambda status: status.published).published.name
    folder = released.log.parent
    arguments = [str(context.project_id), ready_config("clinical"), TEXT]
    words = subprocess.check_output(
        [folder / "venv" / "bin" / "python", "-c", USE_THE_CLASS, *arguments],
        cwd=folder,
        env={"CQAAL_URL": cqaal.url, "CQAAL_SECRET": SECRET},
        text=True,
    )
    assert words.split()[-2:] == [first, "fever"]
    cqaal.caught_up(context.project_id, lambda status: status.published.name != first)


def test_the_release_lets_nobody_in_without_the_secret(released):
    body = {"project": "1.2", "schema": ready_config("clinical")}
    with httpx.Client(base_url=released.url, trust_env=False) as client:
        for route in ("/setup", "/predict", "/webhook"):
            assert client.post(route, json=body).status_code == 401
        assert client.post("/setup", json=body, auth=("cqaal", SECRET)).is_success
        assert client.post("/setup", content="[", auth=("cqaal", SECRET)).status_code == 400
