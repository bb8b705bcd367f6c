"""The built-in methods."""

from typing import Any

from pileup.adaptation.adversary import Adversary, AdversarySettings, ConditionalAdversary, TargetEntropy
from pileup.adaptation.augment.masked_charged import MaskedCharged
from pileup.adaptation.augment.remix import Remix
from pileup.adaptation.cmd import CentralMoments, CMDSettings
from pileup.adaptation.eerm import EERM, EERMSettings
from pileup.adaptation.in_situ import AS_RECORDED, MaskedTarget, MaskedTargetSettings, Overlay, OverlaySettings
from pileup.adaptation.kmm import KernelMeanMatching, KMMSettings
from pileup.adaptation.mixup import Mixup, MixupSettings
from pileup.adaptation.pair_align import PairAlign, PairAlignSettings
from pileup.adaptation.strurw import StruRW, StruRWSettings
from pileup.adaptation.strurw_candidates import CandidateStruRW
from pileup.training.config import TRACKER, MakePart
from pileup.training.registration import built_in, register_method

_PARTS: dict[str, MakePart] = {
    "strurw": lambda config, network: (
        StruRW(config.strurw, network.classes)
        if config.strurw.acts_on == "messages"
        else CandidateStruRW(config.strurw, config.redraw_period)
    ),
    "adversary": lambda config, network: Adversary(config.adversary, network.width),
    "cdan": lambda config, network: ConditionalAdversary(config.adversary, network.width * network.classes),
    "entropy": lambda config, _: TargetEntropy(config.adversary.entropy),
    "mixup": lambda config, _: Mixup(config.mixup, config.balanced),
    "eerm": lambda config, network: EERM(config.eerm, network.classes, config.balanced),
    "pair_align": lambda config, network: PairAlign(config.pair_align, network.classes, config.balanced),
    "cmd": lambda config, _: CentralMoments(config.cmd, bounded=config.network.activation == "tanh"),
    "kmm": lambda config, _: KernelMeanMatching(config.kmm),
    "remix": lambda config, _: Remix(config.redraw_period),
    "overlay": lambda config, _: Overlay(config),
    "masked_target": lambda config, _: MaskedTarget(config),
    "masked": lambda config, _: MaskedCharged(config.redraw_period),
}
_SETTINGS = {
    "strurw": StruRWSettings,
    "adversary": AdversarySettings,
    "mixup": MixupSettings,
    "eerm": EERMSettings,
    "pair_align": PairAlignSettings,
    "cmd": CMDSettings,
    "kmm": KMMSettings,
    "overlay": OverlaySettings,
    "masked_target": MaskedTargetSettings,
}


def _register(name: str, *parts: str, **options: Any) -> None:
    options.setdefault("settings", {part: _SETTINGS[part] for part in parts if part in _SETTINGS})
    register_method(name, *(_PARTS[part] for part in parts), **options)
    built_in["method"].add(name)


_register("erm")
_register("dann", "adversary")
_register("strurw-erm", "strurw")
_register("strurw-adv", "strurw", "adversary", base="dann")
_register("strurw-mix", "strurw", "mixup", base="mixup")
_register("cdan", "cdan", settings={"adversary": AdversarySettings})
_register("mixup", "mixup")
_register(
    "udagcn", "adversary", "entropy", defaults={"model": "udagcn", "adversary": {"width": 40, "ramp": 1, "cap": 0.05}}
)
_register("eerm", "eerm")
_register("pair-align", "pair_align")
_register("pair-align-edges", "pair_align", defaults={"pair_align.weights": "edges"})
_register("pair-align-labels", "pair_align", defaults={"pair_align.weights": "labels"})
_register("cmd", "cmd")
_register("kmm", "kmm")
_register("sr-gnn", "kmm", "cmd")
_register("remix", "remix")
_register("overlay", "overlay")
_register("masked-target", "masked_target")
_register("in-situ", "masked_target", "overlay", defaults={"overlay": AS_RECORDED})
_register("masked-charged", "masked", defaults={"graph.max_eta": TRACKER, "redraw_period": 1}, needs_truth=False)
