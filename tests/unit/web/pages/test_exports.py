"""Files that are made in the background, and the jobs that make them."""

import csv
import json
import re
from io import StringIO

import pytest

from cqaal.corpus import Document, Span
from cqaal.domain.background import JobState
from cqaal.errors import InputError
from cqaal.services.erasing import erase_notes
from tests.support.commands import cqaal
from tests.support.pages import Visitor, pages_of, words
from tests.support.projects import ANA, BO, CAI, NOTES, unlabelled

EXPORT = "/projects/1/export"
COUGH = (Span(4, 9, "symptom"),)


def test_the_table_of_findings_has_people_s_rows_and_the_model_s(live, manager):
    live.add([*NOTES[:30], *unlabelled(NOTES[30:35])])
    live.fit()
    table = manager.fetch(f"{EXPORT}/findings", table=".csv").data.decode("utf-8-sig")
    sources = {row["note_id"]: row["source"] for row in csv.DictReader(StringIO(table))}
    assert (sources[NOTES[0].id], sources[NOTES[34].id]) == ("trusted", "model")
    assert live.audit_actions()[0] == "extract"


@pytest.mark.parametrize("contact", ["Quillon Abernoth", "Quillon Abernoth, 555-0142"])
def test_de_identified_notes_lose_the_columns_named_under_stable_ids(live, manager, contact):
    extra = {"contact": contact, "ward": "4A"}
    live.add([Document("n", "Quillon rang on 3 May 2019.", group="p1", extra=extra)])
    choices = {"style": "placeholders", "model": "", "identifiers": "contact", "carried": "ward"}
    first, again = (manager.fetch(f"{EXPORT}/redacted", **choices).data for _ in range(2))
    assert first == again
    note = json.loads(first)
    assert (note["text"], note["ward"]) == ("[name-1] rang on [date-1].", "4A")
    assert b"Abernoth" not in first


def test_an_export_s_warnings_stand_beside_its_file_alone(live, manager):
    live.add([Document("n", "Dry\ncough", (Span(0, 9, "symptom"),))])
    page = manager.post(EXPORT, format="pubtator")
    (warning,) = re.findall(r'class="causes"><li>(.*?)</li>', page.text)
    assert "pubtator" in words(page)
    assert "cqaal " not in warning
    assert warning not in manager.get("/projects/1").text


def test_label_studio_s_file_has_annotations_and_an_answer_for_a_disputed_note(live, manager):
    live.add([Document("n", "Dry cough", annotations={ANA: COUGH, BO: (), CAI: COUGH})])
    (task,) = json.loads(manager.fetch(EXPORT, format="label-studio").data)
    assert [len(each["result"]) for each in task["annotations"]] == [1, 0, 1]
    assert task["predictions"][0]["result"][0]["value"]["text"] == "cough"
    assert b"B-symptom" in manager.fetch(EXPORT, format="conll").data


def test_a_table_is_not_a_format_of_labels_and_the_refusal_says_what_is():
    with pytest.raises(InputError, match="cqaal extract"):
        cqaal("export", "--to", "csv")


def test_the_audit_log_says_what_each_number_counts(live, manager):
    live.add([Document("n", "Dry cough", COUGH)])
    manager.fetch(EXPORT, format="jsonl")
    page = words(manager.get("/projects/1/audit"))
    assert "Notes: 1" in page
    assert "Number" not in page


def test_a_file_goes_after_a_day_or_when_a_note_is_erased(live, manager):
    def files():
        return [each.name for each in live.settings.home.rglob("*.jsonl")]

    live.add([Document(name, f"Dry cough, {name}", COUGH) for name in "ab"])
    manager.fetch(EXPORT, format="jsonl")
    manager.upload('{"text": "Dry cough, a"}')
    assert len(files()) == 2
    erase_notes(live.context, "maria", ["a"])
    assert files() == []

    manager.fetch(EXPORT, format="jsonl")
    live.clock.advance(hours=25)
    live.run_jobs()
    assert files() == []


def test_a_job_shows_its_progress_and_can_be_cancelled_or_outlive_its_worker(live):
    manager = Visitor(pages_of(live, runs_jobs=False)).logged_in_as("maria")
    live.add([Document("n", "Dry cough", COUGH)])
    cancelled, killed, made = (manager.post(EXPORT, format="jsonl").request.path for _ in range(3))
    assert "It waits for an earlier job" in words(manager.get(made))
    assert manager.get(f"{made}/progress").json["state"] == "waiting"

    manager.post(f"{cancelled}/discard")
    with live.context.writing() as repo:
        repo.jobs.all()[1].state = JobState.RUNNING
    live.run_jobs()
    assert "the server stopped while this ran" in words(manager.get(killed)).lower()
    assert b"Dry cough" in manager.get(f"{made}/files/jsonl.jsonl").data
    assert manager.get(f"{cancelled}/files/jsonl.jsonl").status_code == 404
    assert manager.get(f"{made}/files/..%2Fx").status_code == 404
