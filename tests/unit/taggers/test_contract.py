"""What every tagger does. The networks learn without the n-gram part, which could hide a fault."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

from cqaal.corpus.tokens import tokenize
from cqaal.taggers import MODEL_NAMES, NGRAM_MODEL, Example, load_tagger, train
from cqaal.taggers.networks import best_device
from tests.support.taggers import marked, small

LONG = marked("无" * 15 + "[发热|symptom]" + "无" * 3)
NOTES = [
    marked("无[发热|symptom]，有[咳嗽|symptom]"),
    marked("有[咳嗽|symptom]。无[发热|symptom]。"),
    marked("[头痛|symptom][头晕|symptom]"),
    marked("Dx:\r\n[asthma|disease]\r\nRx:\r\n[salbutamol|drug]"),
    marked("🤒 𠮷 [chest  pain|symptom] 龘"),
    marked("有无。"),
    LONG,
]
TEXTS = [note.text for note in NOTES]


@pytest.fixture(scope="module", params=[*MODEL_NAMES, NGRAM_MODEL])
def fit(request, tiny_bert):
    def fit(examples, epochs=30, **options):
        share = float(request.param == NGRAM_MODEL)
        config = small(request.param, epochs=epochs, ngram_share=share, min_count=1)
        return train(examples, preset=config, bert=tiny_bert, **options)

    return fit


@pytest.fixture(scope="module")
def tagger(fit):
    return fit(NOTES)


def marginals(tagger):
    return np.concatenate([prediction.marginals for prediction in tagger.predict(TEXTS)])


def test_it_learns_its_examples_at_their_exact_offsets(tagger):
    assert tagger.labels == ("disease", "drug", "symptom")
    assert tagger.tag(TEXTS) == [note.spans for note in NOTES]
    assert tagger.tag(["无发热，有咳嗽"]) == [((1, 3, "symptom"), (5, 7, "symptom"))]
    assert tagger.tag([TEXTS[3]]) == [((5, 11, "disease"), (18, 28, "drug"))]


def test_each_entity_of_a_long_note_comes_back_once(tagger):
    # With no pause to cut at, and 19 characters apart, some entities straddle a window's edge.
    text = (("无" * 17 + "发热") * 158)[2:]

    (spans,) = tagger.tag([text])

    assert len(text) == 3000
    assert spans == tuple((end - 2, end, "symptom") for end in range(17, 3001, 19))


def test_a_prediction_adds_probabilities_to_the_same_spans(tagger):
    texts = [*TEXTS, "", " ", "\r\n", "\ud800\0", "x" * 5000]

    predictions = tagger.predict(texts)

    assert [prediction.spans for prediction in predictions] == tagger.tag(texts)
    for text, prediction in zip(texts, predictions, strict=True):
        assert prediction.offsets.tolist() == tokenize(text).tolist()
        assert prediction.marginals.shape == (len(prediction.offsets), 7)
        np.testing.assert_allclose(prediction.marginals.sum(axis=1), 1, atol=1e-5)
        assert not prediction.marginals[:1, 2::2].any()
        assert len(prediction.confidences) == len(prediction.spans)
        assert all(0 < confidence <= 1 for confidence in prediction.confidences)
    assert tagger.tag([]) == []
    assert tagger.tag([""]) == [()]


def test_a_note_is_read_alike_alone_in_a_batch_and_from_any_thread(tagger):
    with ThreadPoolExecutor(4) as pool:
        alone = list(pool.map(lambda text: tagger.predict([text])[0].marginals, TEXTS))

    np.testing.assert_allclose(np.concatenate(alone), marginals(tagger), atol=2e-3)


def test_it_survives_saving(tagger, tmp_path):
    tagger.save(tmp_path / "model")

    loaded = load_tagger(tmp_path / "model")

    assert sorted(path.suffix for path in (tmp_path / "model").iterdir()) == [
        ".json",
        ".safetensors",
    ]
    assert loaded.labels == tagger.labels
    np.testing.assert_array_equal(marginals(loaded), marginals(tagger))


def test_the_seed_decides_the_model(fit):
    first, again, other = (marginals(fit(NOTES, epochs=2, seed=seed)) for seed in (1, 1, 2))

    assert (first == again).all()
    assert (first != other).any()


def test_a_fit_leaves_the_callers_random_state_alone(fit):
    def draws():
        return [torch.rand(1, device=device).item() for device in ("cpu", best_device())]

    torch.manual_seed(7)
    undisturbed = draws()
    torch.manual_seed(7)
    fit(NOTES, epochs=1)

    assert draws() == undisturbed


def test_a_warm_start_grows_and_leaves_the_old_model_alone(fit, tagger):
    before = marginals(tagger)
    notes = [*NOTES, marked("查[心电图|check]")]

    grown = fit(notes, start_from=tagger, labels=["symptom", "check", "drug", "disease"])

    assert grown.tag([note.text for note in notes]) == [note.spans for note in notes]
    assert (marginals(tagger) == before).all()


def test_a_warm_start_begins_with_all_that_was_learned(fit, tagger):
    barely_trained = fit(NOTES[:1], epochs=1, start_from=tagger, labels=tagger.labels[::-1])

    assert barely_trained.tag(TEXTS) == tagger.tag(TEXTS)


@pytest.mark.parametrize("labels", [None, ["symptom"]])
def test_it_trains_on_one_note_with_no_entity(fit, labels):
    tagger = fit([Example("无", ())], epochs=10, labels=labels)

    assert tagger.labels == tuple(labels or ())
    assert tagger.tag(["无"]) == [()]


def test_the_heavier_of_two_answers_wins(fit):
    notes = [marked("无[发热|a]", weight=0.1)] * 3 + [marked("无[发热|b]", weight=1.0)]

    assert fit(notes, epochs=15).tag(["无发热"]) == [((1, 3, "b"),)]


def test_an_old_note_is_no_negative_example_of_a_new_label(fit):
    old = marked("[发热|symptom]，有头痛", labels=frozenset(["symptom"]), weight=3)

    tagger = fit([old, marked("[发热|symptom]，有[头痛|pain]")], epochs=20)

    assert tagger.tag([old.text]) == [((0, 2, "symptom"), (4, 6, "pain"))]
