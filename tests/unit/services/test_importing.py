from contextlib import nullcontext
from dataclasses import replace

import pytest

from cqaal.corpus import Document, Holdout, Span
from cqaal.corpus.formats import ReadOptions, Summary, content_id
from cqaal.domain.imports import ImportResult
from cqaal.domain.notes import Role
from cqaal.errors import BadRecordsError, InputError
from cqaal.planning.team import Annotator
from cqaal.services.export import export_documents
from cqaal.services.importing import import_notes
from cqaal.services.importing.staging import read_for_import
from tests.support.corpus_files import json_lines, save
from tests.support.projects import ANA, BO, all_notes

FUSED = (Span(0, 2, "symptom"), Span(2, 4, "symptom"))
FULL = Document(
    "n1",
    "头痛头晕\r\n🤒",
    FUSED,
    annotations={ANA: FUSED[:1], "outside@example.org": ()},
    seconds={ANA: 12.5},
    group="p1",
    eligible=(ANA, BO),
    extra={"ward": ["3B", 1]},
)


def test_what_is_imported_is_exported_and_a_second_import_adds_nothing(live):
    assert live.add([FULL]) == ImportResult(added=1, trusted=1, annotations=2)
    assert live.add([FULL]) == ImportResult(known=1)
    assert export_documents(live.context) == [FULL]
    assert live.status.money.spent == 0


def test_a_merged_export_gives_annotated_notes_their_best_spans(live):
    live.add([Document("n1", "头痛头晕", annotations={ANA: FUSED}), Document("n2", "无")])
    assert [note.spans for note in export_documents(live.context)] == [None]
    merged = all_notes(live.context, merged=True)
    assert [(note.spans, note.untrusted) for note in merged] == [(None, FUSED), (None, None)]


@pytest.mark.parametrize(
    ("bad", "cause"),
    [
        (replace(FULL, text="another text"), "with another text"),
        (Document("n3", "short", (Span(2, 9, "symptom"),)), "outside its text"),
        (Document("n3", "short", (Span(0, 2, "colour"),)), "no label 'colour'"),
        (Document("n3", "a\0b"), "NUL"),
        (Document("n3", " \n"), "no text"),
    ],
)
def test_one_bad_note_stops_the_whole_import(live, bad, cause):
    live.add([FULL])
    with pytest.raises(InputError, match=cause):
        live.add([Document("n2", "fine"), bad])
    assert all_notes(live.context) == [FULL]


def test_a_trusted_answer_finds_the_note_that_is_already_in_label_studio(live):
    live.ls_project.add_task(FULL.text)
    live.assign()
    assert live.add([FULL]).added == 0
    assert all_notes(live.context) == [FULL]


def test_a_task_finds_the_note_that_was_imported_before_it(live):
    live.add([FULL])
    live.ls_project.add_task(FULL.text)
    live.assign()
    assert all_notes(live.context) == [FULL]


@pytest.mark.parametrize(
    ("person", "cause"),
    [
        (Annotator("nobody@example.org", per_task=1), "no user nobody@example.org"),
        (Annotator(BO), "either an hourly rate or a price"),
        (Annotator(BO, per_task=1, capacity=-1), "capacity"),
    ],
)
def test_a_bad_team_changes_nothing(live, person, cause):
    live.hire("ANA@example.org")
    with pytest.raises(InputError, match=cause):
        live.hire(person)
    assert [each.name for each in live.status.people] == [ANA]


@pytest.fixture
def small_batches(monkeypatch):
    for module in ("staging", "adding"):
        monkeypatch.setattr(f"cqaal.services.importing.{module}.NOTES_AT_ONCE", 4)


MANY = [Document(str(n), f"Invented note {n}", group=f"p{n % 5}") for n in range(10)]


def test_an_import_that_was_killed_goes_on_and_never_pools_a_held_out_patient(live, small_batches):
    notes = [*MANY, Document("e", "Held out", (), group="p1", role=Holdout.EVALUATION)]

    def killed(done, total):
        raise MemoryError

    with pytest.raises(MemoryError):
        import_notes(live.context, "test", notes, progress=killed)
    assert live.note("1").role is Role.RELATED
    result = live.add(notes)
    assert (result.added, result.known, live.note("6").role) == (7, 4, Role.RELATED)


def test_a_refusal_in_the_last_batch_stores_nothing_of_the_first(live, small_batches):
    live.add([Document("9", "Another text")])
    with pytest.raises(InputError, match="with another text"):
        live.add(MANY)
    assert live.note("0") is None


@pytest.mark.parametrize(("good", "is_refused"), [(50, True), (100, False)])
def test_a_bad_record_refuses_a_short_file_and_is_set_aside_in_a_long_one(
    tmp_path, good, is_refused
):
    path = save(
        tmp_path, {"a.jsonl": json_lines({"text": " "}, *({"text": str(n)} for n in range(good)))}
    )
    with pytest.raises(BadRecordsError) if is_refused else nullcontext():
        assert len(list(read_for_import(path, ReadOptions(), Summary()))) == good


def test_a_note_is_known_though_its_id_was_once_only_a_column(live):
    live.add([Document(content_id("Gout", "9"), "Gout", group="9", extra={"ROW_ID": "71"})])
    assert live.add([Document("71", "Gout", group="9")]).added == 0
