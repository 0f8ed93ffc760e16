import subprocess
import sys

import pytest
import torch

from cqaal.corpus import Span, score_spans
from cqaal.corpus.invented import invented_notes
from cqaal.errors import InputError
from cqaal.taggers import NGRAM_MODEL, Example, Validation, train
from tests.support.taggers import marked, small

NOTE = marked("无[发热|symptom]，有[咳嗽|symptom]")


def invented(count, seed=0, language="zh"):
    return [Example(note.text, note.spans) for note in invented_notes(count, language, seed)]


def f1(tagger, examples):
    found = tagger.tag([example.text for example in examples])
    return score_spans([example.spans for example in examples], found).overall.f1


def work_of(examples, **options):
    reports = []
    tagger = train(examples, progress=lambda *report: reports.append(report), **options)
    assert reports == sorted(reports)
    assert reports[-1][0] == reports[-1][1]
    return tagger, reports[-1][1]


def test_the_default_learns_a_single_note():
    assert train([NOTE]).tag([NOTE.text]) == [NOTE.spans]


@pytest.mark.parametrize("language", ["zh", "en"])
def test_ngrams_alone_tag_unseen_notes(language):
    assert f1(train(invented(80, 0, language), NGRAM_MODEL), invented(40, 1, language)) > 75


def test_a_warm_start_spends_its_work_on_the_new_notes():
    notes = invented(200)
    first, fresh_work = work_of(notes[:195], model=NGRAM_MODEL)

    second, warm_work = work_of(notes, model=NGRAM_MODEL, start_from=first)

    assert warm_work < fresh_work / 3
    assert f1(second, notes[195:]) > 95


def test_a_warm_start_learns_a_correction():
    first = train([marked("无[发热|a]"), marked("有[咳嗽|b]")], NGRAM_MODEL)

    second = train([marked("无[发热|b]"), marked("有[咳嗽|b]")], NGRAM_MODEL, start_from=first)

    assert second.tag(["无发热"]) == [((1, 3, "b"),)]


def test_a_new_label_that_nobody_has_marked_is_not_predicted():
    old = Example(NOTE.text, NOTE.spans, labels=frozenset(["symptom"]))

    tagger = train([old], NGRAM_MODEL, labels=["symptom", "drug"])

    assert tagger.tag([NOTE.text]) == [NOTE.spans]


def test_an_entity_may_be_longer_than_a_window_and_never_ends_in_a_line_end():
    text = "无" + "痛" * 150 + "\r\n"

    tagger = train([Example(text, (Span(1, len(text), "symptom"),)), NOTE], NGRAM_MODEL)

    assert tagger.tag([text]) == [((1, 151, "symptom"),)]


def test_training_stops_once_validation_stops_improving_and_keeps_the_best():
    seen = []
    held_out = [NOTE, marked("有[头痛|symptom]")]

    tagger = train(
        [NOTE],
        preset=small("bigru-crf", "paper", epochs=100),
        validation=Validation(held_out, patience=3, watch=seen.append),
    )

    scores = [checkpoint.f1 for checkpoint in seen]
    assert len(scores) == scores.index(max(scores)) + 4 < 100
    assert f1(tagger, held_out) == max(scores)
    assert [f1(checkpoint.tagger, held_out) for checkpoint in seen] == scores


def test_a_watcher_can_stop_within_an_epoch_at_the_model_of_a_shorter_run():
    notes, config, seen = invented(20), small("bilstm-crf", "paper", batch_tokens=100), []

    def stop_at_second_check(checkpoint):
        seen.append(checkpoint)
        return len(seen) == 2

    train(notes, preset=config, validation=Validation(notes[:2], 4, watch=stop_at_second_check))

    assert len(seen) == 2
    assert 0.4 < seen[1].epoch < 0.6
    shorter = train(notes, preset=config, epochs=seen[1].epoch)
    ours, theirs = (tagger.predict([NOTE.text])[0] for tagger in (seen[1].tagger, shorter))
    assert (ours.marginals == theirs.marginals).all()


def test_training_leaves_torchs_own_state_alone():
    state, threads = torch.get_rng_state(), torch.get_num_threads()

    with torch.no_grad():
        train([NOTE], epochs=1)

    assert torch.equal(torch.get_rng_state(), state)
    assert torch.get_num_threads() == threads


def test_tagging_with_the_default_model_loads_no_torch(tmp_path):
    train([NOTE], epochs=1).save(tmp_path)
    script = (
        "import sys, cqaal.taggers; assert 'numba' not in sys.modules;"
        "cqaal.taggers.load_tagger(sys.argv[1]).predict(['无']); assert 'torch' not in sys.modules"
    )

    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)


@pytest.mark.parametrize(
    ("examples", "options", "cause"),
    [
        ([], {}, "nothing to train on"),
        ([Example(" ", ())], {}, "nothing to train on"),
        ([Example("a", (), weight=0)], {}, "nothing to train on"),
        ([Example("a", (), weight=float("nan"))], {}, "example 1: the weight"),
        ([NOTE, Example("a", (Span(0, 2, "x"),))], {}, "example 2: the span 0–2"),
        ([NOTE], {"model": "gru"}, "unknown model 'gru'.*bigru-crf"),
        ([NOTE], {"preset": "best"}, "unknown preset"),
        ([NOTE], {"epochs": 0}, "epochs"),
    ],
)
def test_bad_input_is_named(examples, options, cause):
    with pytest.raises(InputError, match=cause):
        train(examples, **options)


def test_a_start_of_another_kind_is_refused():
    with pytest.raises(InputError, match="not a bigru-crf"):
        train([NOTE], start_from=train([NOTE], NGRAM_MODEL))
