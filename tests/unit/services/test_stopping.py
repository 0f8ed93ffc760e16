"""A score from a handful of notes halts no project, and holds no model back."""

import pytest

from cqaal.corpus import Score, Scores
from cqaal.domain import fitting
from cqaal.domain.versions import ModelVersion, Scoring
from cqaal.planning.jobs import WaitReason
from cqaal.taggers import NGRAM_MODEL, Example, train
from tests.support.projects import ANA, NOTES, ungrouped, unlabelled


def wait_reason_of(live, **rules):
    live.set(**rules)
    live.add(unlabelled(NOTES[100:]))
    live.hire(ANA)
    live.assign()
    return None if live.queue(ANA) else live.status.project.waiting_reason


@pytest.mark.parametrize(("notes", "halt"), [(1, None), (10, None), (30, WaitReason.TARGET)])
def test_a_target_needs_enough_notes(live, notes, halt):
    live.add(ungrouped(NOTES[:30]))
    live.add(ungrouped(NOTES[30 : 30 + notes]), evaluation=True)
    live.catch_up()
    assert live.status.published.scores.overall.f1 > 50
    assert wait_reason_of(live, target_f1=5) == halt


def test_a_target_is_not_reached_by_a_score_that_may_be_luck(live):
    live.add(ungrouped(NOTES[:30]))
    live.add(ungrouped(NOTES[30:60]), evaluation=True)
    live.catch_up()
    assert wait_reason_of(live, target_f1=live.status.published.scores.overall.f1 - 0.5) is None


@pytest.mark.parametrize(
    ("basis", "halt"),
    [({}, None), ({"scored_notes": 40, "f1_lower_bound": 85}, WaitReason.PLATEAU)],
    ids=["on unknown notes", "on enough notes"],
)
def test_a_plateau_needs_enough_notes(live, basis, halt):
    with live.context.writing() as repo:
        for number in range(1, 20):
            version = ModelVersion(
                name=f"v{number}",
                created=live.clock(),
                fingerprint="",
                pre_annotator="bigru-crf",
                spent=10 * number,
                scores=Scores(Score(9, 10, 10), {}),
                scoring=Scoring.EVALUATION,
                **basis,
            )
            repo.add(version)
    assert wait_reason_of(live, stop_on_plateau=True) == halt


@pytest.mark.parametrize(("learned", "held_back"), [(10, False), (30, True)])
def test_the_gate_passes_over_a_handful_of_evaluation_notes(live, monkeypatch, learned, held_back):
    live.add(ungrouped(NOTES[:learned]))
    live.add(ungrouped(NOTES[30:36]), evaluation=True)
    live.catch_up()
    useless = train([Example("nothing", ())], NGRAM_MODEL, labels=["body"])
    monkeypatch.setattr(fitting, "train", lambda *arguments, **options: useless)
    live.add(ungrouped(NOTES[50:52]))
    live.catch_up()
    assert live.status.latest.rejected == held_back


def test_a_saved_model_gives_way_only_on_enough_notes(live, tmp_path):
    train([Example("nothing", ())], NGRAM_MODEL, labels=["body"]).save(tmp_path / "poor")
    live.settings = live.settings.model_copy(update={"model": str(tmp_path / "poor")})
    live.restart()
    live.add(ungrouped(NOTES[:8]))
    live.add(ungrouped(NOTES[40:44]), evaluation=True)
    live.catch_up()
    assert live.status.published is None
    live.add(ungrouped(NOTES[8:30]))
    live.catch_up()
    assert live.status.published.notes == 30


def test_a_stored_score_without_a_bound_gets_one_with_no_new_fit(live):
    live.add(ungrouped(NOTES[:30]))
    live.add(ungrouped(NOTES[30:60]), evaluation=True)
    live.catch_up()
    before = live.status.published
    with live.context.changing() as repo:
        stored = repo.versions.latest()
        stored.scored_notes = stored.f1_lower_bound = None
    live.catch_up()
    after = live.status.published
    assert (after.name, after.scored_notes) == (before.name, 30)
    assert after.f1_lower_bound == before.f1_lower_bound
