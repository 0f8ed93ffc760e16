"""Whose score is shown, and what a pre-annotator that cannot be trained does to a project."""

import re
from contextlib import suppress
from pathlib import Path

import pytest

from cqaal.cli.status_report import print_status, status_figures
from cqaal.domain import fitting
from cqaal.services import setup
from cqaal.services.models import retrain_now
from cqaal.taggers import NGRAM_MODEL, Example, train
from tests.support.pages import error_beside, words
from tests.support.projects import NOTES, ungrouped
from tests.support.taggers import save_tiny_bert

MODELS, OVERVIEW = "/projects/1/models", "/projects/1"


@pytest.fixture
def status(live, capsys):
    def printed():
        print_status(live.context, live.status)
        return " ".join(capsys.readouterr().out.split())

    return printed


@pytest.fixture
def instead_of_bilstm(live, monkeypatch):
    """Has a BiLSTM's fit do something else, and returns the list of those fits."""

    def install(other):
        usual, calls = fitting.train, []

        def fit(examples, *model, **options):
            if model != ("bilstm-crf",):
                return usual(examples, *model, **options)
            calls.append(len(examples))
            return other(examples)

        monkeypatch.setattr(fitting, "train", fit)
        return calls

    return install


def raising(error):
    def fit(examples):
        raise error

    return fit


def f1_column(page):
    return re.findall(r'data-name="F1">\s*<b>(.*?)</b>', page.text)


def test_the_cross_validated_score_is_shown_as_the_n_gram_model_s_alone(live, manager, status):
    live.add(ungrouped(NOTES[:12]))
    for model in ("bigru-crf", "bilstm-crf", "rdcnn-crf"):
        live.set(pre_annotator=model)
        live.catch_up()
    f1 = f"{live.status.published.scores.overall.f1:.1f}"
    page = manager.get(MODELS)
    assert f1_column(page) == ["–"] * 3
    assert f"F1 {f1} · N-gram CRF, cross-validated. Notes: 12" in words(page)
    assert "N-gram CRF, cross-validated. Notes: 12" in words(manager.get(OVERVIEW))
    assert f"ngram-crf: F1 {f1} cross-validated on bought labels of 12 notes" in status()
    figures = status_figures(live.context, live.status)["model"]
    assert (figures["scored_model"], figures["pre_annotator_f1"]) == ("ngram-crf", None)


def test_each_model_has_its_own_score_on_the_evaluation_notes(
    live, manager, status, instead_of_bilstm
):
    instead_of_bilstm(lambda examples: train(examples[:3], NGRAM_MODEL))
    live.set(pre_annotator="bilstm-crf")
    live.add(ungrouped(NOTES[:12]))
    live.add(ungrouped(NOTES[12:19]), evaluation=True)
    live.catch_up()
    version = live.status.published
    fast, own = (f"{s.overall.f1:.1f}" for s in (version.scores, version.pre_annotator_scores))
    page = manager.get(MODELS)
    assert f1_column(page) == [fast] != [own]
    assert f"evaluation notes: 7 Pre-annotator · BiLSTM-CRF · F1 {own}" in words(page)
    assert f"Model F1 {fast}" in words(manager.get(OVERVIEW))
    assert "BiGRU-CRF. Number of evaluation notes: 7" in words(manager.get(OVERVIEW))
    printed = status()
    assert f"bilstm-crf: F1 {own} on 7 evaluation notes" in printed
    assert f"bigru-crf: F1 {fast} on 7 evaluation notes" in printed


def test_a_score_has_a_lower_bound_only_on_enough_notes(live, manager, status):
    live.add(ungrouped(NOTES[:12]))
    live.catch_up()
    assert "Too few notes to decide by" in words(manager.get(OVERVIEW))
    live.add(ungrouped(NOTES[12:40]), evaluation=True)
    live.catch_up()
    bound = f"{live.status.published.f1_lower_bound:.1f}"
    assert f"At least {bound}, with 95% confidence" in words(manager.get(OVERVIEW))
    assert f"at least {bound} with 95% confidence" in status()


def test_a_saved_model_s_score_is_not_called_the_learner_s(live, status, tmp_path):
    train([Example(note.text, note.spans) for note in NOTES[:8]], NGRAM_MODEL).save(tmp_path / "m")
    live.settings = live.settings.model_copy(update={"model": str(tmp_path / "m")})
    live.restart()
    setup.set_terms(live.context, "test", {"knee": "body"})
    live.add(ungrouped(NOTES[8:12]), evaluation=True)
    live.catch_up()
    printed = status()
    assert re.search(r"saved-model: F1 [\d.]+ on 4 evaluation notes", printed)
    assert "bigru-crf" not in printed


def test_a_score_whose_notes_were_not_counted_says_so(live, manager, status):
    live.add(ungrouped(NOTES[:5]))
    live.add(ungrouped(NOTES[5:8]), evaluation=True)
    live.catch_up()
    with live.context.writing() as repo:
        repo.versions.latest().scored_notes = None
    assert "evaluation notes: not counted" in words(manager.get(MODELS))
    assert "on an unknown number of evaluation notes" in status()


@pytest.mark.parametrize("name", ["invented/no-such-bert", "/no/such/folder", "empty folder"])
def test_a_wrong_bert_is_refused_at_once(live, manager, monkeypatch, tmp_path, name):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    name = str(tmp_path) if name == "empty folder" else name
    page = manager.post(MODELS, pre_annotator="bert-crf", bert=name)
    assert f"{name}: cannot load this model" in (error_beside(page, "bert") or "")
    assert live.status.project.options.pre_annotator == "bigru-crf"


def test_a_bert_that_is_damaged_later_does_not_stop_the_learner(
    live, manager, monkeypatch, tmp_path, status
):
    folder = save_tiny_bert(tmp_path / "bert", "")
    assert "Saved." in words(manager.post(MODELS, pre_annotator="bert-crf", bert=folder))
    Path(folder, "model.safetensors").write_bytes(b"damaged")
    monkeypatch.setattr(fitting, "train", train)
    live.add(ungrouped(NOTES[:3]))
    live.catch_up()
    assert live.status.published.pre_annotator == "bigru-crf"
    for shown in (words(manager.get(MODELS)), words(manager.get(OVERVIEW)), status()):
        assert f"{folder}: cannot load this model" in shown


def test_a_failed_fit_is_told_until_it_is_tried_again(live, manager, status, instead_of_bilstm):
    tries = instead_of_bilstm(raising(RuntimeError("Chest pain since Monday.")))
    live.set(pre_annotator="bilstm-crf")
    for notes in (NOTES[:12], NOTES[12:13]):
        live.add(ungrouped(notes))
        live.catch_up()
    assert (live.status.published.notes, tries) == (13, [12])
    for shown in (words(manager.get(OVERVIEW)), status()):
        assert "RuntimeError" in shown
        assert "Chest pain" not in shown

    instead_of_bilstm(lambda examples: train(examples, NGRAM_MODEL))
    retrain_now(live.context, "maria")
    live.catch_up()
    assert live.status.published.pre_annotator == "bilstm-crf"
    assert "RuntimeError" not in words(manager.get(OVERVIEW))


def test_a_fit_that_keeps_ending_the_worker_is_given_up(live, status, instead_of_bilstm):
    instead_of_bilstm(raising(SystemExit()))
    live.set(pre_annotator="bilstm-crf")
    live.add(ungrouped(NOTES[:12]))
    for _ in range(3):
        with suppress(SystemExit):
            live.fit()
        live.restart()
    assert "the worker stopped during its fit" in status()
    assert live.status.published.notes == 12


def test_a_clearly_worse_pre_annotator_does_not_hold_the_learner_back(
    live, status, instead_of_bilstm
):
    live.add(ungrouped(NOTES[:30]))
    live.catch_up()
    instead_of_bilstm(lambda _: train([Example("nothing", ())], NGRAM_MODEL, labels=["body"]))
    live.set(pre_annotator="bilstm-crf")
    live.add(ungrouped(NOTES[30:32]))
    live.catch_up()
    assert (live.status.published.notes, live.models().pre_annotator) == (32, None)
    assert "it scored F1 0.0 on 32 notes" in status()


def test_a_pre_annotator_whose_files_are_damaged_is_fitted_again(live, instead_of_bilstm):
    instead_of_bilstm(lambda examples: train(examples, NGRAM_MODEL))
    live.set(pre_annotator="bilstm-crf")
    live.add(ungrouped(NOTES[:12]))
    live.catch_up()
    damaged = live.status.published.name
    [weights] = live.services.models.folder(1, damaged).glob("pre-annotator/*.safetensors")
    weights.write_bytes(b"damaged")
    live.restart()
    live.fit()
    assert live.status.published.name != damaged
    assert live.models().learner is not None
