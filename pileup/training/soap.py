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
        parameters = [each for each in group["params"] if each.grad is not None]
        if not parameters:
            return
        # Whatever needs no matrix is done for all tensors in one call, since they are small and calls are slow.
        states = [self._state_of(each) for each in parameters]
        means, squares, steps = ([state[name] for state in states] for name in ("mean", "square", "step"))
        torch._foreach_add_(steps, 1)
        torch._foreach_lerp_(means, [each.grad for each in parameters], 1 - _MOMENTUM)
        gradients, turned = zip(*(_in_basis(each.grad, self.state[each]) for each in parameters), strict=True)
        torch._foreach_lerp_(squares, torch._foreach_mul(gradients, gradients), 1 - _MEMORY)
        directions = torch._foreach_div(turned, torch._foreach_add(torch._foreach_sqrt(squares), 1e-9))
        if group["weight_decay"]:
            torch._foreach_mul_(parameters, 1 - group["lr"] * group["weight_decay"])
        for parameter, direction, state, step in zip(parameters, directions, states, map(int, steps), strict=True):
            size = -group["lr"] * (1 - _MEMORY**step) ** 0.5 / (1 - _MOMENTUM**step)
            if "left" in state:
                parameter.addmm_(state["left"].mm(direction), state["right"].t(), alpha=size)
            else:
                parameter.add_(direction, alpha=size)

    def _state_of(self, parameter: Tensor) -> dict[str, Tensor]:
        if not (state := self.state[parameter]):
            state.update(step=torch.zeros(()), mean=torch.zeros_like(parameter), square=torch.zeros_like(parameter))
            if parameter.ndim == 2 and max(parameter.shape) <= _MAX_SIZE:
                for side, size in zip(("left", "right"), parameter.shape, strict=True):
                    state[f"{side}_sum"], state[side] = parameter.new_zeros(size, size), torch.eye(size).to(parameter)
        return state


def _in_basis(gradient: Tensor, state: dict[str, Tensor]) -> tuple[Tensor, Tensor]:
    """The gradient and its running mean, along the axes that the gradients so far have."""
    if "left" not in state:
        return gradient, state["mean"]
    state["left_sum"].addmm_(gradient, transposed := gradient.t(), beta=_MEMORY)
    state["right_sum"].addmm_(transposed, gradient, beta=_MEMORY)
    if int(state["step"]) % _PERIOD == 0:
        _renew_bases(state)
    left, right = state["left"].t(), state["right"]
    return left.mm(gradient).mm(right), left.mm(state["mean"]).mm(right)


def _renew_bases(state: dict[str, Tensor]) -> None:
    """The mean squares move to the new axes, as the variances of independent components would."""
    left, right = (torch.linalg.eigh(state[f"{side}_sum"].double())[1].float() for side in ("left", "right"))
    state["square"].copy_((left.T @ state["left"]).square() @ state["square"] @ (state["right"].T @ right).square())
    state["left"], state["right"] = left, right
