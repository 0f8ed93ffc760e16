import pytest
from flask import Flask, abort, request
from prometheus_client.parser import text_string_to_metric_families

from cqaal.demo.processes import wait_for
from cqaal.errors import StorageError
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from cqaal.web import metrics
from tests.support.installation import TEXTS, used_installation

SECRET = "for-prometheus"
NOTES = {"route": "/notes/<name>", "status": "200"}


@pytest.fixture
def settings(tmp_path, monkeypatch):
    monkeypatch.setattr(metrics, "_SAVE_SECONDS", 0.01)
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


def wait_for_count(client, count, **labels):
    wait_for(lambda: value(client, "request_seconds_count", **labels) == count, "the count", 30)


def test_without_a_secret_there_are_no_metrics(tmp_path):
    assert web_process(Settings(home=tmp_path)).get("/metrics").status_code == 404


@pytest.mark.parametrize("header", ["", "Bearer", "Bearer wrong", "Bearer é", "Basic Y3FhYWw6"])
def test_metrics_need_their_secret(settings, header):
    reply = web_process(settings).get("/metrics", headers={"Authorization": header})
    assert reply.status_code == 401


def test_every_process_reports_the_requests_of_all(settings):
    first, second = web_process(settings), web_process(settings)
    for client in (first, first, second):
        client.get("/notes/n1")
    second.get("/notes/n1?refuse=1")

    for client in (first, second, web_process(settings)):
        wait_for_count(client, 3, **NOTES)
        wait_for_count(client, 1, route="/notes/<name>", status="403")
        assert value(client, "request_seconds_bucket", **NOTES, le="100.0") == 3
        assert value(client, "request_seconds_sum", **NOTES) > 0


def test_a_projects_figures_come_without_text_names_or_paths(settings):
    used_installation(settings)
    client = web_process(settings)
    client.get("/no-such-page/patient-17")
    wait_for_count(client, 1, route="other", status="404")

    assert value(client, "notes", project="7", state="waiting") == 3
    assert value(client, "annotations", project="7", outcome="submitted") == 1
    assert value(client, "spent", project="7") == pytest.approx(0.3)
    for private in (*TEXTS, "ana@", "Ward 5", "patient-17", SECRET):
        assert private not in scrape(client)


def test_counts_outlast_a_database_that_is_down(settings, monkeypatch):
    client, attempts = web_process(settings), []

    def down(*arguments):
        attempts.append(arguments)
        raise StorageError("the database cannot be used")

    with monkeypatch.context() as outage:
        outage.setattr(metrics, "add_requests", down)
        outage.setattr(metrics, "read_requests", down)
        client.get("/notes/n1")
        wait_for(lambda: attempts, "an attempt to save", 30)
        assert value(client, "database_up") == 0

    wait_for_count(client, 1, **NOTES)
    assert value(client, "database_up") == 1
