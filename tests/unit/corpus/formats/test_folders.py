"""brat, the CCKS folders, plain text, and zips of them."""

import os
import threading

import pytest

from cqaal.corpus.formats import read_corpus
from cqaal.errors import InputError
from tests.support.corpus_files import json_lines, read, save, zipped

BRAT = {
    "a.txt": "left and right arm\npain",
    "a.ann": "T1\tbody 0 4;15 18\tleft arm\r\n\r\nT2\tsign 19 23\tpain\r\nA1\tNegated T2\r\n",
    "b.TXT": "Well",
    "b.ANN": "",
    "more/c.txt": "Not looked at",
    "annotation.conf": "[entities]",
}
CCKS = {
    "病史特点/病史特点-12.txtoriginal.txt": "患者头痛三天\r\n",
    "病史特点/病史特点-12.txt": "头痛\t2\t3\t症状和体征\r\n",
    "出院情况/出院情况-12.txtoriginal.txt": "好转",
}
TEXTS = {"10.txt": "Notes\nfever", "9.TXT": "cough", "blank.txt": "\n", "index.csv": "file,ward"}
CLUTTER = {"README.txt": "About", ".DS_Store": b"\0", "__MACOSX/._9.txt": b"\0", "Thumbs.db": b"\0"}


def test_brat_is_read_with_its_parts_and_attributes(tmp_path):
    notes, rules = read(save(tmp_path, BRAT))
    assert [(note.id, note.spans) for note in notes] == [
        ("a", ((19, 23, "sign"),)),
        ("b", None),
        ("more/c", None),
    ]
    body, sign = notes[0].answer.entities
    assert (body.parts, sign.attributes) == (((0, 4), (15, 18)), {"Negated": True})
    assert rules == {"UNOPENED": 1}


def test_the_ccks_folders_give_patients_sections_and_english_labels(tmp_path):
    discharge, history = read_corpus(save(tmp_path, CCKS, "gb18030"))
    assert (history.id, history.text) == ("病史特点-12", "患者头痛三天\r\n")
    assert (history.spans, history.extra) == (((2, 4, "symptom"),), {"section": "history"})
    assert (discharge.spans, discharge.group, history.group) == (None, "p012", "p012")


@pytest.mark.parametrize("line", ["头痛 2  3 症状和体征 ", '"头痛"\t"2"\t"3"\t"症状和体征"\t\n\n'])
def test_ccks_answers_may_have_been_retyped_or_quoted(line, tmp_path):
    notes = read_corpus(save(tmp_path, CCKS | {"病史特点/病史特点-12.txt": line}))
    assert notes[1].spans == ((2, 4, "symptom"),)


def test_a_project_with_the_chinese_types_keeps_them(tmp_path):
    notes, _ = read(save(tmp_path, CCKS), labels={"症状和体征": "症状和体征"})
    assert notes[1].spans == ((2, 4, "症状和体征"),)


def test_a_folder_of_texts_is_read_in_natural_order_without_its_clutter(tmp_path):
    notes, rules = read(save(tmp_path, TEXTS | CLUTTER))
    assert [(note.id, note.text) for note in notes] == [("9", "cough"), ("10", "Notes\nfever")]
    assert rules == {"NO_TEXT": 1, "OTHER_FILES": 1}


def test_a_folder_of_corpus_files_is_one_corpus(tmp_path):
    files = {"a.jsonl": json_lines({"text": "cough"}), "b.csv": "text\nfever", "c.conll": "rash O"}
    assert [note.text for note in read_corpus(save(tmp_path, files))] == ["cough", "fever", "rash"]


@pytest.mark.parametrize("files", [BRAT, CCKS, TEXTS], ids=["brat", "ccks", "texts"])
@pytest.mark.parametrize("top", ["", "export/", "export\\"])
def test_a_zip_reads_as_its_folder(files, top, tmp_path):
    archive = zipped(
        {top + name: content for name, content in files.items()} | {".x": "", "__MACOSX/a": ""}
    )
    upload = save(tmp_path, {"upload": archive})
    assert read(upload, name="notes.zip") == read(save(tmp_path / "folder", files))


@pytest.mark.parametrize("name", ["a.txt", "a.ann"])
def test_either_file_of_a_pair_stands_for_both(name, tmp_path):
    (note,) = read_corpus(save(tmp_path, BRAT) / name)
    assert len(note.answer.entities) == 2


def test_one_text_file_is_one_note_unless_told_otherwise(tmp_path):
    file = save(tmp_path, {"a.txt": "Vitamin B\r\n\r\nPatient, note, and more\r\n"})
    assert read(file)[1] == {"ONE_NOTE": 1}
    assert [n.text for n in read(file, format="lines")[0]] == [
        "Vitamin B",
        "Patient, note, and more",
    ]


@pytest.mark.parametrize("text", ["Blood group O", "Hepatitis B\nBlood group O\n", "Grupo: O\n"])
def test_a_short_note_that_ends_like_a_tag_is_still_a_note(text, tmp_path):
    assert read_corpus(save(tmp_path, {"a.txt": text, "b.txt": "cough"}))[0].text == text


def test_a_pipe_is_read(tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(
        target=pipe.write_text, args=[json_lines({"text": "cough"})], daemon=True
    ).start()
    assert read_corpus(pipe)[0].text == "cough"


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"a.txt": "x", "b.ann": ""}, r"b\.ann: there is no \.txt"),
        ({"a.txt": "x", "a.ann": "\nT1 sign one"}, r"a\.ann, line 2: not a brat line"),
        ({"a.txt": "wet cough", "a.ann": "T1\ts 0 3\tdry"}, r"a\.ann, line 1: .*note edited"),
        ({"a-1.txtoriginal.txt": "x", "a-2.txt": ""}, r"a-2\.txt: there is no \.txtoriginal"),
        ({"a-1.txtoriginal.txt": "x", "a-1.txt": "x\t0"}, "line 1: expected a mention"),
        ({"a.pdf": "", "b.png": ""}, "holds no notes"),
        ({"a.pdf": "%PDF-1.7"}, "is a PDF"),
        ({"a.xls": b"\xd0\xcf\x11\xe0"}, r"save it as \.xlsx"),
        ({"a.docx": zipped({"[Content_Types].xml": ""})}, r"save this document as"),
        ({"a.zip": zipped({"a.txt": "cough"})[:-9]}, "damaged"),
        ({"a.note": "cough"}, "--format"),
    ],
)
def test_what_cannot_be_read_is_refused_with_its_cause(files, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_corpus(save(tmp_path, files))


def test_a_missing_file_is_bad_input(tmp_path):
    with pytest.raises(InputError, match=r"gone\.jsonl: .*No such file"):
        read_corpus(tmp_path / "gone.jsonl")
