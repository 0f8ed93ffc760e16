import numpy as np
import torch
import torchcrf
from hypothesis import given
from hypothesis import strategies as st

from cqaal.taggers import lattice
from cqaal.taggers.arrays import bounds_of
from cqaal.taggers.crf import CRF, as_floats


@given(
    seed=st.integers(0, 2**32),
    tag_count=st.integers(1, 12),
    lengths=st.lists(st.integers(1, 9), min_size=1, max_size=4),
    scale=st.sampled_from([1, 20, 500]),
)
def test_the_loss_its_gradients_and_the_best_paths_equal_pytorch_crfs(
    seed, tag_count, lengths, scale
):
    torch.manual_seed(seed)
    ours, theirs = CRF(tag_count), torchcrf.CRF(tag_count, batch_first=True).double()
    for parameter in ours.parameters():
        torch.nn.init.normal_(parameter)
    theirs.load_state_dict(ours.state_dict())
    mask = torch.arange(max(lengths)) < torch.tensor(lengths)[:, None]
    padded = (scale * torch.randn(*mask.shape, tag_count)).double().requires_grad_()
    tags, weights = torch.randint(tag_count, mask.shape), np.arange(1.0, len(lengths) + 1)
    expected = -theirs(padded, tags, mask, reduction="none")
    expected.backward(torch.from_numpy(weights))
    emissions = padded.detach()[mask].float().requires_grad_()
    case = as_floats(emissions), bounds_of(np.array(lengths)), ours.joined()

    losses, *gradients = lattice.loss_and_gradients(*case, tags[mask].numpy(), weights)
    ours.backward(emissions, *gradients)

    close = {"atol": 1e-4, "rtol": 1e-4}
    np.testing.assert_allclose(losses, expected.detach(), **close)
    np.testing.assert_allclose(emissions.grad, padded.grad[mask], **close)
    for name, parameter in theirs.named_parameters():
        # With one position in every sequence, pytorch-crf never touches the steps' scores.
        gradient = 0 if parameter.grad is None else parameter.grad
        np.testing.assert_allclose(ours.get_parameter(name).grad, gradient, **close)
    paths = theirs.decode(padded, mask)
    assert lattice.best_paths(*case).tolist() == [tag for path in paths for tag in path]
