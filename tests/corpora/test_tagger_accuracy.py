import pytest

from benchmarks.taggers.accuracy import calibration
from benchmarks.taggers.pool import split
from benchmarks.taggers.shared import examples_in, f1_of
from cqaal.taggers import train
from simulators.crfsuite import CrfSuite


@pytest.mark.parametrize(("step", "floor"), [(18, 80), (5, 88)])
def test_the_default_tagger_keeps_up_with_crfsuite_and_knows_when_it_is_unsure(data, step, floor):
    notes = examples_in(data / "ccks2017/train.jsonl")[::step]
    held_out = examples_in(data / "ccks2017/test.jsonl")

    tagger = train(notes)

    assert f1_of(tagger, held_out) >= max(floor, f1_of(CrfSuite.train(notes), held_out))
    assert calibration(tagger, held_out)[0] < 6


def test_the_same_defaults_suit_spanish_cases(data):
    notes = examples_in(data / "meddocan/train.jsonl")[::10]

    assert f1_of(train(notes), examples_in(data / "meddocan/dev.jsonl")) >= 88


def test_fifty_abstracts_and_their_pool_are_enough_for_a_start(data):
    labelled, pool = split(examples_in(data / "ncbi/train.jsonl"), 50, None)

    assert f1_of(train(labelled, pool=pool), examples_in(data / "ncbi/dev.jsonl")) >= 66
