import shutil
from dataclasses import replace

import pytest

from cqaal.corpus import Document, Span
from cqaal.domain.conflicts import OnConflict
from cqaal.domain.labels import Label
from cqaal.domain.notes import Role
from cqaal.domain.pre_annotation import Hint
from cqaal.domain.versions import Scoring
from cqaal.services import setup, shortlist
from cqaal.services.pre_annotation import missing_hints, ready_hints
from cqaal.services.training import fitting
from cqaal.services.training.training_set import Material
from cqaal.taggers import NGRAM_MODEL, Example, train
from tests.support.projects import ANA, BO, NOTES, ungrouped, unlabelled

RARE = Document("rare", "Xq zzyzx wub.", (Span(3, 8, "disease"),))


def hint_for(live, text):
    ready = ready_hints(live.campaign, [text])
    return (ready.hints | missing_hints(live.campaign, ready, [text]))[text]


def learned(fits):
    return {example.text: example for example in fits[-1][0]}


def test_new_weights_get_a_new_version_and_a_restart_keeps_it(live):
    live.add(NOTES[:5])
    live.settle()
    first = live.status.published.name
    live.restart()
    live.hire(ANA)  # a change that teaches nothing
    live.settle()
    assert ready_hints(live.campaign, ()).version == first

    live.add(NOTES[5:8])
    live.settle()
    assert ready_hints(live.campaign, ()).version not in (first, "untrained")


def test_of_untouched_skipped_and_empty_only_the_empty_note_is_learned(live, fits):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:3]))
    live.tend()
    _, skipped, empty = live.queue(ANA)
    live.workspace.submit(skipped.id, ANA, skipped=True)
    live.workspace.submit(empty.id, ANA, ())
    live.settle()
    assert {text: example.spans for text, example in learned(fits).items()} == {empty.text: ()}
    assert [(p.queued, p.tally.skipped, p.tally.submitted) for p in live.status.people] == [
        (1, 1, 1)
    ]


def test_the_learner_gets_proofread_labels_and_the_store_keeps_what_was_submitted(live, fits):
    live.hire(ANA)
    live.add(ungrouped(NOTES[:60]))
    live.add([replace(NOTES[60], annotations={ANA: ()}, spans=None, group=None)])
    live.settle()
    restored = set(learned(fits)[NOTES[60].text].spans)
    assert set() < restored <= set(NOTES[60].spans)
    with live.campaign.reading() as book:
        assert Material.read(book).examples[-1].spans == ()


def test_evaluation_notes_are_never_hinted_learned_or_put_in_the_dictionary(live, fits):
    held_out = [RARE, *ungrouped(NOTES[:19])]
    live.add(ungrouped(NOTES[20:50]))
    live.add([replace(RARE, id="twin")])
    live.add(held_out, evaluation=True)
    live.settle()
    assert not learned(fits).keys() & {note.text for note in held_out}
    assert live.models().dictionary.tag([RARE.text]) == [()]
    assert [hint_for(live, note.text) for note in held_out] == [Hint()] * 20
    assert hint_for(live, NOTES[60].text).spans
    assert live.status.published.scoring is Scoring.EVALUATION


def test_evaluation_notes_with_no_answer_are_labelled_first_and_never_learned(live, fits):
    live.hire(ANA, BO)
    live.add(ungrouped(NOTES[20:30]))
    live.add(unlabelled(NOTES[:4]), evaluation=True)
    live.settle()
    done = live.work(ANA, 2) + live.work(BO, 2)
    live.settle()
    assert {task.text for task in done} == {note.text for note in NOTES[:4]}
    assert len(learned(fits)) == 10


def test_other_notes_of_an_evaluation_patient_are_set_aside(live):
    live.add([replace(note, group="p1") for note in unlabelled(NOTES[:2])] + unlabelled(NOTES[2:3]))
    live.add(unlabelled(NOTES[:1]), evaluation=True, on_conflict=OnConflict.REPLACE)
    roles = [live.note(note.id).role for note in NOTES[:3]]
    assert roles == [Role.EVALUATION, Role.RELATED, Role.POOL]


def test_a_learned_note_is_hinted_by_a_model_that_never_saw_its_answer(live):
    live.add([*NOTES[:12], RARE, replace(RARE, id="twin", group="another")])
    live.settle()
    live.restart()
    assert live.models().learner.tag([RARE.text]) == [RARE.spans]
    assert RARE.spans[0] not in hint_for(live, RARE.text).spans
    assert any(hint_for(live, note.text).spans for note in NOTES[:12])


def test_fits_are_warm_until_a_note_must_be_forgotten(live, fits):
    live.add(ungrouped(NOTES[:10]))
    live.settle()
    live.add(ungrouped(NOTES[10:12]))
    live.settle()
    live.add(ungrouped(NOTES[:1]), evaluation=True, on_conflict=OnConflict.REPLACE)
    live.settle()
    assert [start is not None for _, start in fits] == [False, True, False]


def test_a_clearly_worse_model_is_not_published(live, monkeypatch):
    live.add(ungrouped(NOTES[:30]))
    live.add(ungrouped(NOTES[30:50]), evaluation=True)
    live.settle()
    good = live.status.published.name
    useless = train([Example("nothing", ())], NGRAM_MODEL, labels=["body"])
    monkeypatch.setattr(fitting, "train", lambda *arguments, **options: useless)
    live.add(ungrouped(NOTES[50:52]))
    live.settle()
    assert live.status.published.name == good
    assert live.status.latest.rejected


def test_a_saved_model_steers_the_first_round_and_outlives_a_poor_first_fit(live, users_model):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:40]))
    live.tend()
    evidence = [each.evidence for each in live.open_assignments()]
    assert evidence
    assert all(not each.cold_start and each.informativeness > 0 for each in evidence)

    live.work(ANA, 2)
    live.settle()
    assert live.status.latest.rejected
    assert ready_hints(live.campaign, ()).version.startswith("model-")


def test_terms_pre_annotate_before_any_fit(live, fits):
    setup.set_terms(live.campaign, "test", {"zzyzx": "Disease"})
    live.settle()
    assert hint_for(live, RARE.text).spans == RARE.spans
    assert fits == []


def test_old_notes_are_no_negatives_for_a_label_added_later(live, fits):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:2]))
    live.tend()
    (old,) = live.work(ANA)
    live.workspace.labels += (Label("dose", "dose"),)
    live.tend()
    (new,) = live.work(ANA)
    live.settle()
    assert "dose" not in learned(fits)[old.text].labels
    assert "dose" in learned(fits)[new.text].labels


def test_queued_notes_are_predicted_ahead_of_time_under_each_new_version(live):
    live.hire(ANA)
    live.add(unlabelled(NOTES[:30]))
    live.tend()
    live.work(ANA, 6)
    live.tend()
    live.fit()
    texts = [task.text for task in live.queue(ANA)]
    ready = ready_hints(live.campaign, texts)
    assert ready.version == live.status.published.name
    assert texts
    for text, fresh in zip(texts, live.models().hints(texts), strict=True):
        assert ready.hints[text].spans == fresh.spans
        # The last digits depend on which notes were read together.
        assert ready.hints[text].confidences == pytest.approx(fresh.confidences)


def test_another_model_can_pre_annotate_and_is_refitted_only_after_growth(live):
    live.set(pre_annotator="bilstm-crf")
    live.add(ungrouped(NOTES[:20]))
    live.settle()
    first = live.models().pre_annotator
    live.add(ungrouped(NOTES[20:21]))
    live.settle()
    assert live.models().pre_annotator is first is not live.models().learner
    live.restart()
    assert live.models().pre_annotator.tag([NOTES[30].text]) == first.tag([NOTES[30].text])


def test_old_versions_lose_their_files_and_keep_their_scores(live):
    live.services = replace(live.services, models_kept=2)
    names = []
    for start in range(0, 16, 4):
        live.add(NOTES[start : start + 4])
        live.fit()
        names.append(live.status.published.name)
    with live.campaign.reading() as book:
        versions = [book.versions.get(name) for name in names]
    exists = [live.services.models.folder(live.id, each.name).exists() for each in versions]
    assert exists == [not each.pruned for each in versions] == [False, False, True, True]


def test_a_model_whose_files_are_lost_is_made_again(live):
    live.add(NOTES[:5])
    live.settle()
    shutil.rmtree(live.settings.home / "models")
    live.restart()
    live.fit()
    assert live.models().learner is not None


def test_a_large_pool_is_scored_in_batches_that_survive_a_crash(live, monkeypatch):
    monkeypatch.setattr(shortlist, "SHORTLIST", 10)
    monkeypatch.setattr(shortlist, "_BATCH", 20)
    live.add(NOTES[:10])
    live.fit()
    live.add(unlabelled(NOTES[10:70]))

    def crash(done, total):
        if done == 40:
            raise MemoryError

    with pytest.raises(MemoryError):
        shortlist.score_pool(live.campaign, crash)
    seen = []
    shortlist.score_pool(live.campaign, lambda *progress: seen.append(progress))
    assert seen == [(0, 20)]
    assert all(live.note(note.id).priority > 0 for note in NOTES[10:70])
