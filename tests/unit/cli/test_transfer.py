import json
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from cqaal import taggers
from cqaal.cli import app, projects
from cqaal.corpus import Document, Span
from cqaal.corpus.formats import WRITE_FORMATS
from cqaal.domain.notes import Role
from cqaal.errors import InputError
from cqaal.services.gold import draw_gold
from tests.support.corpus_files import json_lines, save, table
from tests.support.projects import ANA, BO, NOTES, LiveProject

COUGH = (Span(4, 9, "symptom"),)
NOTE = Document("n1", "Dry cough", COUGH)


@pytest.fixture
def cqaal(live, monkeypatch):
    monkeypatch.setattr(projects, "open_services", lambda: live.services)
    monkeypatch.setattr(taggers, "use_every_core", lambda: None)  # it would outlast the test

    def run(*arguments):
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == 0, result.stderr
        return result

    return run


@pytest.fixture
def file_of(tmp_path):
    return lambda *notes: save(tmp_path, {"notes.jsonl": json_lines(*notes)})


def state(live):
    with live.context.reading() as repo:
        notes = [note for batch in repo.notes.batches() for note in batch]
        opinions = repo.annotations.by_note([note.key for note in notes])
    return {
        note.text: (note.role, note.spans, {e.annotator: e.spans for e in opinions[note.key]})
        for note in notes
    }


@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_tagged_notes_are_never_trusted(live, cqaal, file_of, format, tmp_path):
    examples = [taggers.Example(note.text, note.spans) for note in NOTES[:20]]
    taggers.train(examples, taggers.NGRAM_MODEL).save(tmp_path / "model")
    known, new = replace(NOTES[0], id="a-1", spans=(), group=None), NOTES[1]
    live.add([known])
    notes = file_of({"id": "a-1", "text": known.text}, {"id": "b-2", "text": new.text})
    tagged = cqaal("tag", notes, "--model", tmp_path / "model").stdout
    assert all(json.loads(line)["spans"] for line in tagged.splitlines())
    cqaal("convert", save(tmp_path, {"t.jsonl": tagged}), "--to", format, "--out", tmp_path / "out")

    result = cqaal("import", tmp_path / "out")

    assert (live.note("a-1").spans, live.note("b-2").spans) == ((), None)
    assert "a model's output" in result.stderr


@pytest.mark.parametrize("spans", [[], [[0, 9, "symptom"]]])
def test_another_answer_is_refused_until_confirmed_and_the_old_one_is_kept(
    live, cqaal, file_of, spans
):
    live.add([NOTE])
    file = file_of({"id": "n1", "text": NOTE.text, "spans": spans}, {"id": "n2", "text": "Fever"})
    with pytest.raises(InputError, match=r"answer would change: 1 \('n1'\).*--on-conflict"):
        cqaal("import", file)
    assert (live.note("n1").spans, live.note("n2")) == (COUGH, None)

    assert "left as they were: 1" in cqaal("import", file, "--on-conflict", "keep").stdout
    assert (live.note("n1").spans, live.note("n2").text) == (COUGH, "Fever")

    cqaal("import", file, "--on-conflict", "replace")
    note = live.note("n1")
    with live.context.reading() as repo:
        history = [(each.source, each.findings.spans) for each in repo.notes.answers(note.key)]
    assert note.spans == tuple(map(tuple, spans))
    assert history == [("import", COUGH), ("import", note.spans)]


def test_an_empty_answer_does_not_overrule_annotators_unconfirmed(live, cqaal, file_of):
    live.add([Document("n1", NOTE.text, annotations={ANA: COUGH})])
    with pytest.raises(InputError, match="answer would change"):
        cqaal("import", file_of({"id": "n1", "text": NOTE.text, "spans": []}))
    assert live.note("n1").spans is None


@pytest.mark.parametrize(("keys", "flags"), [({}, ["--evaluation"]), ({"role": "evaluation"}, [])])
def test_a_role_changes_only_when_confirmed(live, cqaal, file_of, keys, flags):
    live.add([NOTE])
    file = file_of({"id": "n1", "text": NOTE.text} | keys)
    with pytest.raises(InputError, match="role would change: 1"):
        cqaal("import", file, *flags)
    cqaal("import", file, *flags, "--on-conflict", "keep")
    assert live.note("n1").role is Role.POOL

    assert "Roles changed: 1" in cqaal("import", file, *flags, "--on-conflict", "replace").stdout
    cqaal("import", file, *flags)
    cqaal("import", file_of({"id": "n1", "text": NOTE.text}), "--on-conflict", "replace")
    assert live.note("n1").role is Role.EVALUATION


def test_notes_are_not_set_aside_or_brought_back_silently(live, cqaal, file_of):
    live.add([replace(NOTE, group="p1")])
    note = {"id": "e1", "text": "Fever", "group": "p1"}
    assert "with a held-out note: 1." in cqaal("import", file_of(note), "--evaluation").stdout
    with pytest.raises(InputError, match="role would change"):
        cqaal("import", file_of(note | {"group": "p2"}))
    assert live.note("n1").role is Role.RELATED


def test_a_note_marked_as_set_aside_stays_so_without_its_relative(live, cqaal, file_of):
    cqaal("import", file_of({"id": "n1", "text": "Fever", "spans": [], "role": "set-aside"}))
    cqaal("import", file_of({"id": "n2", "text": "Cough"}))
    assert live.note("n1").role is Role.RELATED


def test_notes_with_no_ids_are_recognised_once_their_patients_are_named(live, cqaal, tmp_path):
    def rows(heading):
        return save(tmp_path, {"a.csv": table([heading, "text"], [7, "Fever"], [8, "Cough"])})

    assert "notes with no patient" in cqaal("import", rows("who")).stderr
    for _ in range(2):
        assert cqaal("import", rows("patient id")).stdout.startswith("Added 0 notes")
    exported = map(json.loads, cqaal("export", "--all").stdout.splitlines())
    assert [note["group"] for note in exported] == ["7", "8"]


@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_roles_and_unsettled_merges_come_back_as_what_they_were(live, cqaal, format, tmp_path):
    live.hire(ANA, BO)
    live.add([Document("gold", "Wheeze", group="p0")])
    draw_gold(live.context, "test", 1, ANA, BO)
    live.add([Document("evaluation", "Wet cough", COUGH, group="p1")], evaluation=True)
    live.add(
        [
            Document("related", "Bad cough", COUGH, group="p1"),
            Document("disputed", "Old cough", annotations={ANA: COUGH, BO: ()}),
            Document("lone", "New cough", annotations={ANA: COUGH}),
            Document("nothing", "Well", ()),
            Document("waiting", "Rash"),
            NOTE,
        ]
    )
    cqaal("export", "--all", "--merge", "--to", format, "--out", tmp_path / "out")
    other = LiveProject(live.settings, live.label_studio)

    cqaal("import", tmp_path / "out", "--project", other.id)

    assert state(other) == state(live)
    assert {role for role, _, _ in state(other).values()} == set(Role)


def test_an_export_is_audited(live, cqaal):
    live.add([NOTE])
    cqaal("export", "--to", "conll")
    with pytest.raises(InputError):
        cqaal("export", "--to", "brat")
    entries = [
        (e.actor, e.detail)
        for e in live.context.read(lambda repo: repo.reports.audit(1)).rows
        if e.action == "export"
    ]
    assert entries == [("command line", {"format": "conll", "count": 1})]
