import json
from io import BytesIO

import pytest

from cqaal.corpus import Document, Span
from cqaal.domain.notes import Role
from tests.support.corpus_files import json_lines, zipped
from tests.support.pages import error_beside, words
from tests.support.projects import ANA, BO

COUGH = (Span(4, 9, "symptom"),)
NOTE = {"id": "n1", "text": "Dry cough"}


@pytest.fixture
def upload(manager):
    def send(content, name="notes.jsonl", **fields):
        data = content if isinstance(content, bytes) else content.encode()
        return manager.post("/projects/1/setup/notes", file=(BytesIO(data), name), **fields)

    return send


def test_an_upload_replaces_an_answer_only_when_confirmed(live, upload):
    live.add([Document("n1", "Dry cough", COUGH)])
    file = json_lines(NOTE | {"spans": []})
    page = upload(file)
    assert live.note("n1").spans == COUGH
    assert "answer would change: 1 ('n1')" in error_beside(page, "on_conflict")

    page = upload(file, on_conflict="replace")
    assert live.note("n1").spans == ()
    assert "Answers replaced: 1" in words(page)
    assert 'name="on_conflict"' not in page.text  # the next file is not confirmed in advance


def test_an_upload_changes_a_role_only_when_confirmed(live, upload):
    upload(json_lines(NOTE))
    page = upload(json_lines(NOTE), evaluation="y")
    assert live.note("n1").role is Role.POOL
    assert "role would change: 1" in error_beside(page, "on_conflict")

    page = upload(json_lines(NOTE), evaluation="y", on_conflict="replace")
    assert live.note("n1").role is Role.EVALUATION
    assert "Roles changed: 1" in words(page)


def test_an_empty_brat_file_is_an_answer_only_if_the_manager_says_so(live, upload):
    file = zipped({"n1.txt": "Dry cough", "n1.ann": ""})
    page = words(upload(file, "brat.zip"))
    assert live.note("n1").spans is None
    assert "Notes with nothing marked" in page
    assert "--" not in page

    upload(file, "brat.zip", empty_means_none="y")
    assert live.note("n1").spans == ()


def test_the_manager_is_told_of_notes_with_no_patient(upload):
    assert "Notes with no patient" in words(upload("text\nFever", "a.csv"))
    assert "no patient" not in words(upload("Patient No,text\n7,Cough", "a.csv"))


def test_the_default_export_marks_a_merge_and_uploading_it_settles_nothing(live, manager, upload):
    live.add([Document("n1", "Dry cough", annotations={ANA: COUGH, BO: ()})])
    exported = manager.post("/projects/1/export", format="jsonl", merged="y").data
    upload(exported)
    assert (live.note("n1").spans, live.note("n1").review_reason) == (None, "disagreement")
    assert json.loads(exported)["unsettled"] is True
