from functools import partial

import torch

from pileup.training.soap import Soap

ADAM = partial(torch.optim.Adam, betas=(0.95, 0.99), eps=1e-9)


def error_after(steps, make_optimiser):
    """Of a linear fit whose inputs are strongly correlated."""
    generator = torch.Generator().manual_seed(0)
    mixing = torch.linalg.qr(torch.randn(8, 8, generator=generator))[0] * torch.logspace(0, -1.5, 8)
    true, weight = torch.randn(3, 8, generator=generator), torch.zeros(3, 8, requires_grad=True)
    optimiser = make_optimiser([weight], weight_decay=0)
    for step in range(steps):
        optimiser.param_groups[0]["lr"] = 0.05 * (1 - step / steps)
        optimiser.zero_grad()
        (torch.randn(16, 8, generator=generator) @ mixing.T @ (weight - true).T).square().mean().backward()
        optimiser.step()
    return (weight - true).detach()


def test_it_is_adam_until_it_first_turns_its_axes():
    torch.testing.assert_close(error_after(19, Soap), error_after(19, ADAM), atol=1e-4, rtol=0)


def test_correlated_inputs_slow_it_less_than_adam():
    assert error_after(1000, Soap).norm() < 0.5 * error_after(1000, ADAM).norm()
