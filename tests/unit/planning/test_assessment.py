from dataclasses import replace

import pytest

from cqaal.corpus import Document, Span, score_spans
from cqaal.planning.assessment import Prices, money_spent
from cqaal.planning.team import Annotator, Team
from cqaal.quality.aggregation import merge_annotations, training_examples
from cqaal.simulated_annotators import Errors, usual_seconds
from tests.support.planning import CARELESS, Project, answers, labelling, learner, person


def true_f1(annotator):
    marked = [annotator.annotate(note).spans for note in answers()]
    return score_spans([note.spans for note in answers()], marked).overall.f1 / 100


def test_calibration_finds_each_persons_f1_within_its_spread():
    people = (
        person("good"),
        person("fair", errors=Errors(0.1, 0.05, 0.05)),
        person("poor", errors=CARELESS),
    )
    found = Project(*people, trusted=30).calibrated(30).assessed()
    for each in people:
        skill = found[each.name].skill
        assert skill.mean == pytest.approx(true_f1(each), abs=2.5 * skill.spread)
        assert skill.spread < 0.06


def test_one_perfect_note_proves_little_and_a_newcomer_is_taken_for_the_team():
    project = Project(
        person("lucky", errors=Errors()), person("known", errors=Errors(0.3)), person("new")
    )
    project.work("known", *project.ids[:12])
    shortest = min(project.ids[:12], key=lambda key: len(project.answers[key].spans) or 99)
    found = project.work("lucky", shortest).assessed()
    assert found["lucky"].skill.mean < 0.97
    assert found["new"].skill.spread > found["lucky"].skill.spread > found["known"].skill.spread
    assert not found["new"].tested
    assert 0.75 < found["new"].skill.mean < found["lucky"].skill.mean


def test_skill_differs_by_label():
    specialist = person(
        "ana", errors=CARELESS, specialties=frozenset(["symptom"]), specialty_errors=0
    )
    by_label = (
        Project(specialist, person("bo"), trusted=40).calibrated(40).assessed()["ana"].by_label
    )
    assert by_label["symptom"].mean > by_label["body"].mean + 0.1


def test_people_are_told_apart_with_no_trusted_answer_and_no_shared_note():
    project = Project(person("a"), person("b"), person("poor", errors=CARELESS), trusted=0)
    for turn, name in enumerate(project.people):
        project.work(name, *project.ids[turn:75:3])
    found = project.assessed()
    assert min(found["a"].skill.mean, found["b"].skill.mean) > found["poor"].skill.mean + 0.15


def test_recent_work_counts_more():
    def after(order):
        project = Project(person("ana"), trusted=40)
        for key, errors in zip(project.ids, order, strict=False):
            project.people["ana"] = person("ana", errors=errors)
            project.work("ana", key)
        return project.assessed()["ana"].skill.mean

    improving = [CARELESS] * 20 + [Errors()] * 20
    assert after(improving) > after(improving[::-1]) + 0.1


@pytest.mark.parametrize("pre_annotated", [True, False])
def test_someone_who_only_presses_submit_is_noticed_benched_and_not_learned_from(pre_annotated):
    project = Project(
        person("ana", 90), person("idle", 10, Errors(1), acceptance=1, habitual=1), trusted=0
    )
    for number, key in enumerate(project.ids[:20]):
        shown = learner().tag([project.answers[key].text])[0] if pre_annotated else ()
        project.work(("ana", "idle")[number % 2], key, shown=shown)
    found = project.assessed()
    assert (found["ana"].accepts_everything, found["idle"].accepts_everything) == (False, True)
    assert set(labelling(project.plan(max_jobs=15))) == {"ana"}
    weights = [e.weight for e in training_examples(project.inputs.notes, project.history)]
    assert max(weights[1::2]) < 0.1 * min(weights[::2])


def test_someone_benched_for_idling_gets_a_second_chance_and_never_stalls_a_project():
    project = Project(person("ana"), person("idle", errors=Errors(1)))
    project.work("idle", *project.ids[:5]).work("ana", *project.ids[6:40])
    assert "idle" not in {job.annotator for job in project.plan(max_jobs=6).jobs}
    jobs = project.work("ana", *project.ids[40:60]).plan(max_jobs=6).jobs
    assert [job.purpose for job in jobs if job.annotator == "idle"] == ["calibration"]
    project.team = Team(project.team.annotators[1:])
    assert labelling(project.plan(max_jobs=6))["idle"] > 0


def test_someone_who_returns_blanks_does_not_change_what_is_expected_of_the_others():
    people = person("ana"), person("bo"), person("new"), person("idle", errors=Errors(1))
    project = Project(*people)
    before = project.work("ana", *project.ids[:6]).work("bo", *project.ids[:6]).assessed()
    after = project.work("idle", *project.ids[:6]).assessed()
    assert after["idle"].accepts_everything
    for name in ("ana", "bo", "new"):
        assert after[name].skill == pytest.approx(before[name].skill, abs=0.005)


def test_unmarked_notes_that_were_submitted_unread_are_labelled_again_first():
    project = Project(person("ana"), person("idle", errors=Errors(1))).calibrated(6)
    blanks = [key for key in project.ids[20:30] if project.answers[key].spans][:4]
    jobs = project.work("idle", *blanks, shown=()).plan(max_jobs=4).jobs
    assert {(job.note_id, job.annotator, job.purpose) for job in jobs} == {
        (key, "ana", "second-opinion") for key in blanks
    }
    project.work("ana", *blanks)
    assert not {job.note_id for job in project.plan(max_jobs=4).jobs} & set(blanks)


def test_leaving_right_pre_annotations_alone_is_not_idling():
    project = Project(person("ana", errors=Errors()), person("bo", errors=Errors()))
    for number, key in enumerate(project.ids[:60]):
        project.work(("ana", "bo")[number % 2], key, shown=project.answers[key].spans)
    assert not any(each.accepts_everything for each in project.assessed().values())


@pytest.mark.parametrize("odd", [{}, {"slow": 36_000.0}, {"slow": 0.0}, {"slow": float("inf")}])
def test_pace_is_learned_despite_missing_times_and_tabs_left_open(odd):
    project = Project(person("quick", pace=0.5), person("slow", pace=2)).calibrated()
    for key in project.ids[:3]:
        project.notes[key] = replace(project.notes[key], seconds=odd)
    note, prices = answers()[50], Prices(project.inputs)
    usual = usual_seconds(note)
    for each in project.people.values():
        cost = prices.of(note.text, each.terms)
        assert cost == pytest.approx(each.terms.price(each.pace * usual), rel=0.3)
    assert prices.of(note.text, Annotator("slow", per_task=1.5)) == 1.5


def test_money_spent_is_time_at_the_rate_with_a_tab_left_open_at_the_usual_time():
    team = Team((Annotator("ana", 3600), Annotator("bo", per_task=2)))
    done = {"ana": (), "bo": (), "gone": ()}
    note = Document("1", "x " * 50, annotations=done, seconds={"ana": 40, "gone": 40})
    assert money_spent([note], team) == 42
    assert money_spent([replace(note, seconds={"ana": 1e6})], team) == pytest.approx(25 + 2, abs=5)


def test_one_skilled_person_outvotes_two_careless_ones_who_agree():
    project = Project(
        person("good"), *(person(name, errors=CARELESS) for name in "xy")
    ).calibrated()
    right, wrong = (Span(0, 2, "symptom"),), (Span(0, 1, "body"), Span(4, 6, "exam"))
    disputed = Document("d", "头晕三天未愈", annotations={"x": wrong, "y": wrong, "good": right})
    assert merge_annotations([*project.inputs.notes, disputed])[-1].spans == right


def test_merging_equals_beats_each_of_them_and_keeps_trusted_answers():
    people = [person(name, errors=Errors(0.1, 0.05, 0.05, 0.05)) for name in "abc"]
    project = Project(*people, trusted=5).calibrated(60)
    merged = merge_annotations(project.inputs.notes)
    assert [note.id for note in merged] == project.ids[:60]
    assert [note.spans for note in merged[:5]] == [note.spans for note in answers()[:5]]
    f1 = score_spans([n.spans for n in answers()[:60]], [n.spans for n in merged]).overall.f1
    assert f1 / 100 > max(map(true_f1, people)) + 0.04


def test_only_labelled_notes_are_trained_on_with_their_authors_skill():
    project = Project(person("good"), person("poor", errors=CARELESS)).calibrated()
    project.work("good", *project.ids[20:25]).work("poor", *project.ids[25:30])
    empty = Document("empty", "无", annotations={"good": ()})
    examples = training_examples([*project.inputs.notes, empty], project.history)
    assert len(examples) == 23
    assert examples[-1].spans == ()
    assert examples[0].quality > examples[12].quality > examples[17].quality + 0.1


def test_a_word_takes_as_long_as_a_chinese_character_however_it_is_spelled():
    prices = Prices(Project(person("ana"), trusted=0).inputs)
    assert prices.seconds("pneumothorax " * 100) == prices.seconds("胸" * 100) == pytest.approx(55)
