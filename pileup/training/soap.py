"""SOAP (Vyas et al., arXiv 2409.11321): Adam in the eigenbasis of each weight matrix's gradients."""

from collections.abc import Iterable
from typing import Any

import torch
from torch import Tensor

_MOMENTUM, _MEMORY = 0.95, 0.99
_PERIOD = 20  # steps between new bases
_MAX_SIZE = 512  # a longer side keeps its own axes


class Soap(torch.optim.Optimizer):
    """Its state is all tensors, so that a checkpoint holds it."""

    def __init__(self, parameters: Iterable[Tensor], weight_decay: float) -> None:
        super().__init__(parameters, {"lr": 0.0, "weight_decay": weight_decay})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        [group] = self.param_groups
        for parameter in group["params"]:
            if parameter.grad is not None:
                direction = _direction(parameter.grad, self.state[parameter])
                parameter.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction, alpha=group["lr"])


def _direction(gradient: Tensor, state: dict[str, Tensor]) -> Tensor:
    if not state:
        state.update(step=torch.zeros(()), mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
        if gradient.ndim == 2 and max(gradient.shape) <= _MAX_SIZE:
            for side, size in zip(("left", "right"), gradient.shape, strict=True):
                state[f"{side}_sum"], state[side] = gradient.new_zeros(size, size), torch.eye(size).to(gradient)
    step = int(state["step"].add_(1))
    mean = state["mean"].lerp_(gradient, 1 - _MOMENTUM)
    if "left" in state:
        state["left_sum"].addmm_(gradient, gradient.T, beta=_MEMORY)
        state["right_sum"].addmm_(gradient.T, gradient, beta=_MEMORY)
        if step % _PERIOD == 0:
            _renew_bases(state)
        gradient, mean = state["left"].T @ torch.stack([gradient, mean]) @ state["right"]
    square = state["square"].lerp_(gradient.square(), 1 - _MEMORY)
    direction = mean / (square.sqrt() + 1e-9) * ((1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step))
    return state["left"] @ direction @ state["right"].T if "left" in state else direction


def _renew_bases(state: dict[str, Tensor]) -> None:
    """The mean squares move to the new axes, as the variances of independent components would."""
    left, right = (torch.linalg.eigh(state[f"{side}_sum"].double())[1].float() for side in ("left", "right"))
    state["square"] = (left.T @ state["left"]).square() @ state["square"] @ (state["right"].T @ right).square()
    state["left"], state["right"] = left, right
