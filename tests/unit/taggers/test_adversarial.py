import pytest
import torch

from cqaal.taggers import train
from cqaal.taggers.adversarial import learn_adversarially
from tests.support.taggers import marked, small


def test_the_second_pass_moves_each_window_by_the_distance_and_up_the_loss():
    embedding, seen = torch.nn.Embedding(6, 4), []
    importance = torch.tensor([1.0, 100.0, 0.0]).repeat(2)[:, None]  # two steps of three windows

    def learn():
        embedded = embedding(torch.arange(6))
        seen.append(embedded.detach())
        (importance * embedded**2).sum().backward()

    learn_adversarially(embedding, learn, windows=3, distance=2)
    plain, moved = (each.view(2, 3, 4).transpose(0, 1).flatten(1) for each in seen)
    assert (moved - plain).norm(dim=1).tolist() == pytest.approx([2, 2, 0], abs=1e-5)
    assert (moved.norm(dim=1) - plain.norm(dim=1)).tolist() == pytest.approx([2, 2, 0], abs=1e-5)
    assert torch.allclose(embedding.weight.grad, 2 * importance * sum(seen))
    assert torch.equal(embedding(torch.arange(6)), embedding.weight)


@pytest.mark.parametrize(("note", "differs"), [("Has [asthma|x] now", True), ("有[哮喘|x]", False)])
def test_only_notes_in_words_are_learned_adversarially(note, differs):
    presets = (small("bigru-crf", ngram_share=0, adversarial=each) for each in (True, False))
    one, other = (train([marked(note)], preset=each).predict([note])[0] for each in presets)
    assert (one.marginals != other.marginals).any() == differs
