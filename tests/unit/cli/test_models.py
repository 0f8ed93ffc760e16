import json

import pytest
from typer.testing import CliRunner

from cqaal import taggers
from cqaal.cli import app
from cqaal.errors import InputError

NOTES = [
    {
        "id": "a",
        "text": "Dx:\r\nasthma\r\nRx:\r\nsalbutamol",
        "spans": [[5, 11, "[b]dx"], [18, 28, "drug"]],
    },
    {"id": "b", "text": "头痛头晕", "annotations": {"ana": [[0, 2, "症状"], [2, 4, "症状"]]}},
    {"id": "c", "text": "", "ward": 7},
]


def cqaal(*arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(taggers, "use_every_core", lambda: None)  # it would outlast the test
        result = CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.stderr
    return result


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
    assert "unlabelled notes left out: 1" in result.stderr
    return corpus.parent / "new" / "model"


def test_tag_writes_each_note_with_the_models_spans_and_its_other_keys(corpus, model):
    notes = list(map(json.loads, cqaal("tag", corpus, "--model", model).stdout.splitlines()))

    spans = [NOTES[0]["spans"], NOTES[1]["annotations"]["ana"], []]
    assert notes == [note | {"spans": found} for note, found in zip(NOTES, spans, strict=True)]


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
    assert ["[b]dx", "100.00", "100.00", "100.00", "1"] in rows
    assert ["all", "50.00", "50.00", "50.00", "2"] in rows
    assert "strict" in table.stdout
    assert "not trained for dose" in table.stderr
    assert "no trusted spans: 1" in table.stderr
    assert figures["all"] == {"precision": 50, "recall": 50, "f1": 50, "entities": 2}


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
