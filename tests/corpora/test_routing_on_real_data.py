from statistics import mean

import pytest

from cqaal.corpus.formats import read_corpus
from cqaal.taggers import NGRAM_MODEL
from simulators.crowd.replay import replay
from simulators.team.corpus import read_parts
from simulators.team.experiment import Experiment
from simulators.team.scenario import read_scenario


@pytest.mark.parametrize(("crowd", "lead"), [("pico", 10), ("opinions", 5)])
def test_routing_among_real_workers_beats_a_random_one(data, crowd, lead):
    texts = [t for t in read_corpus(data / "crowd" / f"{crowd}.jsonl") if t.spans is not None]
    scores = [replay(texts, seed) for seed in range(3)]
    assert mean(f1["value"] - f1["random"] for f1 in scores) > lead
    assert mean(f1["merge"] - f1["majority"] for f1 in scores) > 0


def test_a_simulated_cheap_expert_is_found_and_saves_half_of_the_money(data):
    experiment = Experiment(*read_parts(data / "ccks2017"), ["value"], NGRAM_MODEL, up_to=0.5)
    curves = experiment.run((read_scenario("cheap-expert"), 0)).curves
    assert curves[NGRAM_MODEL, "value"][-1] > curves[NGRAM_MODEL, "random"][-1]
