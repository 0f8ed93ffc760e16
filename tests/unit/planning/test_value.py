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


def lookalikes_in(jobs):
    return sum(job.note_id.startswith("bp") for job in jobs)


@pytest.mark.parametrize("has_model", [False, True])
def test_lookalikes_do_not_fill_a_batch(has_model):
    jobs = plan_for(
        LOOKALIKES + DISTINCT, max_jobs=5, learner=learner() if has_model else None
    ).jobs
    assert (len(jobs), lookalikes_in(jobs)) == (5, 2)


def test_a_rare_note_is_not_read_twice_while_others_wait():
    twin = replace(DISTINCT[0], id="twin")
    jobs = plan_for([twin, *DISTINCT], max_jobs=5).jobs
    assert len({"twin", DISTINCT[0].id} & {job.note_id for job in jobs}) == 1


def test_of_two_notes_that_teach_as_much_for_their_time_the_longer_comes_first():
    def words(count, letter):
        return " ".join(f"{letter}{chr(97 + n // 26)}{chr(97 + n % 26)}" for n in range(count))

    # The spaces teach nothing, and make the longer note a slightly worse buy by the second.
    notes = [Document("short", words(40, "s")), Document("long", words(160, "l") + " " * 200)]
    team = Team((Annotator("ana", 60),))
    first, second = plan_for(notes, team=team).jobs
    assert first.note_id == "long"
    assert first.evidence.informativeness / first.estimated_cost < (
        second.evidence.informativeness / second.estimated_cost
    )


def test_lookalikes_do_not_fill_a_queue_one_top_up_at_a_time():
    queued = []
    for _ in range(5):
        queued += plan_for(LOOKALIKES + DISTINCT, queued, max_jobs=1).jobs
    assert lookalikes_in(queued) == 2


def test_a_pool_larger_than_the_shortlist_is_handed_out_whole(monkeypatch):
    monkeypatch.setattr("cqaal.planning.strategies.value._SHORTLIST", 8)
    monkeypatch.setattr("cqaal.planning.strategies.value._PICKS_PER_SHORTLIST", 3)
    jobs = plan_for(LOOKALIKES + DISTINCT).jobs
    assert sorted(job.note_id for job in jobs) == sorted(n.id for n in LOOKALIKES + DISTINCT)


@pytest.mark.parametrize(("strategy", "lookalikes"), [("value", 2), ("cqaal", 1), ("certain", 1)])
def test_with_no_model_the_first_batch_is_varied_and_marked_as_a_cold_start(strategy, lookalikes):
    jobs = plan_for(LOOKALIKES[:25] + DISTINCT, strategy=strategy, max_jobs=6).jobs
    assert (len(jobs), lookalikes_in(jobs)) == (6, lookalikes)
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


def test_a_survey_is_reused_reading_only_the_new_notes():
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


def test_a_survey_in_batches_reports_progress_and_finds_the_same(monkeypatch):
    whole, steps = extract_features(answers(30), learner()), []
    monkeypatch.setattr("cqaal.planning.pool_features._CHARACTERS_AT_ONCE", 700)
    batched = extract_features(answers(30), learner(), lambda *step: steps.append(step))
    assert len(steps) > 2
    assert steps[-1] == (30, 30)
    assert abs(batched.phrases.matrix - whole.phrases.matrix).max() < 1e-5


@pytest.mark.parametrize(
    "limits", [{"spend": 15}, {"capacity": dict.fromkeys("abc", 2), "short_queues": True}]
)
def test_a_first_round_calibrates_everyone_and_buys_labels_from_everyone(limits):
    jobs = Project(person("a", 30), person("b", 60), person("c", 90)).plan(**limits).jobs
    for purpose in (Purpose.CALIBRATION, Purpose.LABEL):
        assert {job.annotator for job in jobs if job.purpose is purpose} == set("abc")


def test_of_two_equally_accurate_people_the_cheaper_gets_the_work():
    project = Project(person("dear", 150, Errors()), person("cheap", 50, Errors())).calibrated()
    assert labelling(project.plan(max_jobs=10))["cheap"] >= 9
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


def test_a_careless_persons_notes_are_bought_again_once_that_is_the_best_buy(uneven):
    uneven.work("poor", *uneven.ids[12:140])
    again = [job for job in uneven.plan(max_jobs=20).jobs if Reason.DOUBTFUL in job.evidence.causes]
    assert {(job.annotator, job.purpose) for job in again} == {("good", Purpose.SECOND_OPINION)}


def test_specialists_get_their_own_kind_of_note():
    kinds = {"zh": answers()[:40], "en": invented_notes(40, "en")}
    homes = {name: frozenset(note.id for note in notes) for name, notes in kinds.items()}
    people = [person(n, 60, CARELESS, home_ground=homes[n], specialty_errors=0) for n in kinds]
    corpus = [note for pair in zip(*kinds.values(), strict=True) for note in pair]
    jobs = Project(*people, trusted=20, corpus=corpus).calibrated(20).plan().jobs
    assert sum(job.note_id in homes[job.annotator] for job in jobs) >= 0.9 * len(jobs) > 0


def test_shares_work_out_over_many_small_rounds():
    project = Project(person("cheap", 20), person("dear", 200)).calibrated(2)
    for _ in range(25):
        project.carry_out(project.plan(Policy(minimum_share=0.2, double_share=0.1), max_jobs=2))
    done = Counter(job.annotator for job in project.done)
    causes = Counter(cause for job in project.done for cause in job.evidence.causes)
    assert 8 <= done["dear"] <= 16
    assert (
        3 <= sum(len(n.annotations) == 2 and n.spans is None for n in project.notes.values()) <= 6
    )
    assert causes[Reason.SPOT_CHECK] + causes[Reason.CLOSE_CALL] <= 10


def test_spot_checks_keep_coming_and_use_second_opinions_when_trusted_notes_run_out():
    project = Project(person("cheap", 20), person("dear", 200), trusted=3).calibrated(2)
    project.work("dear", *project.ids[3:8])
    checks = [j for j in project.plan(max_jobs=70).jobs if Reason.SPOT_CHECK in j.evidence.causes]
    assert [job.purpose for job in checks[:2]] == [Purpose.CALIBRATION, Purpose.SECOND_OPINION]
    assert len(checks) <= 6


def test_the_work_leaves_someone_who_declines():
    faults = Errors(0.02, 0.01, 0.01, 0.02)
    people = (
        person("tiring", 40, faults, declines_after=25, decline=12),
        person("steady", 80, faults),
    )
    shares = np.zeros((10, 8))  # by seed and round, as one campaign's estimates waver
    for seed, rounds in enumerate(shares):
        project = Project(*(replace(each, seed=seed) for each in people)).calibrated(6)
        for number in range(len(rounds)):
            project.carry_out(planned := project.plan(max_jobs=12))
            rounds[number] = labelling(planned)["tiring"] / labelling(planned).total()
    assert shares[:, 0].mean() > 0.5
    assert shares[:, 4:].mean() < 0.15


def test_a_corpus_gets_every_note_labelled_and_as_well_as_the_money_allows():
    project = Project(person("good"), person("fair", errors=Errors(0.2, 0.05))).calibrated()
    project.team = Team((Annotator("good", per_task=3), Annotator("fair", per_task=1)))
    assert labelling(project.plan(CORPUS, spend=3 * 138)) == {"good": 138}
    assert labelling(project.plan(CORPUS, spend=138)) == {"fair": 138}
    between = labelling(project.plan(CORPUS, spend=2 * 138))
    assert between.total() >= 137
    assert 60 <= between["good"] <= 70
    assert labelling(project.plan(spend=138)).total() <= 50  # a model wants fewer and better


def test_queued_work_counts_against_the_money():
    notes = notes_with(0, 20)
    queued = [Job(note.id, "ana", estimated_cost=1) for note in notes[:4]]
    assert len(plan_for(notes, queued, spend=10).jobs) == 6
    notes[5] = replace(notes[5], annotations={"ana": answers()[5].spans})
    assert len(plan_for(notes, queued, replace(team_of("ana"), budget=8), spend=10).jobs) == 3


def test_people_who_make_faults_share_the_work_though_one_is_the_better_buy():
    faults = Errors(0.08, 0.04, 0.03, 0.05)
    rates = {"a": 50, "b": 60, "c": 70}
    people = [person(name, rate, faults, habitual=0) for name, rate in rates.items()]
    shares = labelling(Project(*people).calibrated().plan(max_jobs=60))
    assert len(shares) == 3
    assert max(shares.values()) < 0.7 * shares.total()
