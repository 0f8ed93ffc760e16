import io

import pytest

from cqaal.corpus import Document, Span
from cqaal.corpus.formats import WRITE_FORMATS, read_corpus, write_corpus
from cqaal.errors import InputError

COUGH = (Span(4, 9, "symptom"),)
NOTE = Document("n-1", "Dry cough", COUGH)


def left_out(note, format):
    return {rule.name for rule in write_corpus([note], format, io.BytesIO()).counts}


@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_a_plain_note_loses_nothing(format):
    assert left_out(NOTE, format) == set()


@pytest.mark.parametrize(
    ("format", "fields", "rules"),
    [
        ("conll", {"spans": (Span(0, 9, "a"), *COUGH)}, {"NESTED"}),
        ("conll", {"spans": (Span(3, 9, "a"),)}, {"TRIMMED"}),
        ("conll", {}, {"ALL_OUTSIDE"}),
        ("brat", {"spans": (Span(0, 3, "full date"),)}, {"LABEL_SPACES"}),
        ("brat", {"group": "p1"}, {"FIELDS"}),
        ("ccks", {"extra": {"ward": 3}}, {"FIELDS"}),
        ("label-studio", {"eligible": ("ana",)}, {"FIELDS"}),
        ("brat", {"annotations": {"ana": COUGH, "bo": COUGH}}, {"AUTHOR"}),
        ("brat", {"annotations": {"ana": COUGH, "bo": ()}}, {"DISAGREEMENT"}),
    ],
)
def test_what_a_format_cannot_hold_is_reported(format, fields, rules):
    assert left_out(Document("n-1", "Dry cough", **fields), format) == rules


def test_a_single_annotators_spans_are_written_where_there_is_no_trusted_answer(tmp_path):
    write_corpus([Document("n", "Dry cough", annotations={"ana": COUGH})], "brat", tmp_path)
    assert (tmp_path / "n.ann").read_text() == "T1\tsymptom 4 9\tcough\n"


def test_the_ccks_layout_is_the_official_one(tmp_path):
    spans, extra = (Span(2, 4, "symptom"),), {"section": "history"}
    notes = [Document(id, "患者头痛三天", spans, group="x", extra=extra) for id in ("a-7", "b")]
    write_corpus(notes, "ccks", tmp_path)
    assert (tmp_path / "病史特点/a-7.txtoriginal.txt").read_bytes().decode() == "患者头痛三天"
    assert (tmp_path / "病史特点/b-7.txt").read_bytes().decode() == "头痛\t2\t3\t症状和体征\r\n"


@pytest.mark.parametrize("format", ["brat", "ccks"])
def test_any_id_becomes_its_own_file_inside_the_folder(format, tmp_path):
    ids = [
        "../up",
        "/root",
        "..",
        "A",
        "a",
        "CON",
        "readme",
        "Thumbs.db",
        "长" * 200,
        "x.txtoriginal",
    ]
    write_corpus([Document(id, id, ()) for id in ids], format, tmp_path / "out")
    assert [path.name for path in tmp_path.iterdir()] == ["out"]
    assert {note.text for note in read_corpus(tmp_path / "out")} == set(ids)


def test_a_folder_that_holds_anything_is_left_alone(tmp_path):
    (tmp_path / "mine.txt").write_text("kept")
    with pytest.raises(InputError, match="new or empty folder"):
        write_corpus([NOTE], "brat", tmp_path)
    assert [path.name for path in tmp_path.iterdir()] == ["mine.txt"]


@pytest.mark.parametrize(("format", "name"), [("jsonl", "old"), ("brat", "new"), ("ccks", "a.zip")])
def test_a_failure_half_way_changes_nothing(format, name, tmp_path):
    def notes():
        yield NOTE
        raise InputError("line 2")

    (tmp_path / "old").write_text("kept")
    with pytest.raises(InputError, match="line 2"):
        write_corpus(notes(), format, tmp_path / name)
    assert {path.name: path.read_text() for path in tmp_path.iterdir()} == {"old": "kept"}


def test_a_replaced_file_keeps_its_permissions(tmp_path):
    (file := tmp_path / "a.jsonl").touch(0o600)
    write_corpus([NOTE], "jsonl", file)
    assert (file.stat().st_mode & 0o777, read_corpus(file)) == (0o600, [NOTE])
