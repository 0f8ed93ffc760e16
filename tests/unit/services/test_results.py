"""A project's findings, and its model as it is downloaded."""

import csv
import zipfile

import pytest

from cqaal.corpus import Document, Span
from cqaal.corpus.terms import Term
from cqaal.findings.extractor import Extractor
from cqaal.services import setup
from cqaal.services.pre_annotation import predict_missing, prepared_for
from cqaal.taggers import load_tagger
from tests.support.commands import cqaal
from tests.support.findings import run_findings_project
from tests.support.projects import ANA, NOTES, ungrouped, unlabelled


@pytest.fixture
def command(live, monkeypatch):
    def run(project, *arguments):
        monkeypatch.setattr("cqaal.cli.extraction.open_project", lambda _: project.context)
        return cqaal(*arguments)

    return run


def test_the_download_marks_as_the_project_does(live, command, tmp_path):
    project = run_findings_project(live, rounds=1)
    setup.set_terms(
        project.context, "test", {"zorblax": "drug"}, [Term("quuxitis", "problem", "X:1")]
    )
    project.set(draft_floor=0.9)
    project.catch_up()
    command(project, "fetch-model", "--out", tmp_path / "m.zip")
    texts = [f"Denies quuxitis. Takes zorblax 5 mg. {note.text}" for note in NOTES[:10]]
    ready = prepared_for(project.context, texts)
    made = predict_missing(project.context, ready, texts)
    shown = [ready.display.shown(text, made[text]) for text in texts]
    assert shown != list(made.values())
    assert {Span(7, 15, "problem"), Span(23, 30, "drug")} <= {
        s for each in shown for s in each.spans
    }
    zipfile.ZipFile(tmp_path / "m.zip").extractall(tmp_path / "unpacked")
    version = project.status.project.published
    for place in (tmp_path / "m.zip", tmp_path / "unpacked", tmp_path / "unpacked" / version):
        assert load_tagger(place).tag(texts) == [each.spans for each in shown]
        assert Extractor.load(place).extract(texts) == [each.findings for each in shown]
    card = (tmp_path / "unpacked" / version / "MODEL_CARD.md").read_text()
    assert all(
        words in card for words in ("fragments of the notes", "`problem`", "9 evaluation notes")
    )
    assert "download-model" in project.audit_actions()


def test_peoples_labels_win_and_each_row_says_whose_it_is(live, command, tmp_path):
    text = NOTES[30].text
    part = Document("p#0-9", text[:9], (Span(0, 4, "body"),), parent="p")
    live.add(
        [*ungrouped(NOTES[:20]), *unlabelled(NOTES[20:22]), Document("p", text, passages=(part,))]
    )
    live.add(
        [
            Document("a", NOTES[31].text, annotations={ANA: ()}),
            Document("b", "Rash", annotations={ANA: (Span(0, 4, "exam"),)}),
        ]
    )
    live.catch_up()
    command(live, "extract", "--out", tmp_path / "f.csv")
    with (tmp_path / "f.csv").open(newline="") as stream:
        rows = list(csv.DictReader(stream))

    def of(name):
        return {
            (row["source"], row["model"], bool(row["confidence"]))
            for row in rows
            if row["note_id"] == name
        }

    by_model, trusted = ("model", live.status.project.published, True), ("trusted", "", False)
    assert [of(NOTES[1].id), of(NOTES[21].id), of("p")] == [
        {trusted},
        {by_model},
        {trusted, by_model},
    ]
    assert [of("a"), of("b")] == [set(), {("annotators", "", False)}]
    assert "extract" in live.audit_actions()
