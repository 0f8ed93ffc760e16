"""No action commits more than is left."""

import pytest

from cqaal.corpus import Document
from cqaal.corpus.invented import invented_notes
from cqaal.domain.assignments import State
from cqaal.domain.notes import Role
from cqaal.planning.jobs import Objective, Policy, Purpose
from cqaal.planning.team import Annotator
from cqaal.reports.decisions import read_decisions
from cqaal.services import decisions, setup
from cqaal.services.gold import draw_gold
from cqaal.services.overrides import approve
from cqaal.services.shortlist import SHORTLIST
from tests.support.pages import refused
from tests.support.projects import ANA, ANSWERS, BO, CAI, NOTES, ungrouped, unlabelled


def work_until_the_queues_are_empty(live, seconds=lambda name, task: 60):
    """One task each at a time, as people do."""
    while heads := [(name, task) for name in (ANA, BO, CAI) for task in live.queue(name)[:1]]:
        for name, task in heads:
            live.ls_project.submit(task.id, name, ANSWERS.get(task.text, ()), seconds(name, task))
        live.assign()


@pytest.mark.parametrize("trusted", [0, 10])
def test_the_first_round_is_a_pilot_of_a_quarter_of_the_budget(live, trusted):
    live.hire(ANA, BO, CAI, budget=200)
    long = [Document(f"long-{n}", " ".join([note.text] * 8)) for n, note in enumerate(NOTES[:40])]
    live.add([*long, *ungrouped(NOTES[40:][:trusted])])
    live.catch_up()
    assert 0 < live.status.money.committed <= 50


def test_a_budget_smaller_than_four_notes_still_buys_some(live):
    live.hire(Annotator(ANA, per_task=4), budget=10)
    live.add(unlabelled(NOTES[:10]))
    live.assign()
    work_until_the_queues_are_empty(live)
    assert live.status.money.spent == 8


def test_a_higher_rate_prices_the_queue_again_and_trims_it(live):
    live.hire(Annotator(ANA, per_task=1.5))
    live.add(unlabelled(NOTES[:30]))
    live.assign()
    live.set(budget=21)
    setup.set_member(live.context, "test", Annotator(ANA, per_task=4))
    assert live.status.money.committed == 20
    live.assign()
    live.work(ANA, 10)
    live.assign()
    assert live.status.money.spent == 20


def test_a_round_approved_after_a_budget_cut_is_trimmed(live):
    live.hire(Annotator(ANA, per_task=2), budget=100)
    live.set(needs_approval=True)
    live.add(unlabelled(NOTES[:30]))
    live.assign()
    last = live.open_assignments()[-1].key
    live.set(budget=7)
    assert approve(live.context, "maria", last) == 3
    live.assign()
    assert (len(live.queue(ANA)), live.status.money.left) == (3, 1)


@pytest.mark.parametrize("slowness", [2, 5])
def test_slow_work_overruns_the_budget_by_the_open_tasks_at_most(live, slowness):
    live.set(gold_notes=0)
    live.hire(ANA, BO, budget=20)
    live.add(unlabelled(NOTES))
    live.assign()
    minutes = slowness * max(each.estimated_cost for each in live.open_assignments())
    work_until_the_queues_are_empty(live, lambda name, task: 60 * minutes)
    assert 20 - minutes <= live.status.money.spent <= 20 + 2 * minutes


def test_whole_queues_done_at_half_the_pace_between_two_syncs_stay_within_the_budget(live):
    live.hire(ANA, BO, budget=20)
    live.add(unlabelled(NOTES))
    live.assign()
    while assignments := live.open_assignments():
        for each in assignments:
            live.ls_project.submit(each.task_id, each.annotator, (), 120 * each.estimated_cost)
        dearest = max(each.estimated_cost for each in assignments)
        live.assign()
    assert live.status.money.spent <= 20 + 2 * dearest


def test_a_task_that_was_on_the_screen_when_it_was_taken_back_is_paid_and_no_other(live):
    live.hire(Annotator(ANA, per_task=2))
    live.add(unlabelled(NOTES[:5]))
    live.assign()
    queue = live.queue(ANA)
    live.set(budget=0)
    live.assign()
    assert live.queue(ANA) == []
    for task in queue:
        live.ls_project.submit(task.id, ANA)
        live.assign()
    assert (live.status.money.spent, live.status.to_decide) == (2, {"extra": 4})


@pytest.fixture
def extra(live):
    """Ana has done five notes at 2 each, and Bo has then left the same five empty, at 3 each."""
    live.hire(Annotator(ANA, per_task=2), Annotator(BO, per_task=3, capacity=0))
    live.add(unlabelled(NOTES[:5]))
    live.assign()
    for task in live.work(ANA, 5):
        live.ls_project.submit(task.id, BO)
    live.catch_up()


def extra_keys(live):
    return [case.annotation.key for case in read_decisions(live.context).extra]


def test_work_that_nobody_planned_is_neither_paid_nor_learned(live, extra, fits):
    assert live.status.money.spent == 10
    assert all(by_person.keys() == {ANA} for _, by_person in live.labels().values())
    assert all(example.spans == ANSWERS[example.text] for example in fits[-1][0])
    assert live.status.to_decide == {"extra": 5}


def test_the_manager_accepts_some_of_it_and_rejects_the_rest(live, extra):
    keys = extra_keys(live)
    decisions.accept_extra(live.context, "maria", keys[:2])
    decisions.accept_extra(live.context, "maria", keys[:2])
    decisions.reject_extra(live.context, "maria", keys[2:])
    live.assign()
    assert (live.status.money.spent, live.status.to_decide) == (16, {})
    assert sum(BO in by_person for _, by_person in live.labels().values()) == 2


def test_she_cannot_accept_more_than_the_budget_has_left(live, extra):
    live.set(budget=20)
    with refused("OVER_BUDGET"):
        decisions.accept_extra(live.context, "maria", extra_keys(live))
    assert live.status.money.spent == 10


def test_the_corpus_objective_spreads_the_budget_over_the_whole_pool(live):
    """The money buys the pool at Ana's price, and a shortlist at that of Bo, who is better."""
    notes = ungrouped(invented_notes(3 * SHORTLIST, "en"))
    answers = {note.text: note.spans for note in notes}
    live.hire(Annotator(ANA, per_task=1), Annotator(BO, per_task=2.5), budget=len(notes))
    live.set(policy=Policy(objective=Objective.CORPUS))
    live.add([*notes[:8], *unlabelled(notes[8:])])
    for _ in range(3):
        live.assign()
        for name, dropped in ((ANA, 1), (BO, 0)):
            for task in live.queue(name):
                live.ls_project.submit(task.id, name, answers[task.text][dropped:])
    live.assign()
    labelling = [each for each in live.open_assignments() if each.purpose is Purpose.LABEL]
    assert {each.annotator for each in labelling} == {ANA}


def test_notes_that_a_gold_set_sets_aside_are_taken_back(live):
    live.hire(ANA, BO)
    live.add([Document(note.id, note.text, group=f"p{n % 2}") for n, note in enumerate(NOTES[:30])])
    live.assign()
    draw_gold(live.context, "maria", 2, ANA, BO)
    live.assign()
    queued = [live.note_of(task) for task in (*live.queue(ANA), *live.queue(BO))]
    assert live.status.notes.set_aside > 0
    assert Role.RELATED not in {note.role for note in queued}


def test_notes_flow_when_approval_is_switched_off(live):
    live.hire(ANA)
    live.set(needs_approval=True)
    live.add(unlabelled(NOTES[:4]))
    live.assign()
    live.set(needs_approval=False)
    live.assign()
    assert [each.state for each in live.open_assignments()] == [State.QUEUED] * 4
    assert len(live.queue(ANA)) == 4
