import pytest
import torch
import torchcrf
from hypothesis import given
from hypothesis import strategies as st

from cqaal.taggers.crf import CRF


@given(
    seed=st.integers(0, 2**32),
    tag_count=st.integers(1, 12),
    lengths=st.lists(st.integers(1, 9), min_size=1, max_size=4),
    scale=st.sampled_from([1, 20, 500]),
    batch_first=st.booleans(),
    masked=st.booleans(),
    reduction=st.sampled_from(["none", "sum", "mean", "token_mean"]),
)
def test_it_equals_pytorch_crf(seed, tag_count, lengths, scale, batch_first, masked, reduction):
    torch.manual_seed(seed)
    ours, theirs = CRF(tag_count, batch_first), torchcrf.CRF(tag_count, batch_first).double()
    for weights in ours.parameters():
        torch.nn.init.normal_(weights)
    theirs.load_state_dict(ours.state_dict())
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    mask = mask if batch_first else mask.T
    emissions, tags = (
        scale * torch.randn(*mask.shape, tag_count),
        torch.randint(tag_count, mask.shape),
    )
    mask = mask if masked else torch.ones_like(mask)

    def outcome(crf, scores):
        likelihood = crf(scores.requires_grad_(), tags, mask, reduction)
        uneven = (likelihood.flatten() * torch.arange(1, likelihood.numel() + 1)).sum()
        gradients = torch.autograd.grad(uneven, [scores, *crf.parameters()], materialize_grads=True)
        return [value.float() for value in (likelihood, *gradients)]

    expected = outcome(theirs, emissions.double())
    torch.testing.assert_close(outcome(ours, emissions), expected, atol=1e-4, rtol=1e-4)
    assert ours.decode(emissions, mask) == theirs.decode(emissions.double(), mask)


def test_no_mask_means_no_padding():
    crf, emissions, tags = CRF(3), torch.randn(4, 2, 3), torch.randint(3, (4, 2))

    assert crf(emissions, tags) == crf(emissions, tags, torch.ones(4, 2, dtype=torch.bool))


def test_a_mask_with_a_gap_is_refused():
    with pytest.raises(ValueError, match="gap"):
        CRF(3).decode(torch.zeros(3, 1, 3), torch.tensor([[True], [False], [True]]))


def test_a_tag_that_does_not_exist_is_refused():
    with pytest.raises(ValueError, match="between 0 and 2"):
        CRF(3)(torch.zeros(1, 1, 3), torch.tensor([[3]]))
