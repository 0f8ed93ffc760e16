import numpy as np
import pytest

from simulators.crfsuite import CrfSuite
from tests.support.taggers import marked

NOTES = [
    marked("[头 痛|symptom][头 晕|symptom]"),
    marked("On [aspirin|drug]\r\ndaily"),
    marked(""),
] * 5


@pytest.mark.parametrize("features", ["characters", "words"])
def test_the_peer_acts_as_a_tagger(features, tmp_path):
    notes = NOTES if features == "characters" else NOTES[1::3]
    CrfSuite.train(notes, features).save(tmp_path)

    predictions = CrfSuite.load(tmp_path, features).predict([note.text for note in notes])

    assert [prediction.spans for prediction in predictions] == [note.spans for note in notes]
    np.testing.assert_allclose(predictions[1].marginals.sum(axis=1), 1, atol=1e-5)
    assert 0.5 < predictions[1].confidences[0] < 1
