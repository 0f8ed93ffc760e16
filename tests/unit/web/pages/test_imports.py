import json
import re

import pytest

from cqaal.corpus import Document, Span
from cqaal.domain.notes import Role
from cqaal.services.export import export_documents
from tests.support.corpus_files import json_lines, zipped
from tests.support.pages import error_beside, words
from tests.support.projects import ANA, BO, NOTES, all_notes

COUGH = (Span(4, 9, "symptom"),)
NOTE = {"id": "n1", "text": "Dry cough"}
IMPORTS = "/projects/1/setup/notes"


def can_import(preview):
    return 'name="import"' in preview.text


def undo_latest(manager):
    return words(manager.post(re.search(r'action="([^"]*/undo)"', manager.get(IMPORTS).text)[1]))


def texts(live):
    return {note.id: note.text for note in all_notes(live.context)}


def test_nothing_is_stored_until_the_preview_is_accepted(live, manager):
    table = "编号,text\n1,患者头痛三天\n2,无发热\n".encode("gb18030")
    preview = manager.upload(table, "C:\\..\\病历.csv")
    assert "New notes 2 Already here 0" in words(preview)
    assert "Note ID 1 · Patient – 患者头痛三天" in words(preview)
    assert live.status.notes.total == 0
    assert "病历.csv is not imported yet" in words(manager.get(IMPORTS))

    for known in (0, 2):
        page = manager.import_(table, "病历.csv")
        assert f"New notes: {2 - known}. Already here: {known}." in words(page)
    assert error_beside(manager.upload(b"", ""), "file") == "This is needed."


def test_columns_are_picked_and_labels_mapped_in_the_preview(live, manager):
    table = 'case,who,note,report,spans\nA7,p1,seen,Dry cough,"[[4, 9, ""SIGN""]]"\n'
    refused = manager.upload(table, "a.csv")
    assert not can_import(refused)
    assert "choose one under Text column" in words(refused)

    columns = {"text_column": "report", "id_column": "case", "group_column": "who"}
    preview = manager.post(refused.request.path, **columns)
    choices = columns | {re.search(r'name="(label_\w+)"', preview.text)[1]: "symptom"}
    unseen = manager.post(preview.request.path, **choices, **{"import": "yes"})
    assert "Your choices have changed" in words(unseen)
    assert live.status.notes.total == 0

    manager.post(unseen.request.path, **choices, **{"import": "yes"})
    note = live.note("A7")
    assert (note.text, note.group, note.spans) == ("Dry cough", "p1", COUGH)


def test_bad_records_are_listed_before_the_rest_is_imported(live, manager):
    file = json_lines(NOTE, {"text": "Cough.", "spans": [[0, 99, "exam"]]})
    assert re.search(r"are left out: 1 b\.jsonl, line 2", words(manager.upload(file, "b.jsonl")))
    assert "b.jsonl, line 2" in words(manager.import_(file, "b.jsonl"))
    assert texts(live) == {"n1": "Dry cough"}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", b"note,report\na,b\n"),
        ("a.csv", b"\xef\xbb\xbftext\n\xff\xfe cough\n"),
        ("a.jsonl", b'{"text": "Fever"\n'),
        ("a.jsonl", b'{"body1": "Fever"}\n'),
        ("a.pdf", b"%PDF-1.7\n"),
        ("a.xlsx", b"PK\x03\x04 broken"),
    ],
)
def test_a_file_s_error_is_in_chinese_and_names_no_flag(manager, name, content):
    manager.get("/projects/1?lang=zh")
    preview = manager.upload(content, name)
    said = re.search(r'class="notice bad".*?</div>', preview.text, re.DOTALL)[0]
    said = re.sub(r"<[^>]*>|&#39;.*?&#39;", "", said.partition(">")[2])
    assert re.search("[\u4e00-\u9fff]", said)
    assert not re.search(r"--|[a-z]+ [a-z]+ [a-z]+", said)


@pytest.mark.parametrize(
    "table",
    [
        "Clinical Notes\nDry cough since May.\nNo fever today.\n",
        "id,Discharge summary\n1,Dry cough since May.\n2,No fever today.\n",
        "Dry cough since May.\nNo fever today.\n",
    ],
)
def test_a_table_is_read_under_its_everyday_heading_or_none(live, manager, table):
    manager.import_(table, "a.csv")
    assert sorted(texts(live).values()) == ["Dry cough since May.", "No fever today."]


def test_ids_that_start_again_are_all_named_with_their_rows_and_can_be_kept(live, manager):
    first, second = (
        "id,text\n" + "".join(f"{n},{word} on day {n}\n" for n in range(1, 11))
        for word in ("Fever", "Cough")
    )
    manager.import_(first, "may.csv")
    preview = manager.upload(second, "june.csv")
    assert not can_import(preview)
    assert all(f"june.csv, line {n + 1}: {n}" in words(preview) for n in range(1, 11))

    for added in (10, 0):
        page = manager.import_(second, "june.csv", on_clash="rename")
        assert f"New notes: {added}." in words(page)
    assert live.status.notes.waiting == 20


def test_a_corrected_note_takes_the_old_one_s_place_until_that_is_undone(live, manager):
    manager.import_(json_lines(NOTE | {"text": "Dry cuogh", "spans": COUGH}))
    manager.import_(json_lines(NOTE), on_clash="replace")
    assert (live.note("n1").text, live.status.notes.waiting) == ("Dry cough", 1)
    assert [note.spans for note in export_documents(live.context)] == [COUGH]

    assert "Notes removed: 1. Restored: 1." in undo_latest(manager)
    old = live.note("n1")
    assert (old.text, old.spans, old.held) == ("Dry cuogh", COUGH, False)


def test_a_corrected_file_with_no_ids_can_replace_the_earlier_one(live, manager):
    manager.import_("text\nDry cuogh\nFever\n", "a.csv")
    corrected = "text\nDry cough\nFever\n"
    assert "Its notes that this one lacks: 1." in words(manager.upload(corrected, "a.csv"))
    manager.import_(corrected, "a.csv", replaces_earlier="y")
    live.hire(ANA)
    live.assign()
    assert {task.text for task in live.queue(ANA)} == {"Dry cough", "Fever"}


def test_undoing_empties_the_queues_but_keeps_what_people_have_worked_on(live, manager):
    live.hire(ANA)
    manager.import_(json_lines(*({"id": note.id, "text": note.text} for note in NOTES[:8])))
    live.assign()
    (done,) = live.work(ANA)
    live.assign()
    on_screen = live.queue(ANA)[0]

    assert "Notes removed: 6. Restored: 0. Kept, because they are in use: 2." in undo_latest(
        manager
    )
    live.assign()
    assert set(texts(live).values()) == {done.text, on_screen.text}
    assert [task.text for task in live.queue(ANA)] == [on_screen.text]
    assert (live.status.money.spent, dict(live.status.to_decide)) == (1, {})


def test_an_answer_is_replaced_only_when_confirmed_and_comes_back_when_undone(live, manager):
    live.add([Document("n1", "Dry cough", COUGH)])
    file = json_lines(NOTE | {"spans": []})
    assert "Another trusted answer 1 (n1)" in words(manager.import_(file))
    assert live.note("n1").spans == COUGH

    assert "Answers replaced 1" in words(manager.import_(file, on_conflict="replace"))
    assert live.note("n1").spans == ()
    undo_latest(manager)
    assert live.note("n1").spans == COUGH


def test_a_role_is_changed_only_when_confirmed_and_comes_back_when_undone(live, manager):
    manager.import_(json_lines(NOTE))
    assert "Another role 1 (n1)" in words(manager.import_(json_lines(NOTE), evaluation="y"))
    assert live.note("n1").role is Role.POOL

    manager.import_(json_lines(NOTE), evaluation="y", on_conflict="replace")
    assert live.note("n1").role is Role.EVALUATION
    undo_latest(manager)
    assert live.note("n1").role is Role.POOL


def test_an_empty_brat_file_is_an_answer_only_if_the_manager_says_so(live, manager):
    file = zipped({"n1.txt": "Dry cough", "n1.ann": ""})
    page = words(manager.import_(file, "brat.zip")).lower()
    assert live.note("n1").spans is None
    assert "notes with nothing marked" in page
    assert "--" not in page

    manager.import_(file, "brat.zip", empty_means_none="y")
    assert live.note("n1").spans == ()


def test_a_file_s_warnings_stand_beside_that_file_alone(manager):
    manager.import_("text\nFever", "a.csv")
    page = words(manager.import_("Patient No,text\n7,Cough", "b.csv")).lower()
    assert page.count("notes with no patient") == 1
    assert page.index("b.csv") < page.index("a.csv") < page.index("notes with no patient")
    assert "no patient" not in words(manager.get("/projects/1"))


def test_the_default_export_marks_a_merge_and_uploading_it_settles_nothing(live, manager):
    live.add([Document("n1", "Dry cough", annotations={ANA: COUGH, BO: ()})])
    exported = manager.fetch("/projects/1/export", format="jsonl", merged="y").data
    assert "Already here: 1." in words(manager.import_(exported))
    assert (live.note("n1").spans, live.note("n1").review_reason) == (None, "disagreement")
    assert json.loads(exported)["unsettled"] is True
