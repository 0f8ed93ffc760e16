import json
import re
import stat
import time
from dataclasses import replace

import httpx
import pytest

from cqaal.corpus.formats import write_corpus
from cqaal.corpus.invented import invented_notes
from cqaal.demo.processes import wait_for
from cqaal.labelstudio.views import queue_view
from tests.support.compose import ADMIN, Stack, compose_config, copy_deployment, make_env

ANNOTATOR = "ana@example.org"
PASSWORD = "an invented password"
NOTES = invented_notes(12, "en", seed=0)


@pytest.fixture
def folder(tmp_path):
    copy_deployment(tmp_path)
    return tmp_path


@pytest.fixture(scope="module")
def stack(tmp_path_factory):
    """The first account's e-mail has capitals, as in a .env that was written by hand."""
    with Stack(tmp_path_factory.mktemp("stack"), LABEL_STUDIO_USERNAME=ADMIN) as running:
        assert not running.is_healthy("backend")
        assert not running.is_healthy("worker")
        for services in (["redis"], ["label-studio", "backend", "worker", "proxy"]):
            for service in services:
                running.start(service)
            for service in ("postgres", *services):
                running.wait_until_healthy(service)
        yield running


def cqaal(stack, *arguments, **options):
    return stack.exec("backend", "cqaal", *arguments, **options)


def post_form(browser, path, **fields):
    hidden = re.findall(r'name="(csrf\w+)"[^>]* value="([^"]+)"', browser.get(path).text)
    return browser.post(path, data={**dict(hidden), **fields})


def test_nothing_starts_without_secrets(folder):
    (folder / ".env.example").rename(folder / ".env")
    refusal = compose_config(folder)
    assert refusal.returncode != 0
    assert "run deploy/make-env" in refusal.stderr


def test_secrets_are_all_different_private_and_never_overwritten(folder):
    make_env(folder)
    written = (folder / ".env").read_text()
    settings = dict(re.findall(r"(?m)^(\w+)=(.*)$", written))
    assert settings.pop("LABEL_STUDIO_USERNAME") == "'jane.doe@hospital.example'"
    assert all(re.fullmatch("[0-9a-f]{40}", secret) for secret in settings.values())
    assert len(set(settings.values())) == len(settings) > 5
    assert stat.S_IMODE((folder / ".env").stat().st_mode) == 0o600
    assert make_env(folder).returncode != 0
    assert (folder / ".env").read_text() == written


def test_images_are_pinned_and_only_two_ports_are_published_on_loopback(folder):
    make_env(folder)
    services = json.loads(compose_config(folder).stdout)["services"]
    ports = [port for service in services.values() for port in service.get("ports", ())]
    assert {(port["host_ip"], port["published"]) for port in ports} == {
        ("127.0.0.1", "8080"),
        ("127.0.0.1", "9090"),
    }
    for service in services.values():
        assert "build" in service or re.search(r":\d+\.\d+", service["image"])
        assert service["healthcheck"]["test"]
    assert services["backend"]["environment"]["CQAAL_STUDIO_PUBLIC_URL"] == "http://localhost:8080"


def test_the_proxy_keeps_tips_and_protocol_routes_to_itself(stack):
    for url, closed in (
        (stack.studio_url, ["/heidi-tips", "/heidi-tips/", "/%68eidi-tips/?a=1"]),
        (stack.pages_url, ["/setup", "/predict", "/webhook", "/versions", "/metrics"]),
    ):
        with stack.browser(url) as browser:
            assert browser.get("/health?search=aspirin").is_success
            for reply in map(browser.get, closed):
                assert (reply.status_code, "<center>nginx" in reply.text) == (404, True)
    assert "/health 200" in stack.log("proxy")
    assert "aspirin" not in stack.log("proxy") + stack.log("label-studio")


def test_label_studios_account_cannot_open_our_database(stack):
    password = stack.env("label-studio")["POSTGRE_PASSWORD"]
    ours = f"postgresql://label_studio:{password}@postgres:5432/cqaal"
    assert b"permission denied" in stack.exec("label-studio", "psql", ours, check=False).stderr


def test_label_studios_first_account_logs_in_on_its_production_server(stack):
    account = {"email": ADMIN, "password": stack.env("label-studio")["LABEL_STUDIO_PASSWORD"]}
    with stack.browser(stack.studio_url) as browser:
        assert post_form(browser, "/user/login/", **account).is_redirect
        page = browser.get("/projects/").text
        scripts = re.findall(rf'<script[^>]* src="({stack.studio_url}/[^"]+)"', page)
        assert {browser.get(script).status_code for script in scripts} == {200}
    assert "uWSGI worker" in stack.log("label-studio")
    assert "development server" not in stack.log("label-studio")


def test_the_first_manager_gets_in_through_the_proxy(stack):
    link = re.search(r"first manager at (\S+)", stack.log("backend"))[1]
    assert link.startswith(stack.pages_url)
    with stack.browser(stack.pages_url) as browser:
        reply = post_form(browser, link, name="manager", password=PASSWORD, again=PASSWORD)
        assert "secure" in reply.headers["Set-Cookie"].lower()
        home = browser.get(reply.headers["Location"], follow_redirects=True)
    assert str(home.url).startswith(stack.pages_url)
    assert "/logout" in home.text
    assert link.rpartition("/")[2] not in stack.log("proxy")


def test_an_invited_annotator_gets_marked_notes_through_the_proxy(stack):
    token = {"Authorization": f"Token {stack.env('backend')['LABEL_STUDIO_API_KEY']}"}
    account = {"email": ANNOTATOR, "password": PASSWORD}
    with stack.browser(stack.studio_url) as admin, stack.browser(stack.studio_url) as browser:
        assert post_form(browser, "/user/signup/", **account).status_code == 403
        invitation = admin.get("/api/invite", headers=token).json()["invite_url"]
        assert post_form(browser, invitation, **account).is_redirect
        assert all(cookie.secure for cookie in browser.cookies.jar)

        team = f'[[annotator]]\nname = "{ANNOTATOR}"\nper_task = 2\n'
        (stack.folder / "team.toml").write_text(team)
        (stack.folder / "terms.csv").write_text("term,label\nthe,symptom\nand,symptom\n")
        unlabelled = [replace(note, spans=None) for note in NOTES]
        write_corpus(unlabelled, "jsonl", stack.folder / "notes.jsonl")
        connected = cqaal(stack, "connect", "--team", "team.toml", "--terms", "terms.csv")
        link = connected.stdout.decode().split()[1]
        assert b"warning" not in connected.stderr
        cqaal(stack, "import", "notes.jsonl")

        assert link.startswith(f"{stack.studio_url}/projects/1/data?tab=")
        assert browser.get(link).is_success
        task = wait_for(lambda: next_task(browser), "a task with a prediction")
        submission = {"result": task["predictions"][0]["result"], "lead_time": 5}
        assert browser.post(f"/api/tasks/{task['id']}/annotations/", json=submission).is_success

    wait_for(lambda: 'cqaal_spent{project="1"} 2.0' in scrape(stack), "the ledger")
    assert "fault" not in cqaal(stack, "doctor").stdout.decode()
    assert all(json.loads(line)["level"] for line in stack.log("worker").splitlines())
    wait_for(lambda: 'route="/webhook",status="200"' in scrape(stack), "a webhook", 60)
    assert stack.proxied == []
    assert invitation.partition("token=")[2] not in stack.log("label-studio")

    saved = cqaal(stack, "backup", "-").stdout
    elsewhere = {"CQAAL_HOME": str(stack.folder / "restored"), "CQAAL_DATABASE_URL": ""}
    cqaal(stack, "restore", "-", stdin=saved, **elsewhere)
    assert ANNOTATOR.encode() in cqaal(stack, "export", **elsewhere).stdout


def test_doctor_names_the_settings_that_keep_label_studio_from_calling(stack):
    stack.stop("label-studio")
    stack.start("label-studio", ML_BLOCK_LOCAL_IP="true", SSRF_PROTECTION_ENABLED="true")
    stack.wait_until_healthy("label-studio")
    report = cqaal(stack, "doctor", check=False)
    assert report.returncode == 1
    assert b"ML_BLOCK_LOCAL_IP=false and SSRF_PROTECTION_ENABLED=false" in report.stdout


def next_task(browser):
    view = queue_view(ANNOTATOR)
    query = {"filters": view["filters"], "ordering": view["ordering"]}
    query["selectedItems"] = {"all": True, "excluded": []}
    task = browser.post("/api/dm/actions?id=next_task&project=1", json=query).json()
    is_ready = any(each["model_version"] != "untrained" for each in task.get("predictions", ()))
    return task if is_ready else time.sleep(1)


def scrape(stack):
    secret = {"Authorization": f"Bearer {stack.env('backend')['CQAAL_METRICS_SECRET']}"}
    return httpx.get("http://127.0.0.1:9090/metrics", headers=secret, trust_env=False).text
