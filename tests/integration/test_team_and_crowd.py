"""The team and crowd simulators from end to end."""

import csv
import random
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from cqaal.corpus import Span
from cqaal.corpus.formats import write_corpus
from cqaal.errors import InputError
from cqaal.planning.jobs import DRAFT_FLOOR
from cqaal.simulated_annotators import Errors
from simulators.crfsuite import CrfSuite
from simulators.crowd import __main__ as crowd
from simulators.crowd import replay
from simulators.team import __main__ as team
from simulators.team import experiment, models
from simulators.team import project as simulated_project
from simulators.team.experiment import Experiment
from simulators.team.methods import METHODS
from simulators.team.scenario import read_scenario
from tests.support.long_notes import long_notes
from tests.support.planning import CARELESS, answers, person


def run(simulator, out, *options):
    arguments = ["--out", out, "--workers", 1, *options]
    CliRunner().invoke(simulator.app, list(map(str, arguments)), catch_exceptions=False)
    with (out / "results.csv").open() as file:
        return list(csv.DictReader(file)), (out / "report.html").read_text(encoding="utf-8")


@pytest.fixture(autouse=True)
def _empty_cache(tmp_path, monkeypatch):
    """A result that an earlier test left in the cache would hide the calls that make it."""
    monkeypatch.setenv("CQAAL_HOME", str(tmp_path / "home"))


def spy(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: calls.append(a[0]) or real(*a, **k))
    return calls


def blind_project(notes):
    """Its people mark nothing, so their work gives no answer away."""
    blind = [person(name, errors=Errors(missed=1), acceptance=0, habitual=1) for name in "ab"]
    return simulated_project.SimulatedProject(notes, blind, METHODS["value"], "ngram-crf", 40, 0)


def test_no_hidden_answer_reaches_the_router_or_the_learner_and_all_work_is_paid(monkeypatch):
    inputs, fits = spy(monkeypatch, simulated_project, "top_up"), spy(monkeypatch, models, "train")
    # It would guess entities from trusted notes.
    monkeypatch.setattr(simulated_project, "denoise", list)
    stage = blind_project(answers(60)).advance(10)
    trusted = {note.text for note in inputs[0].notes if note.spans is not None}
    assert len(trusted) == simulated_project.TRUSTED_NOTES
    assert {example.text for fit in fits for example in fit if example.spans} <= trusted
    assert any(not trusted <= {example.text for example in fit} for fit in fits)  # a fold model
    assert 0 < stage.checking < stage.spent == pytest.approx(10, rel=0.2)


def test_other_hidden_answers_change_neither_the_plans_nor_the_denoising(monkeypatch):
    # Right marks would shorten the time, which the planner may see.
    monkeypatch.setattr("cqaal.simulated_annotators.SECONDS_PER_MARK", 0)

    def bought(notes):
        simulated = blind_project(notes)
        corrections = [simulated.advance(total).corrections for total in (5, 10)]
        return simulated.history, corrections[-1]

    notes = answers(60)
    hidden = {note.id for note in simulated_project.starting_point(notes, 0) if note.spans is None}
    # As many entities as before, since they set the time that a note takes.
    others = [
        replace(n, spans=tuple(Span(at, at + 1, "other") for at in range(len(n.spans))))
        if n.id in hidden
        else n
        for n in notes
    ]
    history, corrections = bought(notes)
    assert history
    assert corrections
    assert bought(others) == (history, corrections)


@pytest.mark.parametrize("method", ["value", "random"])
def test_every_method_withholds_unsure_entities_as_the_server_does(method, monkeypatch):
    shown, offered, kept = models.Display.shown, [], []

    def recorded(display, text, made):
        offered.extend(made.confidences)
        kept.extend((made := shown(display, text, made)).confidences)
        return made

    monkeypatch.setattr(models.Display, "shown", recorded)
    toss = random.Random(0).random
    erratic = [replace(n, spans=tuple(s for s in n.spans if toss() < 0.6)) for n in answers(60)]
    people = [person("ana")]
    simulated_project.SimulatedProject(
        erratic, people, METHODS[method], "ngram-crf", 40, 0
    ).advance(10)
    assert min(offered) < DRAFT_FLOOR <= min(kept)


def test_a_teams_budget_is_honoured_and_a_finished_project_is_not_run_again(monkeypatch):
    scenario = read_scenario("cheap-careless").model_copy(update={"budget": 12})
    setting = Experiment(answers(80), answers(30), ["value"], "ngram-crf")
    outcome = setting.run((scenario, 0))
    for points in outcome.points.values():
        assert points[-1].spent == pytest.approx(12, rel=0.1)
    plans = spy(monkeypatch, simulated_project, "top_up")
    assert (setting.run((scenario, 0)), plans) == (outcome, [])


def test_only_the_default_buys_long_notes_by_the_passage():
    notes, people = long_notes(48, parts=10), [person("ana")]
    for method, is_cut in (("value", True), ("random", False)):
        project = simulated_project.SimulatedProject(
            notes, people, METHODS[method], "ngram-crf", 99, 0
        )
        assert project.advance(10).label_f1 > 90
        assert {"#" in work.note_id for work in project.history} == {is_cut}


def test_only_a_raw_judge_gets_the_default_strategys_labels_as_they_were_submitted(monkeypatch):
    monkeypatch.setattr(experiment, "SHARES", (1.0,))
    fits = spy(monkeypatch, CrfSuite, "train")
    setting = Experiment(
        answers(), answers(30), ["value"], "ngram-crf", ["crfsuite+raw", "crfsuite"]
    )
    (last,) = setting.run((read_scenario("equals"), 1)).points["value"]
    raw, _baseline, corrected = fits
    changed = sum(one.spans != other.spans for one, other in zip(raw, corrected, strict=True))
    assert changed == sum(label[-1] is not None for label in last.labels) > 0
    assert [list(map(list, each.spans)) for each in raw] == [label[1] for label in last.labels]


def test_a_manager_compares_strategies_on_their_own_corpus_and_team(tmp_path):
    write_corpus(answers(70), "jsonl", tmp_path / "notes.jsonl")
    (tmp_path / "t.toml").write_text("[[annotator]]\nname = '<b>'\nper_task = 1\ntopics = [1]")
    options = ["--team", tmp_path / "t.toml", "--strategy", "value", "--judge", "crfsuite"]
    options += ["--learner", "ngram-crf"]
    rows, page = run(team, tmp_path, "--data", tmp_path / "notes.jsonl", "--seeds", 1, *options)
    assert {row["strategy"] for row in rows} == {"value", "random"}
    assert "annotators are simulated" in page
    assert "judged by crfsuite" in page
    assert "With no `errors`" in page
    assert "<b>" not in page


@pytest.mark.parametrize("simulator", [team, crowd])
def test_too_small_a_corpus_is_refused_with_what_is_needed(tmp_path, simulator):
    write_corpus(answers(20), "jsonl", tmp_path / "notes.jsonl")
    with pytest.raises(InputError, match=r"needs 48 to label|at least 10 must"):
        run(simulator, tmp_path, "--data", tmp_path / "notes.jsonl")


def test_the_crowd_router_sees_only_who_is_eligible_and_still_beats_chance(tmp_path, monkeypatch):
    inputs = spy(monkeypatch, replay, "plan_round")
    workers = [person("good"), person("x", errors=CARELESS), person("y", errors=CARELESS)]
    texts = [
        replace(n, annotations={w.name: w.annotate(n).spans for w in workers}) for n in answers(60)
    ]
    write_corpus(texts, "jsonl", tmp_path / "crowd.jsonl")
    rows, _ = run(crowd, tmp_path, "--data", tmp_path / "crowd.jsonl", "--seeds", 1)
    f1 = {row["method"]: float(row["f1"]) for row in rows}
    assert f1["true-skill"] == f1["value"] > f1["random"] + 10
    assert sum(note.is_labelled for note in inputs[0].notes) == 6


@pytest.mark.parametrize(("simulator", "options"), [(team, ["--team", "clinic"]), (crowd, [])])
def test_without_data_every_output_says_that_it_is_invented(tmp_path, simulator, options):
    rows, page = run(simulator, tmp_path, "--seeds", 1, *options)
    assert {row["data"] for row in rows} == {"invented"}
    assert "Invented data" in page
