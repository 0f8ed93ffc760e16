"""The team and crowd simulators from end to end."""

import csv
import math
import random
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from cqaal.corpus import Span
from cqaal.corpus.formats import write_corpus
from cqaal.errors import InputError
from cqaal.simulated_annotators import Errors
from simulators.crfsuite import CrfSuite
from simulators.crowd import __main__ as crowd
from simulators.crowd import replay
from simulators.team import __main__ as team
from simulators.team import project as simulated_project
from simulators.team.experiment import Experiment, Trial
from simulators.team.scenario import read_scenario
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
    return simulated_project.SimulatedProject(notes, blind, "value", "ngram-crf", 0)


def test_no_hidden_answer_reaches_the_router_or_the_learner_and_all_work_is_paid(monkeypatch):
    inputs, fits = (
        spy(monkeypatch, simulated_project, "plan_round"),
        spy(monkeypatch, simulated_project, "train"),
    )
    monkeypatch.setattr(
        simulated_project, "denoise", list
    )  # it would guess entities from trusted notes
    simulated = blind_project(answers(60))
    simulated.advance(10)
    stage = simulated.stage
    trusted = {note.text for note in inputs[0].notes if note.spans is not None}
    assert len(trusted) == simulated_project.TRUSTED_NOTES
    assert {example.text for fit in fits for example in fit if example.spans} <= trusted
    assert any(not trusted <= {example.text for example in fit} for fit in fits)  # a fold model
    assert 0 < stage.checking < stage.spent == pytest.approx(10, rel=0.4)


def test_other_hidden_answers_change_neither_the_plans_nor_the_denoising(monkeypatch):
    # Right marks would shorten the time, which the planner may see.
    monkeypatch.setattr("cqaal.simulated_annotators._TIME_SAVED", 0)

    def bought(notes):
        simulated = blind_project(notes)
        return [simulated.advance(total) for total in (5, 10)], simulated.stage.corrections

    notes = answers(60)
    hidden = {note.id for note in simulated_project.starting_point(notes, 0) if note.spans is None}
    # As many entities as before, since they set the time that a note takes.
    others = [
        replace(n, spans=tuple(Span(at, at + 1, "other") for at in range(len(n.spans))))
        if n.id in hidden
        else n
        for n in notes
    ]
    rounds, corrections = bought(notes)
    assert all(rounds)
    assert corrections
    assert bought(others) == (rounds, corrections)


@pytest.mark.parametrize(("strategy", "withholds"), [("value", True), ("random", False)])
def test_only_the_default_strategy_withholds_unsure_entities(strategy, withholds, monkeypatch):
    shown, confidences = simulated_project.Display.shown, []

    def recorded(*arguments):
        made = shown(*arguments)
        confidences.extend(made.confidences)
        return made

    monkeypatch.setattr(simulated_project.Display, "shown", recorded)
    toss = random.Random(0).random
    erratic = [replace(n, spans=tuple(s for s in n.spans if toss() < 0.6)) for n in answers(60)]
    simulated_project.SimulatedProject(erratic, [person("ana")], strategy, "ngram-crf", 0).advance(
        10
    )
    assert (min(confidences) >= simulated_project.DRAFT_FLOOR) == withholds


def test_a_project_resumed_from_the_cache_ends_as_one_run_straight_through(tmp_path, monkeypatch):
    setting = Experiment(answers(), answers(30), ["value"], "ngram-crf")
    trial = Trial(setting, read_scenario("cheap-careless"), 0)
    monkeypatch.setenv("CQAAL_HOME", str(tmp_path / "straight"))
    straight = trial.run_of("value").round(4)
    monkeypatch.setenv("CQAAL_HOME", str(tmp_path / "resumed"))
    trial.run_of("value").round(2)
    plans = spy(monkeypatch, simulated_project, "plan_round")
    assert trial.run_of("value").round(4) == straight
    assert len(plans) == 2


@pytest.mark.parametrize(("strategy", "spends_on"), [("value", True), ("random", False)])
def test_only_the_default_strategy_spends_on_to_reach_the_goal(monkeypatch, strategy, spends_on):
    plans = spy(monkeypatch, simulated_project, "plan_round")
    setting = Experiment(answers(80), answers(30), [strategy], "ngram-crf")
    bought = Trial(setting, read_scenario("solo"), 0).run_of(strategy)
    assert bought.reach("ngram-crf", bought.final("ngram-crf")) < math.inf
    within_budget = len(plans)
    assert bought.reach("ngram-crf", 101) == math.inf
    assert (len(plans) > within_budget) == spends_on


def test_only_a_raw_judge_gets_the_default_strategys_labels_as_they_were_submitted(monkeypatch):
    fits = spy(monkeypatch, CrfSuite, "train")
    setting = Experiment(answers(), answers(30), ["value"], "ngram-crf")
    bought = Trial(setting, read_scenario("equals"), 1).run_of("value")
    for judge in ("crfsuite+raw", "crfsuite"):
        bought.final(judge)
    last = bought.round(len(bought.shares) - 1)
    changed = sum(raw.spans != corrected.spans for raw, corrected in zip(*fits, strict=True))
    assert changed == len(last.corrections) > 0
    assert [list(map(list, e.spans)) for e in fits[0]] == [spans for _, spans, _ in last.labels]


def test_a_manager_compares_strategies_on_their_own_corpus_and_team(tmp_path):
    write_corpus(answers(70), "jsonl", tmp_path / "notes.jsonl")
    (tmp_path / "t.toml").write_text("[[annotator]]\nname = '<b>'\nper_task = 1\ntopics = [1]")
    options = ["--team", tmp_path / "t.toml", "--strategy", "value", "--judge", "crfsuite"]
    options += ["--learner", "ngram-crf"]
    rows, page = run(team, tmp_path, "--data", tmp_path / "notes.jsonl", "--seeds", 1, *options)
    assert {row["strategy"] for row in rows} == {"value", "random"}
    assert "annotators are simulated" in page
    assert "judged by crfsuite" in page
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
