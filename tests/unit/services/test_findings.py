"""Whole findings in a live project."""

import io
import zipfile
from dataclasses import replace

import pytest

from cqaal.corpus import Document, Findings
from cqaal.corpus.invented import invented_findings
from cqaal.corpus.terms import Term
from cqaal.domain.conflicts import ConflictError
from cqaal.findings.extractor import Extractor
from cqaal.findings.terminology import Terminology
from cqaal.operations.backup import back_up, restore
from cqaal.reports.review import review_case
from cqaal.services.downloads import write_model
from cqaal.services.export import export_documents
from cqaal.services.review import adjudicate
from cqaal.services.setup import set_terms
from cqaal.services.wiring import build_services
from cqaal.settings import Settings
from tests.support.findings import EVERY_CONTROL, EVERY_PART, TEXT, entity, findings_project
from tests.support.projects import ANA, BO, LiveProject

FLAT = Findings(EVERY_PART.spans)
CODED = [Term("Chest pain", "PROBLEM", "R07"), Term("fever", "", "R50")]


@pytest.fixture
def rich(live):
    return LiveProject(live.settings, live.label_studio, EVERY_CONTROL)


def submit(project, name, findings):
    task = project.ls_project.add_task(TEXT)
    project.ls_project.submit(task, name, findings)
    project.assign()
    return project.context.read(lambda repo: repo.notes.labelled())[-1]


def settle(project, note):
    case = review_case(project.context, note.key)
    adjudicate(project.context, "rui", note.key, case.first_answer, case.stamp)


def test_every_part_survives_sync_review_and_a_label_s_new_name(rich):
    settle(rich, submit(rich, ANA, EVERY_PART))
    rich.ls_project.rename_labels("body", "site")
    rich.ls_project.labels = tuple(
        replace(each, name=each.name.replace("body", "site")) for each in rich.ls_project.labels
    )
    rich.assign()
    (note,) = export_documents(rich.context)
    assert note.answer == note.opinions[ANA] == EVERY_PART.renamed({"body": "site"})


def test_details_that_an_earlier_release_dropped_are_recovered_and_reviewed(rich):
    note = submit(rich, ANA, EVERY_PART)
    settle(rich, note)
    with rich.context.writing() as repo:  # as the migration leaves it
        (annotation,) = repo.annotations.all()
        annotation.findings = repo.notes.by_keys([note.key])[note.key].findings = FLAT
        repo.project.synced_to = None
    rich.assign()
    assert export_documents(rich.context)[0].opinions == {ANA: EVERY_PART}
    assert rich.note(note.id).review_reason == "disagreement"
    settle(rich, note)
    settled = rich.note(note.id)
    assert settled.review_reason is None
    assert settled.findings.spans == FLAT.spans
    assert settled.findings.note_attributes == {"legibility": 4}


def test_a_difference_in_one_detail_goes_to_review(rich):
    other = EVERY_PART.changed(lambda each: replace(each, codes=()))
    notes = [Document(str(n), TEXT + " " * n) for n in range(2)]
    opinions = {ANA: EVERY_PART, BO: other}, {ANA: EVERY_PART, BO: EVERY_PART}
    rich.add(map(Document.with_opinions, notes, opinions))
    assert [rich.note(each).review_reason for each in "01"] == ["disagreement", None]
    (dispute,) = review_case(rich.context, rich.note("0").key).disputes
    assert dispute.readings == {("R07",): [0], (): [1]}


def test_an_import_may_add_details_but_neither_drops_nor_changes_them_unasked(rich):
    note = Document("n", TEXT)
    by_title = EVERY_PART.changed(
        lambda e: replace(e, attributes={**e.attributes, "assertion": "Absent"}) if e.codes else e
    )
    for answer in (FLAT, by_title, FLAT, EVERY_PART):
        rich.add([note.with_answer(answer)])
    assert rich.note("n").findings == EVERY_PART
    with pytest.raises(ConflictError):
        rich.add([note.with_answer(EVERY_PART.bare())])


def test_a_refit_learns_each_part_and_shows_no_learned_note_its_own_details(live):
    project, text = findings_project(live), "Has zorvexitis today."
    own = Findings.of([entity(text, "zorvexitis", "problem", "Z1", assertion="present")])
    notes = invented_findings(45, "en")
    project.add([*notes, Document("n", text).with_answer(own)])
    set_terms(project.context, "test", {"zorvexitis": "problem"})
    project.catch_up()
    learned, new = project.models().pre_annotate([text, f"{text} "])
    assert (learned.findings.entities[0].codes, new.findings) == ((), own)
    parts = project.status.published.part_scores
    assert [part.kind for part in parts] == ["entity", "attribute", "code", "relation"]


def test_a_terminology_is_indexed_once_for_all_versions_and_goes_with_them(
    live, monkeypatch, tmp_path
):
    def coded(models):
        return [(e.label, e.codes) for e in models.pre_annotate([TEXT])[0].findings.entities]

    project, indexed, index = findings_project(live), [], Terminology.of
    monkeypatch.setattr(Terminology, "of", lambda terms: indexed.append(terms) or index(terms))
    set_terms(project.context, "test", {}, CODED)
    project.catch_up()
    project.restart()
    assert coded(project.models()) == [("problem", ("R07",))]
    project.add(invented_findings(9, "en"))
    project.catch_up()
    root, version = project.settings.home / "models", project.status.published.name
    assert (len(indexed), len([*root.rglob("terminology.safetensors")])) == (1, 1)

    write_model(project.context, "test", stream := io.BytesIO(), version)
    zipfile.ZipFile(stream).extractall(tmp_path / "download")
    assert Extractor.load(tmp_path / "download" / version / "learner").components.terminology
    assert back_up(project.settings, tmp_path / "backup.zip").models == 2
    restore(elsewhere := Settings(home=tmp_path / "restored"), tmp_path / "backup.zip")
    assert ("problem", ("R07",)) in coded(
        build_services(elsewhere).models.load(project.id, version)
    )

    project.services = replace(
        project.services, settings=project.settings.model_copy(update={"keep_models": 1})
    )
    set_terms(project.context, "test", {})
    project.catch_up()
    assert [*root.rglob("terminology*")] == []
