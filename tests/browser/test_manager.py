"""A whole project from the browser alone, against a real Label Studio."""

import csv
import json
import re
from dataclasses import replace

import pytest
from playwright.sync_api import expect

from cqaal.corpus.formats import write_corpus
from cqaal.corpus.invented import invented_notes
from cqaal.demo.processes import free_port, wait_for
from cqaal.demo.servers import local_backend
from cqaal.demo.workbench import Workbench
from tests.support.pages import PASSWORD

NOTES = [replace(note, group=None) for note in invented_notes(30, "en")]
BY_TEXT = {note.text: note for note in NOTES}


class Manager:
    def __init__(self, page):
        self.page = page

    def go(self, *links):
        for name in links:
            self.page.get_by_role("link", name=re.compile(f"^\\s*{name}")).first.click()
            self.page.wait_for_load_state()

    def fill(self, values):
        for label, value in values.items():
            self.page.get_by_label(label, exact=True).fill(value)

    def press(self, button, and_see):
        self.page.get_by_role("button", name=button, exact=True).first.click()
        expect(self.page.locator("main")).to_contain_text(and_see, timeout=60_000)

    def reload_until(self, condition, what):
        # Chromium refuses `reload` while it swaps one document for the next, but never `goto`.
        return wait_for(lambda: self.page.goto(self.page.url) and condition(), what, seconds=240)

    def download(self, button, name):
        self.page.get_by_role("button", name=button).click()
        self.page.wait_for_url(re.compile("/jobs/"))
        with self.page.expect_download() as download:
            self.page.get_by_role("link", name=name).click()
        return download.value.path().read_text("utf-8-sig")

    def rows(self):
        return self.page.locator("tbody").first.locator("tr")


@pytest.fixture
def new_server(tmp_path, storage_env):
    """One that has never heard of Label Studio."""
    with local_backend(tmp_path / "home", free_port(), storage_env) as server:
        yield server


def connect(manager, server, label_studio):
    manager.page.goto(re.search(r"http\S+/welcome/\S+", server.log.read_text())[0])
    manager.fill({"Name": "maria", "New password": PASSWORD, "The same again": PASSWORD})
    manager.press("Create the account", "where your Label Studio is")
    manager.fill({"Address": label_studio.url, "Access token": "wrong"})
    manager.press("Try and save", "Label Studio could not be used")
    expect(manager.page.locator("[aria-invalid]")).to_have_attribute("name", "token")
    manager.fill({"Access token": label_studio.admin.token})
    manager.press("Try and save", "Label Studio answers")
    manager.fill({"Title": f"Invented notes of {server.url}"})
    manager.press("Create the project", "Get started")
    return int(manager.page.url.rpartition("/")[2])


def set_up(manager, people, notes_file):
    """Returns each annotator's link."""
    page = manager.page
    manager.go("Set a budget")
    manager.fill({"Budget": "500", "Currency": "EUR", "Queue length": "3"})
    page.get_by_label("Hold each round for my approval").check()
    manager.press("Save", "Saved.")
    manager.go("Guidelines")
    manager.fill({"Guidelines": "Mark every symptom."})
    manager.press("Save", "Saved.")
    manager.go("Annotators")
    for person in people:
        page.get_by_label("Label Studio user").select_option(person.email)
        manager.fill({"Rate": "60"})
        manager.press("Add to the team", f"{person.email} is in the team")
    links = [page.get_by_label(f"The link of {person.email}").input_value() for person in people]
    manager.go("Import")
    page.get_by_label("File", exact=True).set_input_files(notes_file)
    manager.press("Upload and preview", "Nothing is stored yet")
    manager.press("Import", "New notes: 30.")
    return links


def test_a_new_manager_runs_a_project(new_server, label_studio, new_page, tmp_path):
    def queue(person):
        data = [task["data"] for task in label_studio.tasks(project) if not task["is_labeled"]]
        return [BY_TEXT[each["text"]].id for each in data if each["cqaal_assignee"] == person.email]

    def label_next(person, link, *, flag=False):
        view_id = int(re.search(r"tab=(\d+)", page.request.get(link).text())[1])
        api = label_studio.api_of(person)
        bench = Workbench(api, project, view_id)
        task = bench.next_task()
        result = bench.result(task, BY_TEXT[task.text].spans)
        if flag:
            control = {"from_name": "flag", "to_name": "text", "type": "choices"}
            result.append({**control, "value": {"choices": ["Flag for review"]}})
        api.post(f"api/tasks/{task.id}/annotations/", {"result": result, "lead_time": 120})
        return BY_TEXT[task.text]

    ana, bo = people = label_studio.new_user("ana"), label_studio.new_user("bo")
    notes_file = tmp_path / "notes.jsonl"
    write_corpus([replace(note, spans=None) for note in NOTES], "jsonl", notes_file)
    page = new_page()
    page.on("dialog", lambda question: question.accept())
    manager = Manager(page)
    project = connect(manager, new_server, label_studio)
    links = set_up(manager, people, notes_file)
    assert "every symptom" in label_studio.api.get(f"api/projects/{project}/")["expert_instruction"]

    manager.go("Assignments")
    manager.reload_until(lambda: manager.rows().count() == 6, "the first round")
    assert label_studio.tasks(project) == []
    manager.press("Approve the round", "6 assignments are approved")
    wait_for(lambda: len(queue(ana)) == len(queue(bo)) == 3, "the queues", seconds=240)

    last_of_ana = manager.rows().filter(has_text=ana.email).last.get_by_role("link")
    moved = last_of_ana.inner_text()
    assert moved in queue(ana)
    last_of_ana.click()
    page.get_by_label("Give it to").select_option(bo.email)
    manager.press("Reassign", "maria moved the note")
    wait_for(lambda: moved in queue(bo), "the move", seconds=240)
    assert moved not in queue(ana)

    flagged = label_next(ana, links[0], flag=True)
    manager.go("Models")
    manager.reload_until(lambda: manager.rows().count() == 1, "the first model")
    first_version = manager.rows().locator("th").inner_text().split()[0]
    manager.go("Review", "Start reviewing")
    page.locator(".answer mark").first.click()
    page.keyboard.press("Delete")
    manager.press("Save as the trusted answer", "Nothing to review")

    other = label_next(bo, links[1])
    manager.go("Models")
    manager.reload_until(lambda: "Notes: 2" in manager.rows().first.inner_text(), "a later model")
    manager.rows().last.get_by_role("button", name="Roll back").click()
    expect(manager.rows().filter(has_text="In use")).to_contain_text(first_version)
    (connected,) = label_studio.api.get("api/ml/", project=project)
    assert connected["model_version"] == first_version

    manager.go("Export")
    exported = map(json.loads, manager.download("Export the labels", "jsonl").splitlines())
    assert {note["id"]: [tuple(span) for span in note["spans"]] for note in exported} == {
        flagged.id: list(flagged.spans[1:]),
        other.id: list(other.spans),
    }

    manager.go("Export")
    page.get_by_label("Format of the table").select_option("CSV")
    rows = list(csv.DictReader(manager.download("Make the table", "findings.csv").splitlines()))
    sources = {row["note_id"]: row["source"] for row in rows}
    assert (sources.pop(flagged.id), sources.pop(other.id)) == ("trusted", "annotators")
    assert set(sources.values()) == {"model"}

    manager.go("Overview")
    expect(page.locator("dl", has_text="Spent")).to_contain_text("4.00 EUR")
    manager.go("Audit log")
    for entry in ("Approved a", "Reassigned", "Settled", "Rolled the model", "Exported labels"):
        expect(manager.rows().filter(has_text=entry)).to_contain_text("maria")
