"""What every strategy promises."""

from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as some

from cqaal.corpus import Document
from cqaal.errors import InputError
from cqaal.planning.assessment import money_spent
from cqaal.planning.jobs import Job, Objective, PlanningInput, Policy, Purpose, WaitReason
from cqaal.planning.round import plan_round
from cqaal.planning.strategies import STRATEGIES
from cqaal.planning.team import Annotator, Team
from tests.support.planning import answers, features, labelling, learner, notes_with, team_of

TEAM = team_of("ana", "bo")
NAMES = ("ana", "bo", "cy")


@pytest.fixture(params=STRATEGIES)
def plan(request):
    def planned(notes, team=TEAM, *, queued=(), skipped=None, asked=(), double_share=0, **limits):
        inputs = PlanningInput(notes, (), queued, skipped or {}, set(asked))
        policy = Policy(request.param, double_share=double_share)
        return plan_round(inputs, team, policy, **{"learner": learner()} | limits)

    return planned


def test_the_same_seed_gives_the_same_plan(plan):
    first, second = (plan(notes_with(3, 20), max_jobs=8, seed=5) for _ in range(2))
    assert first == second
    assert len(first.jobs) == 8
    assert first.wait_reason is WaitReason.ROUND_SIZE


@pytest.mark.parametrize("trusted", [0, 1, 19])
def test_every_unlabelled_note_gets_one_owner(plan, trusted):
    notes = notes_with(trusted, 20)
    planned = plan(notes)
    labelled = [job.note_id for job in planned.jobs if job.purpose is Purpose.LABEL]
    assert sorted(labelled) == [note.id for note in notes[trusted:]]
    assert (planned.waiting, planned.wait_reason) == (0, WaitReason.POOL)


def test_nothing_is_planned_without_notes_people_or_money(plan):
    notes = notes_with(0, 20)
    assert plan([]).jobs == plan(answers(20)).jobs == ()
    assert plan(notes, Team(())).wait_reason is WaitReason.NOBODY_SUITS
    broke = plan(notes, spend=0)
    assert (broke.jobs, broke.waiting, broke.wait_reason) == ((), 20, WaitReason.MONEY)


def test_odd_notes_and_volunteers_are_planned_for(plan):
    notes = [Document(str(n), text) for n, text in enumerate(["", " \r\n", "x", "🤒 \ud800"])]
    assert len(plan(notes, team_of("ana", per_task=0), spend=0).jobs) == 4
    assert len(plan(notes, learner=None).jobs) == 4


@pytest.mark.parametrize("short_queues", [False, True])
def test_unequal_capacities_hold_and_the_plan_says_why_the_rest_wait(plan, short_queues):
    team = Team((Annotator("ana", 60, capacity=2), Annotator("bo", 60, capacity=5)))
    planned = plan(notes_with(0, 10), team, short_queues=short_queues)
    assert labelling(planned) == {"ana": 2, "bo": 5}
    assert (planned.waiting, planned.wait_reason) == (3, WaitReason.CAPACITY)


def test_a_second_opinion_goes_to_someone_else_and_only_once(plan):
    notes = notes_with(0, 10)
    notes[7] = replace(notes[7], annotations={"ana": answers()[7].spans})
    asked = {notes[7].id}
    (job,) = plan(notes, asked=asked, max_jobs=1).jobs
    assert (job.note_id, job.annotator, job.purpose) == (notes[7].id, "bo", Purpose.SECOND_OPINION)
    for later in (
        plan(notes, team_of(*NAMES), asked=asked, queued=[job]),
        plan(notes, team_of("ana"), asked=asked),
    ):
        assert notes[7].id not in {job.note_id for job in later.jobs}


def test_untouched_skipped_and_submitted_empty_are_three_states(plan):
    notes = [
        Document("A", "fever"),
        Document("B", "cough"),
        Document("C", "well", annotations={"ana": ()}),
    ]
    owners = {job.note_id: job.annotator for job in plan(notes, skipped={"B": {"ana"}}).jobs}
    assert owners.keys() == {"A", "B"}
    assert owners["B"] == "bo"
    assert plan(notes, skipped={"B": {"ana", "bo"}}).wait_reason is WaitReason.NOBODY_SUITS


def test_a_job_explains_itself_without_quoting_the_note(plan):
    notes = notes_with(3, 20)
    for job in plan(notes, max_jobs=8).jobs:
        chosen = job.evidence.candidates[0]
        assert (chosen.annotator, chosen.cost) == (job.annotator, job.estimated_cost)
        assert job.annotator in job.reason
        assert job.reason.replace("±", "").isascii()  # the notes are in Chinese
        assert {key for key, _ in job.evidence.neighbours} <= {note.id for note in notes[:3]}


def test_the_asked_share_of_notes_is_labelled_twice(plan):
    jobs = plan(notes_with(0, 20), double_share=0.25).jobs
    assert Counter(Counter(job.note_id for job in jobs).values()) == {1: 15, 2: 5}


@pytest.mark.parametrize("policy", [Policy("best"), Policy(quality_floor=80)])
def test_a_policy_that_makes_no_sense_is_refused(policy):
    with pytest.raises(InputError, match=r"'best': use value, cqaal|from 0 to 1, not 80"):
        plan_round(PlanningInput([]), TEAM, policy)


@some.composite
def rounds(draw):
    subsets = some.sets(some.sampled_from(NAMES))
    notes, queued, skipped = [], [], {}
    for answer in answers()[: draw(some.integers(1, 14))]:
        done = draw(subsets) if draw(some.booleans()) else set()
        note = replace(
            answer,
            spans=draw(some.sampled_from([None, None, answer.spans])),
            annotations={name: answer.spans[draw(some.integers(0, 3)) :] for name in sorted(done)},
            seconds={n: draw(some.sampled_from([0, 40, 1e7])) for n in sorted(done)[1:]},
            eligible=draw(some.none() | subsets.map(tuple)),
        )
        notes.append(note)
        skipped[note.id] = draw(some.sampled_from([set(), set(), {"ana"}]))
        if "bo" not in done and draw(some.integers(0, 4)) == 4:
            queued.append(Job(note.id, "bo", estimated_cost=0.7))
    prices = some.sampled_from([(30, None), (200, None), (None, 0.5), (None, 0)])
    capacities = some.none() | some.integers(0, 5)
    people = tuple(Annotator(name, *draw(prices), draw(capacities)) for name in NAMES)
    shares = some.sampled_from([0, 0.3, 0.85])
    policy = Policy(
        draw(some.just("value") | some.sampled_from(STRATEGIES)),
        draw(some.sampled_from(Objective)),
        quality_floor=draw(shares),
        minimum_share=draw(shares) / 3,
        double_share=draw(shares),
    )
    money = some.none() | some.floats(0, 20)
    asked = {note.id for note in draw(some.lists(some.sampled_from(notes), max_size=2))}
    return (
        PlanningInput(notes, (), queued, skipped, asked),
        Team(people, draw(money)),
        policy,
        draw(money),
    )


@settings(max_examples=80)
@given(rounds(), some.none() | some.integers(0, 6), some.booleans())
def test_no_limit_is_ever_passed(case, max_jobs, short_queues):
    inputs, team, policy, spend = case
    limits = {"spend": spend, "max_jobs": max_jobs, "short_queues": short_queues}
    jobs = plan_round(inputs, team, policy, learner=learner(), features=features(), **limits).jobs
    held = [*inputs.queued, *jobs]
    cost = sum(job.estimated_cost for job in held)
    if jobs:
        assert spend is None or cost <= spend + 1e-9
        assert team.budget is None or cost + money_spent(inputs.notes, team) <= team.budget + 1e-9
    assert max_jobs is None or len(jobs) <= max_jobs
    assert len({(job.note_id, job.annotator) for job in held}) == len(held)
    notes = {note.id: note for note in inputs.notes}
    capacity = {annotator.name: annotator.capacity for annotator in team.annotators}
    has_trusted = any(note.spans is not None for note in inputs.notes)
    for job in jobs:
        note, name = notes[job.note_id], job.annotator
        assert capacity[name] is None or sum(j.annotator == name for j in held) <= capacity[name]
        assert note.allows(name)
        assert name not in {*note.annotations, *inputs.skipped[note.id]}
        if job.purpose is Purpose.LABEL:
            assert not note.is_labelled
        if job.purpose is Purpose.CALIBRATION:
            assert note.spans is not None
        elif has_trusted:
            assert job.evidence.candidates[0].quality >= policy.quality_floor - 1e-6


@settings(max_examples=25)
@given(some.sampled_from(STRATEGIES), some.floats(0, 1 / 3), some.integers(1, 30))
def test_everyone_gets_the_minimum_share_whatever_their_rate(strategy, share, count):
    team = Team(tuple(Annotator(name, 10 ** (n + 1)) for n, name in enumerate(NAMES)))
    policy, known = (
        Policy(strategy, minimum_share=share),
        {"learner": learner(), "features": features()},
    )
    assigned = labelling(
        plan_round(PlanningInput(notes_with()), team, policy, max_jobs=count, **known)
    )
    assert assigned.total() == count
    assert min(assigned[name] for name in NAMES) >= int(share * count)
