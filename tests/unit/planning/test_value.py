"""The default strategy: which notes, which people, and which checks."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from cqaal.corpus import Document
from cqaal.corpus.invented import invented_notes
from cqaal.planning.jobs import Job, Objective, PlanningInput, Policy, Purpose, Reason, WaitReason
from cqaal.planning.pool_features import extract_features
from cqaal.planning.round import plan_round
from cqaal.planning.team import Annotator, Team
from cqaal.simulated_annotators import Errors
from tests.support.planning import (
    CARELESS,
    Project,
    answers,
    labelling,
    learner,
    notes_with,
    person,
    team_of,
)

CORPUS = Policy(objective=Objective.CORPUS)
LOOKALIKES = [Document(f"bp{n}", f"BP {100 + n}/{60 + n}, no edema") for n in range(50)]
DISTINCT = [
    Document(f"other{n}", text)
    for n, text in enumerate(
        [
            "Crushing chest pain since dawn",
            "Started amoxicillin for otitis media",
            "MRI shows a torn left meniscus",
            "Itchy rash on both forearms",
            "Denies fever, chills or night sweats",
        ]
    )
]


def plan_for(notes, queued=(), team=None, strategy="value", **limits):
    inputs = PlanningInput(notes, queued=queued)
    return plan_round(inputs, team or team_of("ana"), Policy(strategy), **limits)


def has_lookalikes_as_a_minority(jobs):
    """They are most of the pool, so chance would make them most of the jobs."""
    return 0 < sum(job.note_id.startswith("bp") for job in jobs) < len(jobs) / 2


@pytest.mark.parametrize("has_model", [False, True])
def test_lookalikes_do_not_fill_a_batch(has_model):
    jobs = plan_for(
        LOOKALIKES + DISTINCT, max_jobs=5, learner=learner() if has_model else None
    ).jobs
    assert len(jobs) == 5
    assert has_lookalikes_as_a_minority(jobs)


def test_a_rare_note_is_not_read_twice_while_others_wait():
    twin = replace(DISTINCT[0], id="twin")
    jobs = plan_for([twin, *DISTINCT], max_jobs=5).jobs
    assert len({"twin", DISTINCT[0].id} & {job.note_id for job in jobs}) == 1


@pytest.mark.parametrize(("parent", "first"), [(None, "long"), ("note", "short")])
def test_of_two_notes_that_teach_as_much_for_their_time_the_longer_comes_first(parent, first):
    def words(count, letter):
        return " ".join(f"{letter}{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(count))

    # The repeats teach nothing, and make the longer note slightly less informative by the second.
    texts = {"short": words(40, "s"), "long": words(160, "l") + " x" * 120}
    notes = [Document(name, text, parent=parent) for name, text in texts.items()]
    assert plan_for(notes, team=Team((Annotator("ana", 60),))).jobs[0].note_id == first


def test_lookalikes_do_not_fill_a_queue_one_note_at_a_time():
    queued = []
    for _ in range(5):
        queued += plan_for(LOOKALIKES + DISTINCT, queued, max_jobs=1).jobs
    assert len(queued) == 5
    assert has_lookalikes_as_a_minority(queued)


def test_a_pool_of_thousands_is_handed_out_whole():
    notes = [Document(f"n{n}", f"Bed {n}") for n in range(2500)]
    assert sorted(job.note_id for job in plan_for(notes).jobs) == sorted(n.id for n in notes)


@pytest.mark.parametrize("strategy", ["value", "cqaal", "certain"])
def test_with_no_model_the_first_batch_is_varied_and_marked_as_a_cold_start(strategy):
    jobs = plan_for(LOOKALIKES[:25] + DISTINCT, strategy=strategy, max_jobs=6).jobs
    assert len(jobs) == 6
    assert has_lookalikes_as_a_minority(jobs)
    assert all(job.evidence.cold_start and job.reason.startswith("Cold start") for job in jobs)


def test_a_model_is_used_before_there_is_any_label():
    notes = notes_with(0, 100)
    features = extract_features(notes, learner())
    uncertainty = dict(zip(features.ids, features.uncertainty.entropy, strict=True))
    guided, cold = (plan_for(notes, max_jobs=10, learner=each).jobs for each in (learner(), None))
    assert not any(job.evidence.cold_start for job in guided)
    assert sum(uncertainty[job.note_id] for job in guided) > sum(
        uncertainty[job.note_id] for job in cold
    )


def test_pool_features_are_reused_reading_only_the_new_notes():
    class Counting:
        labels, read = learner().labels, 0

        def predict(self, texts):
            self.read += len(texts)
            return learner().predict(texts)

    notes, counting = notes_with(0, 30), Counting()
    stale = extract_features(notes[:25], learner())
    reused = plan_for(notes[5:], max_jobs=5, learner=counting, features=stale)
    fresh = plan_for(notes[5:], max_jobs=5, learner=learner())
    assert counting.read == 5
    assert [job.note_id for job in reused.jobs] == [job.note_id for job in fresh.jobs]


def test_a_long_pool_is_read_with_progress_and_each_note_as_if_alone():
    notes, steps = [replace(n, text=n.text * (20_000 // len(n.text))) for n in answers(30)], []
    whole = extract_features(notes, learner(), lambda *step: steps.append(step))
    assert len(steps) > 1
    assert steps[-1] == (30, 30)
    for row in (0, 15, 29):
        alone = extract_features([notes[row]], learner())
        assert whole.ids[row] == notes[row].id
        assert abs(whole.phrases.matrix[[row]] - alone.phrases.matrix).max() < 1e-4


@pytest.mark.parametrize(
    "limits", [{"spend": 15}, {"capacity": dict.fromkeys("abc", 2), "short_queues": True}]
)
def test_a_first_round_calibrates_everyone_and_buys_labels_from_everyone(limits):
    jobs = Project(person("a", 30), person("b", 60), person("c", 90)).plan(**limits).jobs
    for purpose in (Purpose.CALIBRATION, Purpose.LABEL):
        assert {job.annotator for job in jobs if job.purpose is purpose} == set("abc")


def test_of_two_equally_accurate_people_the_cheaper_gets_the_work():
    project = Project(person("dear", 150, Errors()), person("cheap", 50, Errors())).calibrated()
    shares = labelling(project.plan(max_jobs=10))
    assert shares["cheap"] > 2 * shares["dear"]
    full = {"capacity": {"cheap": 2, "dear": 3}}
    assert labelling(project.plan(**full)) == {"cheap": 2, "dear": 3}
    assert labelling(project.plan(**full, short_queues=True)) == {"cheap": 2}


@pytest.fixture
def uneven():
    return Project(person("good", 90), person("poor", 20, CARELESS)).calibrated()


@pytest.mark.parametrize("short_queues", [False, True])
def test_a_careless_person_is_not_fed_because_the_good_one_is_full(uneven, short_queues):
    planned = uneven.plan(capacity={"good": 3}, short_queues=short_queues)
    assert labelling(planned) == {"good": 3}
    assert planned.wait_reason is WaitReason.CAPACITY


def test_a_careless_person_gets_what_only_they_may_see_unless_there_is_a_floor(uneven):
    only = uneven.ids[40]
    uneven.notes[only] = replace(uneven.notes[only], eligible=("poor",))
    assert labelling(uneven.plan())["poor"] == 1
    floored = uneven.plan(Policy(quality_floor=0.8))
    assert (floored.waiting, floored.wait_reason) == (1, WaitReason.NOBODY_SUITS)


def test_a_floor_does_not_shut_out_people_who_cannot_be_tested():
    assert Project(person("ana"), trusted=0).plan(Policy(quality_floor=0.95), max_jobs=3).jobs


def test_a_skipped_note_goes_to_a_colleague_before_any_other(uneven):
    dull = min(uneven.ids[12:], key=lambda key: len(uneven.notes[key].text))
    inputs = replace(uneven.inputs, skipped={dull: {"poor"}})
    first, *rest = plan_round(inputs, uneven.team, Policy(), max_jobs=5, learner=learner()).jobs
    assert (first.note_id, first.annotator, first.purpose) == (dull, "good", Purpose.LABEL)
    assert first.evidence.causes == (Reason.SKIPPED,)
    assert dull not in {job.note_id for job in rest}


def test_a_poor_first_rating_is_not_final():
    project = Project(person("steady"), person("unlucky", errors=Errors(0.8, 0.3)))
    project.work("steady", *project.ids[:4]).work("unlucky", project.ids[0])
    project.people["unlucky"] = person("unlucky")
    before = project.assessed()["unlucky"].skill.mean
    project.work("steady", *project.ids[20:40])
    assert "unlucky" not in {job.annotator for job in project.plan(max_jobs=5).jobs}
    planned = project.work("steady", *project.ids[40:75]).plan(max_jobs=5)
    assert [j.purpose for j in planned.jobs if j.annotator == "unlucky"] == [Purpose.CALIBRATION]
    project.carry_out(planned)
    assert project.assessed()["unlucky"].skill.mean > before + 0.05


def test_a_repeated_passage_is_bought_once():
    passages = [replace(DISTINCT[0], id=f"{n}#0-30", parent=str(n)) for n in range(3)]
    assert len(plan_for(passages).jobs) == 1
    passages[1] = replace(passages[1], annotations={"ana": ()})
    assert not plan_for(passages).jobs


def test_specialists_get_their_own_kind_of_note():
    kinds = {"zh": answers()[:40], "en": invented_notes(40, "en")}
    homes = {name: frozenset(note.id for note in notes) for name, notes in kinds.items()}
    people = [person(n, 60, CARELESS, home_ground=homes[n], specialty_errors=0) for n in kinds]
    corpus = [note for pair in zip(*kinds.values(), strict=True) for note in pair]
    jobs = Project(*people, trusted=20, corpus=corpus).calibrated(20).plan().jobs
    for name, home in homes.items():
        given = Counter(job.annotator for job in jobs if job.note_id in home)
        assert given[name] > 2 * (given.total() - given[name])


def test_shares_work_out_over_many_small_rounds():
    project = Project(person("cheap", 20), person("dear", 200)).calibrated(2)
    policy = Policy(minimum_share=0.2, double_share=0.1)
    for _ in range(25):
        project.carry_out(project.plan(policy, max_jobs=2))
    done = Counter(job.annotator for job in project.done)
    assert policy.minimum_share * done.total() - 2 <= done["dear"] < done["cheap"]  # a round behind
    opinions = [len(n.annotations) for n in project.notes.values() if n.spans is None]
    twice, once = opinions.count(2), opinions.count(1)
    assert twice == pytest.approx(policy.double_share * (once + twice), abs=2)


def test_the_work_leaves_someone_who_declines():
    faults = Errors(0.02, 0.01, 0.01, 0.02)
    people = (
        person("tiring", 40, faults, declines_after=25, decline=12),
        person("steady", 80, faults),
    )
    shares = np.zeros((10, 8))  # by seed and round, as one project's estimates waver
    for seed, rounds in enumerate(shares):
        project = Project(*(replace(each, seed=seed) for each in people)).calibrated(6)
        for number in range(len(rounds)):
            project.carry_out(planned := project.plan(max_jobs=12))
            rounds[number] = labelling(planned)["tiring"] / labelling(planned).total()
    before, after = shares[:, 0].mean(), shares[:, 4:].mean()
    assert before > 1 / 2  # she is the cheaper
    assert after < before / 2


def test_a_corpus_gets_every_note_labelled_and_as_well_as_the_money_allows():
    project = Project(person("good"), person("fair", errors=Errors(0.2, 0.05))).calibrated()
    project.team = Team((Annotator("good", per_task=3), Annotator("fair", per_task=1)))
    pool = sum(not note.is_labelled for note in project.notes.values())
    assert labelling(project.plan(CORPUS, spend=3 * pool)) == {"good": pool}
    assert labelling(project.plan(CORPUS, spend=pool)) == {"fair": pool}
    between = labelling(project.plan(CORPUS, spend=2 * pool))  # which pays each for half
    assert between.total() == pytest.approx(pool, abs=1)
    assert between["good"] == pytest.approx(pool / 2, rel=0.15)
    for_a_model = labelling(project.plan(spend=pool))
    assert for_a_model["good"] > for_a_model["fair"]


def test_queued_work_counts_against_the_money():
    notes = notes_with(0, 20)
    queued = [Job(note.id, "ana", estimated_cost=1) for note in notes[:4]]
    assert len(plan_for(notes, queued, spend=10).jobs) == 6
    notes[5] = replace(notes[5], annotations={"ana": answers()[5].spans})
    assert len(plan_for(notes, queued, replace(team_of("ana"), budget=8), spend=10).jobs) == 3
