"""`connect` and `import` against a real Label Studio, with no server of ours running."""

import json

import httpx
import pytest

from cqaal.corpus import Document
from cqaal.demo.processes import free_port
from tests.support.backend import RunningBackend


@pytest.fixture
def commands(tmp_path, label_studio):
    return RunningBackend(tmp_path, label_studio)


def refusal(result):
    assert result.returncode == 1
    (line,) = result.stderr.splitlines()
    return line


def personal_access_token(url, login):
    with httpx.Client(base_url=url) as browser:
        browser.get("/user/login/")
        form = {"email": login.email, "password": login.password}
        browser.post(
            "/user/login/", data={**form, "csrfmiddlewaretoken": browser.cookies["csrftoken"]}
        )
        csrf = {"X-CSRFToken": browser.cookies["csrftoken"]}
        return browser.post("/api/token/", headers=csrf).raise_for_status().json()["token"]


def test_connect_makes_one_project_with_a_personal_access_token(commands, label_studio):
    ana = label_studio.new_user("ana")
    token = personal_access_token(label_studio.url, ana)
    arguments = "connect", "--title", f"For {ana.email}", "--team", commands.team_file(ana)
    first = commands.run(*arguments, LABEL_STUDIO_API_KEY=token)
    assert first.stdout == commands.run(*arguments).stdout == commands.run("connect").stdout
    assert first.stdout.startswith(f"{ana.email}  {label_studio.url}/projects/")
    assert "cannot reach the backend" in first.stderr
    status = json.loads(commands.run("status", "--json").stdout)
    assert status["annotators"][ana.email]["link"] == first.stdout.split()[1]


def test_each_fault_of_a_set_up_gets_one_line_and_connects_nothing(commands, label_studio):
    def connect(*arguments, **env):
        return refusal(commands.run("connect", *arguments, check=False, **env))

    no_labels = label_studio.new_project('<View><Text name="text" value="$text"/></View>')
    team = commands.folder / "team.toml"
    team.write_text('[[annotator]]\nname = "nobody@example.org"\nper_task = 1\n')
    assert "needs a <Labels" in connect("--project", no_labels)
    assert "has no project 999999" in connect("--project", 999999)
    assert "has no user nobody@example.org" in connect("--team", team)
    assert "refused the token" in connect(LABEL_STUDIO_API_KEY="wrong")
    assert "cannot be reached" in connect(LABEL_STUDIO_URL=f"http://127.0.0.1:{free_port()}")
    assert commands.services.store.projects() == []


def test_an_import_is_all_or_nothing_and_twice_adds_nothing(commands, label_studio):
    project = label_studio.new_project()
    commands.run("connect", "--project", project)
    bad = commands.folder / "bad.jsonl"
    bad.write_text('{"text": "cough"}\n{"text": "fever", "spans": [[2, 9, "symptom"]]}\n')
    refused = commands.run("import", bad, check=False)
    assert refused.returncode == 1
    assert "bad.jsonl, line 2" in refused.stderr
    assert commands.status(project).notes.waiting == 0

    notes = [Document("n1", "cough"), Document("n2", "fever")]
    assert commands.import_notes(project, notes).stdout.startswith("Added 2 notes")
    assert commands.import_notes(project, notes).stdout.startswith("Added 0 notes")
