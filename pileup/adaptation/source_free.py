"""Adapting a saved model to events of which nothing is known but what the detector measured."""

from copy import deepcopy
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits

from pileup.adaptation.augment.masked_charged import MaskedCharged
from pileup.adaptation.check import FEWEST_EVENTS, Check, held_part, log_odds_shift
from pileup.adaptation.checked_run import CORRECTED, UNADAPTED
from pileup.adaptation.in_situ import AS_RECORDED, Overlay
from pileup.execution.progress import log
from pileup.io.inputs import EventSource
from pileup.model.model import Model
from pileup.model.profile import Profile
from pileup.nn.batch import Batch
from pileup.nn.device import choose_device
from pileup.nn.network import Network, Output
from pileup.training.config import TrainConfig
from pileup.training.data import event_domains, read_held_out
from pileup.training.domain import event_domain
from pileup.training.event_run import file_names, summarise
from pileup.training.generator import KeepGain
from pileup.training.loop import fit
from pileup.training.methods import Method
from pileup.training.objectives import OBJECTIVES
from pileup.training.parts import Risk, Step
from pileup.training.state import History

DEFAULTS: dict[str, Any] = {
    "epochs": 3,
    "validation": 0,
    "optimiser": {"rate": 0.002},
    "overlay": AS_RECORDED | {"steps": 1},
}
_RETRAINED = "retrained"


@dataclass(frozen=True)
class _Calibrated:
    """The network goes on from where the correction of proportions has left it."""

    score: float
    share: float

    def __call__(self, output: Output) -> Output:
        logits = output.logits + output.logits.new_tensor([0, self.score])
        return Output(logits, output.embedding, {name: logit + self.share for name, logit in output.regressed.items()})


class _MaskedRisk(Risk):
    """Tracks train the score alone. Shares that were learned from them would thin out a real detector's jets."""

    def __init__(self, calibrated: _Calibrated) -> None:
        super().__init__()
        self.calibrated = calibrated

    def forward(self, step: Step) -> Tensor:
        return OBJECTIVES["class"].loss(step.source, self.calibrated(step.source_output), False)


class _KeepShare(KeepGain):
    """How collisions share a tower is known only from simulation, so shares move only as far as overlays demand."""

    def __init__(self, network: Network, calibrated: _Calibrated) -> None:
        super().__init__(network)
        self.calibrated = calibrated

    def loss(self, batch: Batch, before: Output, now: Output, importance: Tensor) -> Tensor:
        old, new = (self.calibrated(each).logit("share") for each in (before, now))
        drift = binary_cross_entropy_with_logits(new, old.sigmoid(), batch.at_outputs(importance))
        return super().loss(batch, before, now, importance) + drift


def adapt_to_events(
    original: Model, config: TrainConfig, events: EventSource, checkpoint: Path | None = None
) -> tuple[Model, History]:
    """Correct the class proportions, retrain if the events are unfamiliar, and keep whichever model is best."""
    original = replace(original, network=deepcopy(original.network).to(choose_device(config.device)))
    model, withheld = replace(original), held_part(len(events)) * config.check
    domains = event_domains(events, None, model, config.model_copy(update={"validation": withheld}))
    sample = event_domain(domains.source, model).sample()
    calibration = model.calibration.matched_to(model.census(sample), sample, model.log_odds(sample))
    models, history = {UNADAPTED: original, CORRECTED: replace(original, calibration=calibration)}, History()
    if not model.cautions(sample):
        log.info("These events are like those that the model has seen, so it is not retrained.")
    elif len(events) < FEWEST_EVENTS:
        log.info("Retraining needs %d events.", FEWEST_EVENTS)
    else:
        model.network, model.calibration, model.profile = deepcopy(model.network), calibration, Profile.of([sample])
        calibrated, network = _Calibrated(log_odds_shift(model, sample), calibration.weight), model.network
        overlay = Overlay(config.model_copy(update={"balanced": False}), calibrated)
        method = Method(
            config, network, MaskedCharged(1), _MaskedRisk(calibrated), overlay, _KeepShare(network, calibrated)
        )
        history = fit(network, method, replace(domains, validation=None, target=domains.source), config, checkpoint)
        models[_RETRAINED] = model
    name, checked = [*models][-1], {}
    if withheld:
        name, checked["check"] = Check(read_held_out(events, withheld)).choose(models)
    model = models[name]
    model.provenance = original.provenance | {  # type: ignore[assignment]
        "method": original.provenance["method"] + ", adapted" * (name != UNADAPTED),
        "target": file_names(events),
        "target_summary": summarise(model, sample),
        **checked,
    }
    return model, history
