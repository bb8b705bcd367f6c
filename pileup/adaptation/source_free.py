"""Adapting a saved model to events of which nothing is known but what the detector measured."""

from copy import deepcopy
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from torch import Tensor

from pileup.adaptation.augment.masked_charged import MaskedCharged
from pileup.adaptation.augment.zero_bias import MIN_DONORS
from pileup.adaptation.check import Check, held_part, log_odds_shift
from pileup.adaptation.checked_run import CORRECTED, UNADAPTED
from pileup.adaptation.in_situ import AS_RECORDED, Overlay
from pileup.execution.progress import log
from pileup.io.inputs import EventSource
from pileup.model.model import Model
from pileup.model.profile import Profile
from pileup.nn.device import choose_device
from pileup.nn.network import Output
from pileup.training.config import TrainConfig
from pileup.training.data import event_domains, read_held_out
from pileup.training.domain import event_domain
from pileup.training.event_run import file_names, summarise
from pileup.training.generator import KeepGain
from pileup.training.loop import fit
from pileup.training.methods import Method
from pileup.training.objectives import supervised_loss
from pileup.training.parts import Domains, Risk, Step
from pileup.training.state import History

DEFAULTS: dict[str, Any] = {
    "epochs": 4,
    "validation": 0,
    "optimiser": {"rate": 0.002},
    "overlay": AS_RECORDED | {"steps": 1},
}
_RETRAINED = "retrained"


def _score_alone(shift: float, output: Output) -> Output:
    """A track is wholly LC or not at all, so it says little of a tower's share. That follows the score instead."""
    return Output(output.logits + output.logits.new_tensor([0, shift]), output.embedding)


class _MaskedScore(Risk):
    def __init__(self, shift: float) -> None:
        super().__init__()
        self.shift = shift

    def forward(self, step: Step) -> Tensor:
        return supervised_loss(step.source, _score_alone(self.shift, step.source_output), False)


def adapt_to_events(
    original: Model, config: TrainConfig, events: EventSource, checkpoint: Path | None = None
) -> tuple[Model, History]:
    """Correct the class proportions, retrain if the events are unfamiliar, and keep whichever model is best."""
    original = replace(original, network=deepcopy(original.network).to(choose_device(config.device)))
    model, withheld = replace(original, network=deepcopy(original.network)), held_part(len(events)) * config.check
    domain = event_domain(
        event_domains(events, None, model, config.model_copy(update={"validation": withheld})).source, model
    )
    sample = domain.sample()
    calibration = model.calibration.matched_to(model.census(sample), sample, model.log_odds(sample))
    models, history = {UNADAPTED: original, CORRECTED: replace(original, calibration=calibration)}, History()
    if not model.cautions(sample) and not config.overlay.zero_bias:
        log.info("These events are like those that the model has seen, so it is not retrained.")
    elif len(events) < MIN_DONORS:
        log.info("Retraining needs %d events.", MIN_DONORS)
    else:
        model.calibration, model.profile = calibration, Profile.of([sample])
        shift, network = log_odds_shift(model, sample), model.network
        overlay = Overlay(config.model_copy(update={"balanced": False}), partial(_score_alone, shift))
        method = Method(config, network, MaskedCharged(1), _MaskedScore(shift), overlay, KeepGain(network, shares=True))
        history = fit(network, method, Domains(domain, target=domain), config, checkpoint)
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
