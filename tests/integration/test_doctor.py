import os
import shutil
import sys
from dataclasses import replace
from datetime import timedelta
from types import SimpleNamespace

import httpx
import pytest
from pydantic import SecretStr

from cqaal.demo.processes import LocalServer
from cqaal.domain.activity import WorkerKind
from cqaal.errors import LabelStudioError
from cqaal.labelstudio.api import Api
from cqaal.labelstudio.label_config import ready_config
from cqaal.operations.check_results import Verdict
from cqaal.operations.doctor import examine
from cqaal.planning.team import Annotator
from cqaal.services import setup
from cqaal.services.activity import Reporter
from cqaal.services.cycles import run_assignment_cycle
from cqaal.services.decisions import dismiss_new_links
from cqaal.services.queues import repair_views
from cqaal.services.wiring import build_services
from cqaal.settings import WEBHOOK_HEADER, Settings
from cqaal.taggers import NGRAM_MODEL, train
from tests.support.backend import SECRET, RunningBackend
from tests.support.faults.relay import Relay
from tests.support.services import Postgres, Redis
from tests.support.taggers import marked


@pytest.fixture(scope="module")
def server(tmp_path_factory, label_studio):
    """With no worker, which would mend things before the doctor saw them."""
    backend = RunningBackend(tmp_path_factory.mktemp("doctor"), label_studio)
    command = [sys.executable, "-m", "cqaal", "serve", "--no-worker"]
    log = backend.folder / "serve.log"
    with LocalServer("the backend", command, os.environ | backend.env, backend.settings.port, log):
        context = setup.connect(backend.services, label_studio.new_project(), "test")
        setup.set_member(context, "test", Annotator(label_studio.new_user("ana").email, 60))
        yield backend, context


@pytest.fixture
def patient(server, label_studio):
    """The project, mended as `cqaal connect` and a worker would mend it."""
    backend, context = server
    setup.attach_backend(context)
    repair_views(context, context.ls_project())
    Reporter(context, WorkerKind.QUEUES).finish(None)
    return Patient(backend, context, label_studio.api)


class Patient:
    def __init__(self, backend, context, api):
        self.backend, self.context, self.api = backend, context, api
        self.settings = backend.settings

    def complaints(self, **changes):
        """Each warning's and fault's words, by its subject."""
        return {
            finding.subject.removeprefix(f"project {self.context.project_id} "): finding.detail
            for finding in examine(self.settings.model_copy(update=changes))
            if finding.verdict is not Verdict.OK and finding.subject != "disk"
        }

    def changed(self, **changes):
        """The project under other settings."""
        services = build_services(self.settings.model_copy(update=changes))
        return services.context(self.context.project_id)

    def address(self, route):
        """Of the project, or of its one backend, webhook or queue."""
        if route == "projects":
            return f"api/projects/{self.context.project_id}/"
        found = self.api.get(f"api/{route}/", project=self.context.project_id)
        (only,) = found[1:] if route == "dm/views" else found  # the first view is nobody's queue
        return f"api/{route}/{only['id']}"


def test_a_sound_set_up_gets_no_complaint_and_no_change(patient):
    webhooks = patient.api.get("api/webhooks/", project=patient.context.project_id)
    assert patient.complaints() == {}
    assert patient.api.get("api/webhooks/", project=patient.context.project_id) == webhooks


@pytest.mark.parametrize(
    ("route", "change", "subject", "words"),
    [
        ("ml", None, "backend", "does not know it; run `cqaal connect --project"),
        ("projects", {"model_version": ""}, "pre-annotations", "does not show"),
        ("webhooks", None, "webhook", "none is sent"),
        ("webhooks", {"is_active": False}, "webhook", "switched off"),
        ("webhooks", {"headers": {WEBHOOK_HEADER: "old"}}, "webhook", "CQAAL_WEBHOOK_SECRET"),
        ("webhooks", {"send_for_all_actions": False}, "webhook", "some events"),
        ("dm/views", None, "queues", "has no view"),
        ("dm/views", {"data": {"title": "sorted"}}, "queues", "was changed"),
        ("projects", {"evaluate_predictions_automatically": True}, "pre-annotations", "slows"),
    ],
)
def test_damage_in_label_studio_is_named_and_its_cure_works(patient, route, change, subject, words):
    patient.api.request("PATCH" if change else "DELETE", patient.address(route), change)
    assert words in patient.complaints()[subject]
    setup.attach_backend(patient.context)
    repair_views(patient.context, patient.context.ls_project())
    if words == "has no view":
        assert "new links to send" in patient.complaints()["decisions"]
        dismiss_new_links(patient.context)
    assert patient.complaints() == {}


def test_a_webhook_that_does_not_name_its_project_is_named(patient):
    headers = patient.api.get(patient.address("webhooks"))["headers"]
    change = {"headers": {WEBHOOK_HEADER: headers[WEBHOOK_HEADER]}}
    patient.api.request("PATCH", patient.address("webhooks"), change)
    assert "does not name the project" in patient.complaints()["webhook"]
    setup.attach_backend(patient.context)
    assert patient.complaints() == {}


def test_a_wrong_address_or_token_is_named(patient):
    assert "LABEL_STUDIO_URL" in patient.complaints(studio_url=None)["Label Studio"]
    assert "token" in patient.complaints(studio_token=SecretStr("wrong"))["Label Studio"]
    not_studio = patient.complaints(studio_url=patient.settings.local_url)
    assert "does not answer as Label Studio" in not_studio["Label Studio"]
    with Relay(patient.settings.local_url) as elsewhere:
        assert "CQAAL_BACKEND_URL" in patient.complaints(backend_url=elsewhere.url)["backend"]


@pytest.mark.parametrize("kind", ["legacy", "personal"])
def test_a_token_whose_user_was_removed_is_named(patient, label_studio, kind):
    token = label_studio.new_user("leaver").token
    api = Api(label_studio.url, token)
    if kind == "personal":
        token = api.post("api/token/", {})["token"]
    user = api.get("api/current-user/whoami")
    membership = f"api/organizations/{user['active_organization']}/memberships/{user['id']}/"
    patient.api.request("DELETE", membership)

    cause = "has been removed from Label Studio's organization"
    assert cause in patient.complaints(studio_token=SecretStr(token))["Label Studio"]
    with pytest.raises(LabelStudioError, match=cause):
        run_assignment_cycle(patient.changed(studio_token=SecretStr(token)), {})
    if kind == "legacy":
        file = patient.backend.folder / "backup.zip"
        assert cause in patient.backend.run("backup", file, LABEL_STUDIO_API_KEY=token).stderr
        assert cause in patient.backend.run("status", LABEL_STUDIO_API_KEY=token).stderr


def test_a_host_that_label_studio_refuses_is_named(patient):
    dotless = f"http://2130706433:{patient.settings.port}"  # 127.0.0.1, as one number
    words = "only to localhost, an IP address, or a name with a dot"
    assert words in patient.complaints(backend_url=dotless)["backend address"]
    project = patient.context.project_id
    with pytest.raises(LabelStudioError, match=words):
        setup.attach_backend(patient.changed(backend_url=dotless))
    assert patient.api.get("api/ml/", project=project)[0]["state"] == "CO"  # it still predicts


def test_the_enterprise_edition_is_named(patient, label_studio):
    """The real Label Studio, but for the edition that it reports."""
    with Relay(label_studio.url) as relay:

        def meddle(call):
            reply = relay.forward(call)
            if call.path.startswith("/api/version"):
                return httpx.Response(200, json=reply.json() | {"edition": "Enterprise"})
            return reply

        relay.meddle = meddle
        assert "Enterprise" in patient.complaints(studio_url=relay.url)["Label Studio"]
        context = patient.changed(studio_url=relay.url)
        with pytest.raises(LabelStudioError, match="only with the Community edition"):
            run_assignment_cycle(context, {})
        with pytest.raises(LabelStudioError, match="only with the Community edition"):
            context.services.label_studio().create_project("Notes", ready_config("clinical"))


def test_another_model_that_is_named_like_ours_is_left_alone(patient, label_studio):
    api, project = patient.api, label_studio.new_project()
    with Relay("") as other:
        other.meddle = lambda call: httpx.Response(200, json={"model_version": "theirs"})
        api.post("api/ml/", {"project": project, "url": other.url, "title": "cqaal"})
        with pytest.raises(LabelStudioError, match="another model"):
            patient.context.services.label_studio().open(project).attach_backend()
        for route, url in ("ml", other.url), ("webhooks", f"{other.url}/webhook"):
            assert [each["url"] for each in api.get(f"api/{route}/", project=project)] == [url]


def test_connecting_again_keeps_what_users_have_added(patient):
    api, project = patient.api, patient.context.project_id
    ours, model = patient.address("webhooks"), patient.address("ml")
    api.patch(ours, {"headers": {"X-Ward": "5"}, "actions": ["TASKS_CREATED"]})
    api.patch(model, {**api.get(model), "title": "Ward model", "basic_auth_pass": SECRET})
    # Made from a copy of ours, and never called.
    theirs = {"project": project, "url": "http://127.0.0.1:9/audit", "is_active": False}
    theirs = api.post("api/webhooks/", {**theirs, "headers": {WEBHOOK_HEADER: "copied"}})
    try:
        setup.attach_backend(patient.context)
        assert api.get(ours)["headers"]["X-Ward"] == "5"
        assert api.get(ours)["actions"] == ["TASKS_CREATED"]
        assert api.get(model)["title"] == "Ward model"
        assert patient.complaints() == {}
        api.request("DELETE", ours)
        setup.attach_backend(patient.context)
        assert api.get(f"api/webhooks/{theirs['id']}/") == theirs
    finally:
        api.request("DELETE", f"api/webhooks/{theirs['id']}/")


def test_a_backend_that_label_studio_cannot_use_is_named(patient):
    with Relay(patient.settings.local_url) as relay:
        setup.attach_backend(patient.changed(backend_url=relay.url))
        relay.meddle = lambda call: None
        assert "cannot reach" in patient.complaints(backend_url=relay.url)["backend"]
        relay.meddle = lambda call: relay.forward(replace(call, headers={}))
        assert "CQAAL_SECRET" in patient.complaints(backend_url=relay.url)["backend"]


def test_a_model_with_other_labels_or_no_files_is_named(patient, tmp_path):
    train([marked("takes [aspirin|drug]")], NGRAM_MODEL).save(tmp_path / "model")
    assert "marks drug" in patient.complaints(model=str(tmp_path / "model"))["labels"]
    for path in tmp_path.glob("model/*.safetensors"):
        path.unlink()
    assert "does not load" in patient.complaints(model=str(tmp_path / "model"))["model"]


def test_a_silent_or_failing_worker_is_named(patient):
    reporter = Reporter(patient.context, WorkerKind.QUEUES)
    reporter.finish("the disk is full")
    assert "the disk is full" in patient.complaints()["worker"]
    with reporter.activity() as activity:
        activity.updated -= timedelta(hours=1)
    assert "cqaal worker" in patient.complaints()["worker"]


def test_stopped_storage_is_named_without_its_password(tmp_path):
    with Postgres() as postgres, Redis() as redis:
        settings = Settings(home=tmp_path, database_url=postgres.url(), redis_url=redis.url)
        faults = []
        for server in (redis, postgres):
            server.stop()
            faults += [
                f for f in examine(settings, storage_only=True) if f.verdict is Verdict.FAULT
            ]
    assert [fault.subject for fault in faults] == ["job queue", "storage"]
    assert redis.password not in str(faults)
    assert postgres.password not in str(faults)


@pytest.mark.parametrize(
    ("free", "verdict"), [(10**7, "fault"), (10**9, "warning"), (10**11, "ok")]
)
def test_a_disk_that_is_filling_up_is_named(tmp_path, monkeypatch, free, verdict):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=free))
    findings = examine(Settings(home=tmp_path), storage_only=True)
    assert [finding.verdict for finding in findings if finding.subject == "disk"] == [verdict]
