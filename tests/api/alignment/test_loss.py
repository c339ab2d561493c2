import numpy as np
import pytest
import torch

import plansight as ps


@pytest.fixture(scope="module")
def model():
    return ps.compile("hanoi", params={"discs": 2, "pegs": 3})


def scores(*shape):
    return torch.from_numpy(np.random.default_rng(0).normal(size=shape)).requires_grad_()


@pytest.mark.parametrize("width", [9, 6])
@pytest.mark.parametrize("options", [{}, {"stay": 0.3, "skip": 0.2, "weight": 0.5, "logits": True, "start": "init"}])
def test_gradcheck(model, width, options):
    assert torch.autograd.gradcheck(lambda x: ps.sequence_loss(model, x, [3, 2], **options), scores(2, 3, width))


def test_it_is_the_likelihood_and_its_gradient_the_posterior(model):
    logs = scores(7, 9).log_softmax(1).detach().float().requires_grad_()
    loss, trace = ps.sequence_loss(model, logs, stay=0.2), ps.align(model, logs.exp(), stay=0.2)
    loss.backward()
    assert loss.item() == pytest.approx(-trace.log_likelihood, rel=1e-5)
    assert -logs.grad.numpy() == pytest.approx(trace.posteriors, abs=1e-5)
    atoms = scores(7, 6)
    assert ps.sequence_loss(model, atoms).item() == pytest.approx(
        -ps.align(model, atoms.sigmoid(), stay=0).log_likelihood
    )


def test_bad_scores(model):
    with pytest.raises(ps.InputError, match="9 states or 6 atoms"):
        ps.sequence_loss(model, scores(3, 5))
    with pytest.raises(ps.InputError, match="frame 0: a score is NaN"):
        ps.sequence_loss(model, scores(3, 9) * np.nan)


@pytest.mark.parametrize(("width", "padding"), [(22, -np.inf), (16, np.nan)])
def test_padding_reaches_neither_the_loss_nor_the_gradient(width, padding):
    model = ps.compile("blocks", params={"blocks": 3})
    scores = torch.randn(4, width, generator=torch.Generator().manual_seed(0))
    scores[2:] = padding
    (loss := ps.sequence_loss(model, scores.requires_grad_(), 2, logits=True)).backward()
    assert loss.item() == pytest.approx(ps.sequence_loss(model, scores[:2], logits=True).item())
    assert scores.grad[:2].isfinite().all() and not scores.grad[2:].any()
