"""Methods by name. Each is a preset of parts; "a+b" combines two."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any

from torch import Tensor, nn

from pileup.adaptation.adversary import Adversary, ConditionalAdversary, TargetEntropy
from pileup.adaptation.cmd import CentralMoments
from pileup.adaptation.eerm import EERM
from pileup.adaptation.kmm import KernelMeanMatching
from pileup.adaptation.masked_charged import MaskedCharged
from pileup.adaptation.mixup import Mixup
from pileup.adaptation.pair_align import PairAlign
from pileup.adaptation.parts import Loss, Part, Reweighter, Risk, Step
from pileup.adaptation.remix import Remix
from pileup.adaptation.risk import CrossEntropy
from pileup.adaptation.strurw import StruRW
from pileup.adaptation.track_errors import TrackErrors
from pileup.errors import PileupError, unknown_name
from pileup.events import TRACKER_ETA
from pileup.nn.graph import Graph
from pileup.nn.network import Network
from pileup.settings import merged
from pileup.training.config import MODEL_DEFAULTS, TrainConfig

MakePart = Callable[[TrainConfig, Network], Part]


@dataclass(frozen=True)
class Preset:
    parts: tuple[MakePart, ...] = ()  # the risk is cross-entropy unless one of them is a Risk
    defaults: Mapping[str, Any] = field(default_factory=dict)  # settings that the user's own override
    needs_truth: bool = True
    base: str = "erm"  # the method that studies compare it with


def _strurw(config: TrainConfig, network: Network) -> Part:
    return StruRW(config.strurw, network.classes, fixed_degree=config.graph.kind == "knn")


def _adversary(config: TrainConfig, network: Network) -> Part:
    return Adversary(config.adversary, network.width)


def _conditional_adversary(config: TrainConfig, network: Network) -> Part:
    return ConditionalAdversary(config.adversary, network.width * network.classes)


def _mixup(config: TrainConfig, network: Network) -> Part:
    return Mixup(config.mixup, config.balanced)


def _pair_align(config: TrainConfig, network: Network) -> Part:
    return PairAlign(config.pair_align, network.classes)


def _cmd(config: TrainConfig, network: Network) -> Part:
    return CentralMoments(config.cmd, bounded=config.network.activation == "tanh")


def _kmm(config: TrainConfig, network: Network) -> Part:
    return KernelMeanMatching(config.kmm)


PRESETS: dict[str, Preset] = {
    "erm": Preset(),
    "dann": Preset((_adversary,)),
    "strurw-erm": Preset((_strurw,)),
    "strurw-adv": Preset((_strurw, _adversary), base="dann"),
    "strurw-mix": Preset((_strurw, _mixup), base="mixup"),
    "cdan": Preset((_conditional_adversary,)),
    "mixup": Preset((_mixup,)),
    "udagcn": Preset(
        (_adversary, lambda config, _: TargetEntropy(config.adversary.entropy)),
        {"model": "udagcn", "adversary": {"width": 40, "ramp": 1, "cap": 0.05}},
    ),
    "eerm": Preset((lambda config, network: EERM(config.eerm, network.classes, config.balanced),)),
    "pair-align": Preset((_pair_align,)),
    "pair-align-edges": Preset((_pair_align,), {"pair_align.weights": "edges"}),
    "pair-align-labels": Preset((_pair_align,), {"pair_align.weights": "labels"}),
    "cmd": Preset((_cmd,)),
    "kmm": Preset((_kmm,)),
    "sr-gnn": Preset((_kmm, _cmd)),
    "remix": Preset((lambda config, _: Remix(config.redraw_period),)),
    "masked-charged": Preset(
        (lambda config, _: MaskedCharged(config.redraw_period),),
        {"graph.max_eta": TRACKER_ETA, "redraw_period": 1},
        needs_truth=False,
    ),
}


def presets_of(method: str) -> list[Preset]:
    for name in method.split("+"):
        if name not in PRESETS:
            raise unknown_name("method", name, PRESETS)
    return [PRESETS[name] for name in method.split("+")]


def resolve_config(*layers: Mapping[str, Any], origin: object = "settings") -> TrainConfig:
    """The given settings, the last on top, over the defaults of their method and model."""
    given = merged(*layers)
    method = TrainConfig.parse(given, origin).method
    of_method = merged(*(preset.defaults for preset in presets_of(method)))
    model = TrainConfig.parse(merged(of_method, given), origin).model
    defaults = merged(MODEL_DEFAULTS.get(model, {}), of_method)
    config = TrainConfig.parse(merged(defaults, given), origin)
    start = min(config.strurw.start, config.epochs - 1)  # a default start gives way to a short run
    return TrainConfig.parse(merged(defaults, {"strurw.start": start}, given), origin)


class Method(nn.Module):
    """The parts of a run, as the loop uses them."""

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

    def reweight(self, graph: Graph) -> Graph:
        for part in self.parts:
            if isinstance(part, Reweighter):
                graph = part(graph)
        return graph

    def forward(self, step: Step) -> dict[str, Tensor]:
        """The terms of the loss, by name."""
        return {type(part).__name__: part(step) for part in self.parts if isinstance(part, Loss)}

    def findings(self) -> dict[str, object]:
        return {name: value for part in self.parts for name, value in part.findings().items()}
