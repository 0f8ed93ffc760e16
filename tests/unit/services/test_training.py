import shutil
from dataclasses import replace

import pytest

from cqaal.corpus import Document, Span
from cqaal.domain import fitting
from cqaal.domain.conflicts import OnConflict
from cqaal.domain.labels import Label
from cqaal.domain.notes import Role
from cqaal.domain.pre_annotation import PreAnnotation
from cqaal.domain.versions import Scoring
from cqaal.services import setup, shortlist
from cqaal.services.planning_input import read_training_set
from cqaal.services.pre_annotation import predict_missing, prepared_for
from cqaal.taggers import NGRAM_MODEL, Example, train
from tests.support.fakes import Clock, FakeLabelStudio
from tests.support.projects import ANA, BO, NOTES, LiveProject, ungrouped, unlabelled

RARE = Document("rare", "Xq zzyzx wub.", (Span(3, 8, "disease"),))


def pre_annotation_for(live, text):
    ready = prepared_for(live.context, [text])
    return (ready.pre_annotations | predict_missing(live.context, ready, [text]))[text]


def learned(fits):
    return {example.text: example for example in fits[-1][0]}


def test_new_weights_get_a_new_version_and_a_restart_keeps_it(live):
    live.add(NOTES[:5])
    live.catch_up()
    first = live.status.published.name
    live.restart()
    live.hire(ANA)  # a change that teaches nothing
    live.catch_up()
    assert prepared_for(live.context, ()).version == first

    live.add(NOTES[5:8])
    live.catch_up()
    assert prepared_for(live.context, ()).version not in (first, "untrained")


def test_of_untouched_skipped_and_empty_only_the_empty_note_is_learned(live, fits):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:3]))
    live.assign()
    _, skipped, empty = live.queue(ANA)
    live.ls_project.submit(skipped.id, ANA, skipped=True)
    live.ls_project.submit(empty.id, ANA, ())
    live.catch_up()
    assert {text: example.spans for text, example in learned(fits).items()} == {empty.text: ()}
    assert [(p.queued, p.tally.skipped, p.tally.submitted) for p in live.status.people] == [
        (1, 1, 1)
    ]


def test_the_learner_gets_denoised_labels_and_the_store_keeps_what_was_submitted(live, fits):
    live.hire(ANA)
    live.add(ungrouped(NOTES[:60]))
    live.add([replace(NOTES[60], annotations={ANA: ()}, spans=None, group=None)])
    live.catch_up()
    restored = set(learned(fits)[NOTES[60].text].spans)
    assert set() < restored <= set(NOTES[60].spans)
    with live.context.reading() as repo:
        assert read_training_set(repo).examples[-1].spans == ()


def test_evaluation_notes_are_never_pre_annotated_learned_or_put_in_the_dictionary(live, fits):
    held_out = [RARE, *ungrouped(NOTES[:19])]
    live.add(ungrouped(NOTES[20:50]))
    live.add([replace(RARE, id="twin")])
    live.add(held_out, evaluation=True)
    live.catch_up()
    assert not learned(fits).keys() & {note.text for note in held_out}
    assert live.models().dictionary.tag([RARE.text]) == [()]
    assert [pre_annotation_for(live, note.text) for note in held_out] == [PreAnnotation()] * 20
    assert pre_annotation_for(live, NOTES[60].text).spans
    assert live.status.published.scoring is Scoring.EVALUATION


def test_evaluation_notes_with_no_answer_are_labelled_first_and_never_learned(live, fits):
    live.hire(ANA, BO)
    live.add(ungrouped(NOTES[20:30]))
    live.add(unlabelled(NOTES[:4]), evaluation=True)
    live.catch_up()
    done = live.work(ANA, 2) + live.work(BO, 2)
    live.catch_up()
    assert {task.text for task in done} == {note.text for note in NOTES[:4]}
    assert len(learned(fits)) == 10


def test_other_notes_of_an_evaluation_patient_are_set_aside(live):
    live.add([replace(note, group="p1") for note in unlabelled(NOTES[:2])] + unlabelled(NOTES[2:3]))
    live.add(unlabelled(NOTES[:1]), evaluation=True, on_conflict=OnConflict.REPLACE)
    roles = [live.note(note.id).role for note in NOTES[:3]]
    assert roles == [Role.EVALUATION, Role.RELATED, Role.POOL]


def test_a_learned_note_is_pre_annotated_by_a_model_that_never_saw_its_answer(live):
    live.add([*NOTES[:12], RARE, replace(RARE, id="twin", group="another")])
    live.catch_up()
    live.restart()
    assert live.models().learner.tag([RARE.text]) == [RARE.spans]
    assert RARE.spans[0] not in pre_annotation_for(live, RARE.text).spans
    assert any(pre_annotation_for(live, note.text).spans for note in NOTES[:12])


def test_fits_are_warm_until_a_note_must_be_forgotten(live, fits):
    live.add(ungrouped(NOTES[:10]))
    live.catch_up()
    live.add(ungrouped(NOTES[10:12]))
    live.catch_up()
    live.add(ungrouped(NOTES[:1]), evaluation=True, on_conflict=OnConflict.REPLACE)
    live.catch_up()
    assert [start is not None for _, start in fits] == [False, True, False]


def test_the_real_learner_goes_on_from_its_saved_weights_and_learns_the_new_note(live_settings):
    live = LiveProject(live_settings, FakeLabelStudio(Clock(), (ANA,)))
    live.add(ungrouped(NOTES[:6]))
    live.catch_up()
    first = live.models().learner
    live.restart()
    live.add([RARE])
    live.catch_up()
    refitted = live.models().learner
    assert first.tag([RARE.text]) != [RARE.spans] == refitted.tag([RARE.text])

    with live.context.reading() as repo:
        examples = read_training_set(repo).denoised
    warm, cold = (train(examples, labels=first.labels, start_from=at) for at in (first, None))
    found, if_warm, if_cold = (
        tagger.predict([NOTES[30].text])[0].marginals for tagger in (refitted, warm, cold)
    )
    assert abs(found - if_warm).max() < abs(found - if_cold).max() / 10


def test_a_clearly_worse_model_is_not_published(live, monkeypatch):
    live.add(ungrouped(NOTES[:30]))
    live.add(ungrouped(NOTES[30:50]), evaluation=True)
    live.catch_up()
    good = live.status.published.name
    useless = train([Example("nothing", ())], NGRAM_MODEL, labels=["body"])
    monkeypatch.setattr(fitting, "train", lambda *arguments, **options: useless)
    live.add(ungrouped(NOTES[50:52]))
    live.catch_up()
    assert live.status.published.name == good
    assert live.status.latest.rejected


def test_a_saved_model_steers_the_first_round_and_outlives_a_poor_first_fit(live, users_model):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:40]))
    live.assign()
    evidence = [each.evidence for each in live.open_assignments()]
    assert evidence
    assert all(not each.cold_start and each.informativeness > 0 for each in evidence)

    live.work(ANA, 2)
    live.catch_up()
    assert live.status.latest.rejected
    assert prepared_for(live.context, ()).version.startswith("model-")


def test_terms_pre_annotate_before_any_fit(live, fits):
    setup.set_terms(live.context, "test", {"zzyzx": "Disease"})
    live.catch_up()
    assert pre_annotation_for(live, RARE.text).spans == RARE.spans
    assert fits == []


def test_old_notes_are_no_negatives_for_a_label_added_later(live, fits):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:2]))
    live.assign()
    (old,) = live.work(ANA)
    live.ls_project.labels += (Label("dose", "dose"),)
    live.assign()
    (new,) = live.work(ANA)
    live.catch_up()
    assert "dose" not in learned(fits)[old.text].labels
    assert "dose" in learned(fits)[new.text].labels


def test_queued_notes_are_predicted_ahead_of_time_under_each_new_version(live):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:30]))
    live.assign()
    live.work(ANA, 6)
    live.assign()
    live.fit()
    texts = [task.text for task in live.queue(ANA)]
    ready = prepared_for(live.context, texts)
    assert ready.version == live.status.published.name
    assert texts
    for text, fresh in zip(texts, live.models().pre_annotate(texts), strict=True):
        assert ready.pre_annotations[text].spans == fresh.spans
        # The last digits depend on which notes were read together.
        assert ready.pre_annotations[text].confidences == pytest.approx(fresh.confidences)


def test_another_model_can_pre_annotate_and_is_refitted_only_after_growth(live):
    live.set(pre_annotator="bilstm-crf")
    live.add(ungrouped(NOTES[:20]))
    live.catch_up()
    first = live.models().pre_annotator
    live.add(ungrouped(NOTES[20:21]))
    live.catch_up()
    assert live.models().pre_annotator is first is not live.models().learner
    live.restart()
    assert live.models().pre_annotator.tag([NOTES[30].text]) == first.tag([NOTES[30].text])


def test_old_versions_lose_their_files_and_keep_their_scores(live):
    live.services = replace(
        live.services, settings=live.settings.model_copy(update={"keep_models": 2})
    )
    names = []
    for start in range(0, 16, 4):
        live.add(NOTES[start : start + 4])
        live.fit()
        names.append(live.status.published.name)
    with live.context.reading() as repo:
        versions = [repo.versions.named(name) for name in names]
    exists = [live.services.models.folder(live.id, each.name).exists() for each in versions]
    assert exists == [not each.pruned for each in versions] == [False, False, True, True]


def test_a_model_whose_files_are_lost_is_made_again(live):
    live.add(NOTES[:5])
    live.catch_up()
    shutil.rmtree(live.settings.home / "models")
    live.restart()
    live.fit()
    assert live.models().learner is not None


def test_a_large_pool_is_scored_in_batches_that_survive_a_crash(live):
    pool = [Document(f"bed{n}", f"Bed {n}: cough") for n in range(shortlist.SHORTLIST + 1)]
    live.add(NOTES[:10])
    live.fit()
    live.add(pool)
    live.assign()
    left, resumed = [], []

    def crash(done, total):
        if done:
            left.append(total - done)
            raise MemoryError

    with pytest.raises(MemoryError):
        shortlist.score_pool(live.context, crash)
    shortlist.score_pool(live.context, lambda done, total: resumed.append(total))
    assert set(resumed) == set(left)
    with live.context.reading() as repo:
        assert all(note.priority > 0 for note in repo.notes.waiting(len(pool)))
