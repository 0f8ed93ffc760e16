import json

import pytest

from cqaal import taggers
from cqaal.errors import InputError
from tests.support.commands import cqaal

NOTES = [
    {
        "id": "a",
        "text": "Dx:\r\nasthma\r\nRx:\r\nsalbutamol",
        "spans": [[5, 11, "[b]dx"], [18, 28, "drug"]],
    },
    {"id": "b", "text": "头痛头晕", "annotations": {"ana": [[0, 2, "症状"], [2, 4, "症状"]]}},
    {"id": "c", "text": "", "ward": 7},
]


def write(path, notes):
    path.write_text("".join(f"{json.dumps(note)}\n" for note in notes))
    return path


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return write(tmp_path_factory.mktemp("corpus") / "notes.jsonl", NOTES)


@pytest.fixture(scope="module")
def model(corpus):
    result = cqaal("train", corpus, "--out", corpus.parent / "new" / "model")
    assert result.stdout == ""
    assert "Unlabelled notes in the pool: 1" in result.stderr
    return corpus.parent / "new" / "model"


def test_tag_writes_each_note_with_the_models_spans_and_its_other_keys(corpus, model):
    notes = list(map(json.loads, cqaal("tag", corpus, "--model", model).stdout.splitlines()))

    spans = [NOTES[0]["spans"], NOTES[1]["annotations"]["ana"], []]
    assert notes == [
        note | {"spans": found, "predicted_by": "model"}
        for note, found in zip(NOTES, spans, strict=True)
    ]


def test_a_models_output_is_neither_scored_against_nor_learned(model, tmp_path):
    tagged = tmp_path / "tagged.jsonl"
    tagged.write_text(cqaal("tag", write(tagged, NOTES[:1]), "--model", model).stdout)
    with pytest.raises(InputError, match="no note has trusted"):
        cqaal("evaluate", tagged, "--model", model)
    with pytest.raises(InputError, match="no note is labelled"):
        cqaal("train", tagged, "--out", tmp_path / "again")


def test_a_merge_can_be_scored_against(model, tmp_path):
    merged = tmp_path / "merged.jsonl"
    merged.write_bytes(cqaal("merge", write(merged, NOTES[1:])).stdout_bytes)
    assert (
        json.loads(cqaal("evaluate", merged, "--model", model, "--json").stdout)["all"]["f1"] == 100
    )


def labelled(text, label, **keys):
    return {"text": text, "spans": [[0, len(text), label]], **keys}


@pytest.mark.parametrize("format", ["jsonl", "conll", "brat", "ccks", "label-studio"])
def test_held_out_notes_and_their_patients_are_scored_and_never_learned(format, tmp_path):
    notes = [
        labelled("asthma", "pool", id="a", group="p1"),
        labelled("gout", "evaluation", id="b", group="p2", role="evaluation"),
        labelled("rash", "relative", id="c", group="p2"),
        labelled("gout", "twin", id="d", group="p3"),
        labelled("cough", "gold", id="e", role="gold"),
        labelled("fever", "aside", id="f", role="set-aside"),
    ]
    file, model = tmp_path / "converted", tmp_path / "model"
    cqaal("convert", write(tmp_path / "n.jsonl", notes), "--to", format, "--out", file)

    cqaal("train", file, "--out", model, "--epochs", 1)
    figures = json.loads(cqaal("evaluate", file, "--model", model, "--json").stdout)

    assert list(taggers.load_tagger(model).labels) == ["pool"]
    assert (figures["model"], figures["notes"]) == ("model", 1)
    assert (figures["labels"]["evaluation"]["entities"], figures["all"]["f1"]) == (1, 0)


def test_the_patients_of_another_files_evaluation_notes_are_not_learned(tmp_path):
    notes = [labelled("asthma", "pool", group="p1"), labelled("rash", "relative", group="p2")]
    held_out = write(
        tmp_path / "e.jsonl", [labelled("gout", "pool", group="p2", role="evaluation")]
    )
    options = ("--validation", held_out, "--epochs", 1, "--out", tmp_path / "model")
    cqaal("train", write(tmp_path / "n.jsonl", notes), *options)
    assert list(taggers.load_tagger(tmp_path / "model").labels) == ["pool"]


def test_confidences_come_on_request_and_never_outlive_their_spans(corpus, model, tmp_path):
    output = cqaal("tag", corpus, "--model", model, "--confidence").stdout
    notes = list(map(json.loads, output.splitlines()))
    again = cqaal("tag", write(tmp_path / "tagged.jsonl", notes), "--model", model).stdout

    assert [len(note["confidences"]) for note in notes] == [2, 2, 0]
    assert "confidences" not in again


def test_evaluate_scores_each_label_and_names_its_rule(model, tmp_path):
    notes = [NOTES[0] | {"spans": [[5, 11, "[b]dx"], [18, 28, "dose"]]}, NOTES[2]]
    command = ("evaluate", write(tmp_path / "test.jsonl", notes), "--model", model)

    table, figures = cqaal(*command), json.loads(cqaal(*command, "--json").stdout)

    rows = [line.split() for line in table.stdout.splitlines()]
    assert ["[b]dx", "100.00", "100.00", "100.00", "1", "1", "0"] in rows
    assert ["all", "50.00", "50.00", "50.00", "2", "1", "1"] in rows
    assert "strict" in table.stdout
    assert "not trained for dose" in table.stderr
    assert "no trusted spans: 1" in table.stderr
    counts = dict.fromkeys(("true_positives", "false_positives", "false_negatives"), 1)
    assert figures["all"] == {"precision": 50, "recall": 50, "f1": 50, "entities": 2} | counts


def test_training_can_go_on_from_a_model_and_watch_held_out_notes(corpus, model, tmp_path):
    options = ("--start-from", model, "--validation", corpus, "--epochs", 2, "--out", tmp_path)

    assert "Epoch 1: validation F1 100.00" in cqaal("train", corpus, *options).stderr


def test_mistakes_are_named_before_any_training(corpus, model, tmp_path):
    unlabelled = write(tmp_path / "pool.jsonl", [{"text": "头痛"}])

    for arguments, cause in [
        (("train", unlabelled, "--out", tmp_path), "pool.jsonl: no note is labelled"),
        (("train", corpus, "--out", unlabelled / "model"), "not a writable folder"),
        (("train", corpus, "--out", tmp_path, "--bert", "x"), "--bert needs"),
        (("evaluate", unlabelled, "--model", model), "no note has trusted"),
        (("tag", corpus, "--model", tmp_path), "not a saved model"),
    ]:
        with pytest.raises(InputError, match=cause):
            cqaal(*arguments)
