import os
import subprocess
import sys

import pytest
from flask import Flask, abort, request
from prometheus_client.parser import text_string_to_metric_families

from cqaal.errors import StorageError
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from cqaal.store.database import Database
from cqaal.web import metrics
from tests.support.installation import TEXTS, used_installation

SECRET = "for-prometheus"
NOTES = {"route": "/notes/<name>", "status": "200"}
ONE_PROCESS = """
from cqaal.settings import Settings
from tests.unit.web.test_metrics import NOTES, value, web_process
client = web_process(Settings())
client.get("/notes/n1")
print(value(client, "request_seconds_count", **NOTES))
"""


@pytest.fixture
def settings(tmp_path):
    return Settings(home=tmp_path, metrics_secret=SECRET)


def web_process(settings):
    app = Flask(__name__)
    app.before_request(lambda: abort(403) if request.args.get("refuse") else None)
    app.get("/notes/<name>")(lambda name: "")
    metrics.install(app, settings, build_services(settings))
    return app.test_client()


def scrape(client):
    return client.get("/metrics", headers={"Authorization": f"Bearer {SECRET}"}).text


def value(client, name, **labels):
    samples = (s for f in text_string_to_metric_families(scrape(client)) for s in f.samples)
    return next((s.value for s in samples if (s.name, s.labels) == (f"cqaal_{name}", labels)), None)


def test_without_a_secret_there_are_no_metrics(tmp_path):
    assert web_process(Settings(home=tmp_path)).get("/metrics").status_code == 404


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Bearer é", "Basic Y3FhYWw6"])
def test_metrics_need_their_secret(settings, header):
    reply = web_process(settings).get("/metrics", headers={"Authorization": header})
    assert reply.status_code == 401


def test_requests_are_timed_by_route_and_status_even_if_refused(settings):
    client = web_process(settings)
    for path in ("/notes/n1", "/notes/n2", "/notes/n1?refuse=1"):
        client.get(path)

    assert value(client, "request_seconds_count", **NOTES) == 2
    assert value(client, "request_seconds_count", route="/notes/<name>", status="403") == 1
    assert value(client, "request_seconds_bucket", **NOTES, le="100.0") == 2
    assert value(client, "request_seconds_sum", **NOTES) > 0


def test_processes_that_share_a_folder_report_the_requests_of_all(tmp_path):
    env = os.environ | {
        "CQAAL_HOME": str(tmp_path / "home"),
        "CQAAL_METRICS_SECRET": SECRET,
        "PROMETHEUS_MULTIPROC_DIR": str(tmp_path),
    }
    command = [sys.executable, "-c", ONE_PROCESS]
    assert [float(subprocess.check_output(command, env=env)) for _ in range(2)] == [1, 2]


def test_a_projects_figures_come_without_text_names_or_paths(settings):
    used_installation(settings)
    client = web_process(settings)
    client.get("/no-such-page/patient-17")

    assert value(client, "request_seconds_count", route="other", status="404") == 1
    assert value(client, "notes", project="7", state="waiting") == 3
    assert value(client, "annotations", project="7", outcome="submitted") == 1
    assert value(client, "spent", project="7") == pytest.approx(0.3)
    for private in (*TEXTS, "ana@", "Ward 5", "patient-17", SECRET):
        assert private not in scrape(client)


def test_a_database_that_is_down_is_reported_with_the_requests(settings, monkeypatch):
    client = web_process(settings)
    client.get("/notes/n1")
    assert value(client, "database_up") == 1

    def down(database):
        raise StorageError("the database cannot be used")

    monkeypatch.setattr(Database, "projects", down)
    assert value(client, "database_up") == 0
    assert value(client, "request_seconds_count", **NOTES) == 1
