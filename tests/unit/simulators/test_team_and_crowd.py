import csv
import math
from dataclasses import replace

import pytest
from typer.testing import CliRunner

from cqaal.corpus.formats import write_corpus
from cqaal.errors import InputError
from simulators.annotators import Errors
from simulators.crowd import __main__ as crowd
from simulators.crowd import replay
from simulators.team import __main__ as team
from simulators.team import campaign
from simulators.team.experiment import share_to_reach
from simulators.team.findings import money_needed
from simulators.team.scenario import read_scenario, shipped_teams
from tests.support.planning import CARELESS, answers, person


def run(simulator, out, *options):
    arguments = ["--out", out, "--workers", 1, *options]
    CliRunner().invoke(simulator.app, list(map(str, arguments)), catch_exceptions=False)
    with (out / "results.csv").open() as file:
        return list(csv.DictReader(file)), (out / "report.html").read_text(encoding="utf-8")


def spy(monkeypatch, module, name):
    calls, real = [], getattr(module, name)
    monkeypatch.setattr(module, name, lambda *a, **k: calls.append(a[0]) or real(*a, **k))
    return calls


def test_the_shipped_teams_are_read_and_most_differ():
    alike = [name for name in shipped_teams() if not read_scenario(name).differs]
    assert (len(shipped_teams()), alike) == (8, ["equals", "solo"])


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        ("", "annotator 1: give either hourly_rate or per_task"),
        ("per_task = 1\nerrors = { missed = 5 }", "annotator 1 errors missed: .* equal to 1"),
        ("per_task = 1\npaec = 2", "annotator 1 paec"),
        ("per_task = 1\nspecialties = ['drug']", "ana: the corpus has no label 'drug'"),
        ("per_task =", "not TOML"),
    ],
)
def test_a_faulty_team_is_refused_with_the_place(tmp_path, lines, message):
    (tmp_path / "t.toml").write_text(f"[[annotator]]\nname = 'ana'\n{lines}")
    with pytest.raises(InputError, match=message):
        read_scenario(str(tmp_path / "t.toml")).people(answers(), 0)


def test_no_hidden_answer_reaches_the_router_or_the_learner_and_all_work_is_paid(monkeypatch):
    situations, fits = spy(monkeypatch, campaign, "plan_round"), spy(monkeypatch, campaign, "train")
    blind = [person(name, errors=Errors(missed=1), acceptance=0, habitual=1) for name in "ab"]
    stage = next(campaign.Campaign(answers(60), blind, "value", "ngram-crf", 0).run([10]))
    trusted = {note.text for note in situations[0].notes if note.spans is not None}
    assert len(trusted) == campaign.TRUSTED_NOTES
    assert {example.text for fit in fits for example in fit if example.spans} <= trusted
    assert any(not trusted <= {example.text for example in fit} for fit in fits)  # a fold model
    assert 0 < stage.checking < stage.spent == pytest.approx(10, rel=0.4)


@pytest.mark.parametrize(
    ("goal", "share"), [(70, 0.1), (85, 0.2), (87.5, 0.4 * 2**0.5), (91, math.inf)]
)
def test_the_crossing_is_read_on_a_log_scale(goal, share):
    assert share_to_reach(goal, [0.1, 0.4, 0.8], [83, 87, 88].__getitem__) == pytest.approx(share)


def test_a_saving_is_a_geometric_mean_and_says_when_a_run_never_got_there():
    assert money_needed([[0.1, 0.4]]) == "20%"
    assert money_needed([[0.25, math.inf]]) == "≥ 50%"


def test_a_manager_compares_strategies_on_their_own_corpus_and_team(tmp_path):
    write_corpus(answers(70), "jsonl", tmp_path / "notes.jsonl")
    (tmp_path / "t.toml").write_text("[[annotator]]\nname = '<b>'\nper_task = 1\ntopics = [1]")
    options = ["--team", tmp_path / "t.toml", "--strategy", "value", "--judge", "crfsuite"]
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
    situations = spy(monkeypatch, replay, "plan_round")
    workers = [person("good"), person("x", errors=CARELESS), person("y", errors=CARELESS)]
    texts = [
        replace(n, annotations={w.name: w.annotate(n).spans for w in workers}) for n in answers(60)
    ]
    write_corpus(texts, "jsonl", tmp_path / "crowd.jsonl")
    rows, _ = run(crowd, tmp_path, "--data", tmp_path / "crowd.jsonl", "--seeds", 1)
    f1 = {row["method"]: float(row["f1"]) for row in rows}
    assert f1["true-skill"] == f1["value"] > f1["random"] + 10
    assert sum(note.is_labelled for note in situations[0].notes) == 6
