"""Our files go into a real Label Studio, and its exports come back."""

import io

import httpx
import pytest

from cqaal.corpus import Document, Span
from cqaal.corpus.formats import read_corpus, write_corpus
from cqaal.labelstudio.label_config import ready_config
from tests.support.corpus_files import annotation, region, save

NOTES = [
    Document(
        "crlf",
        "Dx:\r\nasthma\r\nRx:\r\nsalbutamol",
        (Span(5, 11, "disease"), Span(18, 28, "treatment")),
    ),
    Document("neighbours", "头痛头晕", (Span(0, 2, "symptom"), Span(2, 4, "symptom")), group="p1"),
    Document("emoji", '🤒 fever, "since" Monday', (Span(2, 7, "symptom"),)),
    Document("untouched", "Nobody has looked at this"),
]


def upload(studio, project, notes, **options):
    """As the Import button does."""
    write_corpus(notes, "label-studio", file := io.BytesIO(), **options)
    httpx.post(
        f"{studio.url}/api/projects/{project}/import",
        files={"file": ("notes.json", file.getvalue())},
        headers={"Authorization": f"Token {studio.admin.token}"},
        timeout=120,
        trust_env=False,
    ).raise_for_status()
    return studio.tasks(project)


@pytest.fixture(scope="module")
def ana(label_studio):
    return label_studio.new_user("ana")


@pytest.fixture(scope="module")
def project(label_studio, ana):
    """Ana accepts each pre-annotation. The first note also gets a ground truth with no entities."""
    project = label_studio.new_project()
    tasks = upload(label_studio, project, NOTES)
    for task in tasks:
        for prediction in task["predictions"]:
            answer = {"result": prediction["result"], "lead_time": 7.5}
            label_studio.api_of(ana).post(f"api/tasks/{task['id']}/annotations/", answer)
    label_studio.api.post(f"api/tasks/{tasks[0]['id']}/annotations/", annotation(ground_truth=True))
    skip = annotation(region(0, 1, "body"), was_cancelled=True)
    label_studio.api.post(f"api/tasks/{tasks[1]['id']}/annotations/", skip)
    return project


def export(studio, project, kind, folder):
    reply = httpx.get(
        f"{studio.url}/api/projects/{project}/export",
        params={"exportType": kind, "download_all_tasks": True},
        headers={"Authorization": f"Token {studio.admin.token}"},
        timeout=120,
        trust_env=False,
    ).raise_for_status()
    return read_corpus(save(folder, {"export": reply.content}))


@pytest.mark.parametrize("kind", ["JSON", "JSON_MIN", "CSV", "TSV"])
def test_an_export_gives_back_the_notes_and_what_was_marked(
    label_studio, project, ana, kind, tmp_path
):
    notes = {note.id: note for note in export(label_studio, project, kind, tmp_path)}
    users = {user["email"]: str(user["id"]) for user in label_studio.api.get("api/users/")}
    assert notes.keys() == {note.id for note in NOTES}
    for note in NOTES[:3]:
        back = notes[note.id]
        (author,) = {ana.email, users[ana.email]} & back.annotations.keys()
        assert (back.text, back.group) == (note.text, note.group)
        assert (back.annotations[author], back.seconds[author]) == (note.spans, 7.5)
    assert len(notes["neighbours"].annotations) == 1
    assert not notes["untouched"].is_labelled
    # Only the full export says which annotation is the ground truth.
    assert notes["crlf"].spans == (() if kind == "JSON" else None)


def test_its_conll_export_gives_a_note_for_each_annotation(label_studio, project, tmp_path):
    notes = export(label_studio, project, "CONLL2003", tmp_path)
    mentions = {note.text[start:end] for note in notes for start, end, _ in note.spans}
    assert {"asthma", "salbutamol", "fever"} <= mentions


def test_imported_spans_are_the_pre_annotation_that_the_project_shows(label_studio):
    project = label_studio.new_project(ready_config("deidentification"))
    upload(label_studio, project, [Document("n1", "Ana is well", (Span(0, 3, "first-name"),))])
    (shown,) = label_studio.api.get(f"api/projects/{project}/next/")["predictions"]
    assert [result["value"] for result in shown["result"]] == [region(0, 3, "first-name", "Ana")]


def test_a_project_s_export_arrives_as_annotations(label_studio, tmp_path):
    project, cough = label_studio.new_project(), (Span(4, 9, "symptom"),)
    opinions = {"stranger@example.org": cough, "other@example.org": ()}
    notes = [NOTES[0], Document("disputed", "Dry cough", annotations=opinions)]
    tasks = upload(label_studio, project, notes, as_annotations=True)
    assert [task["total_annotations"] for task in tasks] == [1, 2]
    back = {note.id: note for note in export(label_studio, project, "JSON", tmp_path)}
    assert back["crlf"].spans == NOTES[0].spans
