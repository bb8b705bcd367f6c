"""The parts of a run, as the loop uses them."""

from typing import Any

import torch
from torch import Tensor, nn

from pileup.errors import PileupError
from pileup.nn.backbones import BACKBONES
from pileup.nn.batch import Batch
from pileup.nn.network import Network
from pileup.training.config import TrainConfig, presets_of
from pileup.training.objectives import CrossEntropy
from pileup.training.parts import Loss, Part, Reweighter, Risk, Step
from pileup.training.track_errors import TrackErrors


class Method(nn.Module):
    def __init__(self, config: TrainConfig, network: Network, *extra: Part) -> None:
        super().__init__()
        makers = dict.fromkeys(make for preset in presets_of(config.method) for make in preset.parts)
        parts = [*extra, *(make(config, network) for make in makers)]
        if config.track_errors.events:
            parts.append(TrackErrors(config.track_errors, config.redraw_period))
        risks = sum(isinstance(part, Risk) for part in parts)
        if risks > 1:
            raise PileupError(f"Method {config.method!r} has two supervised losses. Combine at most one with others.")
        self.parts: list[Part] = parts if risks else [*parts, CrossEntropy(config.balanced)]
        self.registered = nn.ModuleList(self.parts)
        self.to(network.device)

    def require_no_labels(self, name: str, why_none: str | None) -> None:
        if needy := [type(part).__name__ for part in self.parts if part.needs_labels]:
            raise PileupError(
                f"Method {name!r} cannot learn from generator particles alone: {needy[0]} must know which of the "
                f"source's neutrals are pileup. Use strurw-erm, dann or cmd. {why_none}"
            )

    def reweight(self, graph: Batch) -> Batch:
        for part in self.parts:
            if isinstance(part, Reweighter):
                graph = part(graph)
        return graph

    def forward(self, step: Step) -> dict[str, Tensor]:
        """The terms of the loss, by name."""
        return {type(part).__name__: part(step) for part in self.parts if isinstance(part, Loss)}

    def findings(self) -> dict[str, Any]:
        return {name: value for part in self.parts for name, value in part.findings().items()}


def unattached_method(config: TrainConfig) -> Method:
    """The parts of a run, to ask questions of."""
    with torch.random.fork_rng(devices=[]):
        return Method(config, BACKBONES["mlp"].build(1, 2, config.network))


def reads_target(config: TrainConfig) -> bool:
    return any(part.needs_target for part in unattached_method(config).parts)
