"""The protocol, with the n-gram tagger standing in for every network."""

import csv
from dataclasses import replace
from itertools import count

import numpy as np
import pytest

from cqaal.corpus import Score, Scores, Span
from cqaal.corpus.invented import invented_notes
from cqaal.taggers import NGRAM_MODEL, train
from cqaal.taggers.configs import preset_config
from simulators.ccks import findings, learner, side_studies, team
from simulators.ccks.claims import claims
from simulators.ccks.data import Data
from simulators.ccks.experiment import STRATEGIES, Cell, Experiment, Protocol, Round, Run
from simulators.ccks.labellers import Labeller
from simulators.ccks.models import LABELLERS, Models, Setting, examples_of
from simulators.ccks.outcomes import Outcomes
from simulators.ccks.team import Assignment, Team
from simulators.shared.report import Report
from simulators.shared.statistics import verdict

DATA = Data(invented_notes(60), invented_notes(10, seed=1))
CELL = Cell(0, Setting.CONVERGED)
PARTS = DATA.parts(CELL.seed)
PROTOCOL = Protocol(batch=4, neighbours=5, costs=(1, 1.2, 1.5), rounds=2)
EXPERIMENT = Experiment(DATA, Models({}, None, None), PROTOCOL)


def scores(f1, **by_label):
    by_label = {label: Score(value, 100, 100) for label, value in by_label.items()}
    return Scores(Score(f1, 100, 100), by_label)


def labeller(place, f1, exam=0):
    """Its mark on every pool note says who gave it."""
    marks = [(Span(place, place + 1, "body"),)] * len(PARTS.pool)
    exact = [note % 3 <= place for note in range(len(PARTS.initial))]
    return Labeller(LABELLERS[place], 1, f1, scores(f1, exam=exam), exact, marks)


TRAINED = [labeller(0, 70, exam=75), labeller(1, 60, exam=50), labeller(2, 80, exam=65)]
TEAM = EXPERIMENT.team(CELL, TRAINED)


@pytest.fixture
def fits(tmp_path, monkeypatch):
    """The examples of each fit of the learner, which starts from an empty cache."""
    seen = []

    def watched_train(examples, **options):
        seen.append(list(examples))
        return train(examples, **options)

    def first_learner(models, setting, parts):
        schedule = learner.Schedule(preset_config(NGRAM_MODEL, "default"), parts.seed, 1, 1)
        return learner.Learner(schedule, examples_of(parts.initial))

    monkeypatch.setenv("CQAAL_HOME", str(tmp_path))
    monkeypatch.setattr(learner, "train", watched_train)
    monkeypatch.setattr("simulators.ccks.experiment.first_learner", first_learner)
    return seen


def rounds_of(strategy, **changes):
    experiment = replace(EXPERIMENT, protocol=replace(PROTOCOL, **changes))
    return experiment.rounds((CELL, TEAM, strategy))


def test_labellers_are_priced_in_the_order_of_their_f1():
    assert TEAM.prices.tolist() == [1.2, 1, 1.5]


@pytest.mark.parametrize(("strategy", "person", "cost"), [("aq", 2, 6), ("rc", 1, 4)])
def test_a_round_buys_k_notes_and_teaches_the_labels_as_given(fits, strategy, person, cost):
    rounds = rounds_of(strategy)
    assert [each.cost for each in rounds] == [0, cost, cost]
    notes = sorted(assignment.note for each in rounds for assignment in each.assignments)
    assert len(set(notes)) == 8
    known, bought = fits[-1][:-8], fits[-1][-8:]
    assert known == examples_of(PARTS.initial)
    assert [example.text for example in bought] == [PARTS.pool[note] for note in notes]
    assert {example.spans for example in bought} == {(Span(person, person + 1, "body"),)}


def test_cqaal_is_given_the_uncertainty_of_the_latest_learner(fits, monkeypatch):
    seen = []

    def watched_select(strategy, candidates, *rest):
        seen.append(candidates)
        return select(strategy, candidates, *rest)

    select = team.select
    monkeypatch.setattr(team, "select", watched_select)
    first_round = rounds_of("cqaal")[1]
    left = np.delete(
        range(len(PARTS.pool)), [assignment.note for assignment in first_round.assignments]
    )
    assert np.array_equal(seen[1].quality, TEAM.quality[left])
    assert not np.allclose(seen[1].uncertainty.entropy, seen[0].uncertainty.entropy[left])


def test_a_run_stops_at_the_target_or_when_the_pool_is_empty(fits):
    assert len(rounds_of("rq", target_f1=rounds_of("rq")[0].scores.overall.f1)) == 1
    assert len(rounds_of("rq", target_f1=100)) == 3
    bought = [len(each.assignments) for each in rounds_of("rq", batch=25, rounds=10)]
    assert bought == [0, 25, len(PARTS.pool) - 25]


def test_a_stopped_run_goes_on_from_its_last_round_to_the_same_end(fits, tmp_path, monkeypatch):
    unbroken = rounds_of("cqaal")
    monkeypatch.setenv("CQAAL_HOME", str(tmp_path / "other"))
    rounds_of("cqaal", rounds=1)
    fits.clear()
    assert rounds_of("cqaal") == unbroken
    assert len(fits) == 1


def made_up_run(seed, f1_by_strategy):
    rounds = {}
    for strategy in STRATEGIES:
        person, notes = int(strategy in ("aq", "rq")) + 1, count()
        rounds[strategy] = [Round([], 0.0, scores(50))] + [
            Round([Assignment(next(notes), person)], float(TEAM.prices[person]), scores(f1))
            for f1 in f1_by_strategy.get(strategy, (60, 60))
        ]
    return Run(Cell(seed, CELL.setting), TEAM, 1, rounds)


RUNS = [
    made_up_run(0, {"cqaal": (70, 80), "rq": (64, 66), "ac": (62, 62)}),
    made_up_run(1, {"cqaal": (71, 80), "rq": (64, 66), "ac": (58,)}),
]


def test_claims_are_judged_on_means_that_leave_out_round_0():
    found = {claim.statement: claim for claim in claims(Outcomes(CELL.setting, RUNS, DATA))}
    expected = {
        "CQAAL has the best mean F1": (10.25, "held"),
        "CQAAL costs less than AQ": (0.5, "held"),
        "CQAAL beats CEAL in most rounds": (100, "held"),
        "AQ beats RQ": (-5, "reversed"),
        "AC beats RC": (0, "within noise"),
        "The second-best labeller is the best on exam": (10, "held"),
    }
    for statement, result in expected.items():
        assert (found[statement].advantage.mean, verdict(found[statement].advantage)) == result
    assert "RQ" in found["CQAAL has the best mean F1"].measure


def test_the_report_copes_with_runs_that_stopped_at_different_rounds(tmp_path, monkeypatch):
    monkeypatch.setattr(Report, "figure", lambda *arguments: None)  # drawing is slow
    report = Report(tmp_path, "", data="", invented=False, settings={})
    experiment = replace(EXPERIMENT, protocol=replace(PROTOCOL, target_f1=66))
    findings.write_protocol(report, experiment, RUNS)
    report.write()
    text = (tmp_path / "report.md").read_text()
    assert "| RQ | 2 of 2 | 2.0 ± 0.0 | 3.0 ± 0.0 |" in text
    assert "| AC | 0 of 2 | – | – |" in text
    assert "| AQ | 0.0 | 0.0 | 100.0 | 0.0 |" in text
    assert (tmp_path / "results.csv").read_text().splitlines()[:2] == [
        "setting,seed,strategy,round,label,precision,recall,f1,cost",
        "converged,0,cqaal,0,all,50.0,50.0,50.0,0.0",
    ]


def test_steep_costs_go_to_the_cheapest_unless_another_is_that_much_better(tmp_path):
    quality = np.tile([0.1, 0.2, 0.4], (len(PARTS.pool), 1))
    quality[0, 2] = 0.7
    run = replace(RUNS[0], team=Team(TRAINED, PROTOCOL.costs, quality))
    report = Report(tmp_path, "", data="", invented=False, settings={})
    side_studies.write_steep_costs(report, [Outcomes(CELL.setting, [run], DATA)])
    with (tmp_path / "costs.csv").open() as file:
        dearest = {row["costs"]: float(row["dearest"]) for row in csv.DictReader(file)}
    assert dearest == pytest.approx({"1, 1.2, 1.5": 100, "1, 2, 3": 100 / len(PARTS.pool)})
