"""What is, and what is not, read as a person's decision."""

import json

import pytest

from cqaal.corpus.formats import WRITE_FORMATS, write_corpus
from tests.support.corpus_files import annotation, json_lines, read, region, save

TEXT, SPANS, COUGH = "Dry cough", [[4, 9, "symptom"]], ((4, 9, "symptom"),)


@pytest.mark.parametrize(
    "files",
    [
        {"a.txt": TEXT, "a.ann": ""},
        {"a.txt": TEXT, "a.ann": "\r\n"},
        {"all.jsonl": json_lines({"text": TEXT, "label": []})},
        {"tasks.json": json.dumps([{"data": {"text": TEXT}, "annotations": [annotation()]}])},
    ],
    ids=["brat", "blank line", "doccano", "label studio"],
)
def test_what_a_tool_saves_for_an_unopened_note_is_no_answer_unless_the_user_says(files, tmp_path):
    path = save(tmp_path, files)
    (note,), rules = read(path)
    assert (note.spans, rules) == (None, {"UNOPENED": 1})
    assert read(path, empty_means_none=True)[0][0].spans == ()


def test_a_conll_file_with_no_entity_at_all_is_unlabelled(tmp_path):
    notes, _ = read(save(tmp_path, {"pool.conll": "Dry\tO\ncough\tO\n\nNo\tO\nrash\tO\n"}))
    assert [note.spans for note in notes] == [None, None]


def test_labels_that_are_all_unknown_do_not_mean_no_entities(tmp_path):
    colour = [[0, 3, "colour"]]
    lines = json_lines(
        {"text": TEXT, "spans": colour},
        {"text": "Red rash", "annotations": {"ana": colour}},
        {"text": "Wet cough", "spans": SPANS + colour},
    )
    notes, rules = read(save(tmp_path, {"a.jsonl": lines}), labels={"symptom": "symptom"})
    assert [(note.spans, note.annotations) for note in notes] == [
        (None, {}),
        (None, {}),
        (COUGH, {}),
    ]
    assert rules["NO_KNOWN_LABEL"] == 2


@pytest.mark.parametrize(
    "record",
    [
        {"text": TEXT, "spans": SPANS, "predicted_by": "model"},
        {"text": TEXT, "spans": SPANS, "confidences": [0.9]},
        {"text": TEXT, "spans": [{"start": 4, "end": 9, "label": "symptom", "score": 0.9}]},
        {"data": {"text": TEXT}, "annotations": [annotation(region(*SPANS[0]), score=0.9)]},
    ],
)
def test_a_models_output_is_no_answer(record, tmp_path):
    (note,), _ = read(save(tmp_path, {"a.jsonl": json_lines(record)}))
    assert (note.spans, note.is_labelled) == (None, False)
    assert note.untrusted == COUGH


def test_a_persons_confidence_in_words_is_not_a_models_score(tmp_path):
    span = {"start": 4, "end": 9, "label": "symptom", "confidence": "high"}
    (note,), _ = read(save(tmp_path, {"a.jsonl": json_lines({"text": TEXT, "spans": [span]})}))
    assert note.spans == COUGH


@pytest.mark.parametrize("verdict", ["reject", "ignore"])
def test_spans_that_a_person_turned_down_in_prodigy_are_no_answer(verdict, tmp_path):
    lines = json_lines({"text": TEXT, "spans": SPANS, "answer": verdict})
    assert read(save(tmp_path, {"a.jsonl": lines}))[0][0].spans is None


@pytest.mark.parametrize("format", WRITE_FORMATS)
def test_converting_makes_no_annotation_trusted(format, tmp_path):
    lines = json_lines({"text": TEXT, "annotations": {"ana": SPANS}})
    write_corpus(read(save(tmp_path, {"a.jsonl": lines}))[0], format, tmp_path / "out")
    (note,), _ = read(tmp_path / "out")
    assert (note.spans, note.annotations) == (None, {"ana": COUGH})


def test_an_authors_role_is_just_another_key(tmp_path):
    lines = json_lines({"text": TEXT, "role": "nurse"})
    (note,), _ = read(save(tmp_path, {"a.jsonl": lines}))
    assert (note.role, note.extra) == (None, {"role": "nurse"})
