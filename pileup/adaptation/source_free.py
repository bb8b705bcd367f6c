"""Adapting a saved model to events of which nothing is known but what the detector measured."""

from copy import deepcopy
from pathlib import Path

from pileup.adaptation.augment.remix import MIN_DONORS
from pileup.adaptation.augment.self_remix import SelfRemix
from pileup.execution.progress import log
from pileup.io.inputs import EventSource
from pileup.model.model import Model
from pileup.model.profile import Profile
from pileup.nn.device import choose_device
from pileup.training.config import TrainConfig
from pileup.training.data import event_domains
from pileup.training.domain import event_domain
from pileup.training.event_run import file_names, summarise
from pileup.training.generator import KeepGain
from pileup.training.loop import fit
from pileup.training.methods import Method
from pileup.training.state import History

DEFAULTS = {"epochs": 8, "validation": 0, "optimiser": {"rate": 0.002}}


def adapt_to_events(
    original: Model, config: TrainConfig, events: EventSource, checkpoint: Path | None = None
) -> tuple[Model, History]:
    """Retrain if the events are unlike all that the model has seen, and recalibrate in any case."""
    model = deepcopy(original)
    model.network.to(choose_device(config.device))
    domains = event_domains(events, None, model, config)
    sample = event_domain(domains.source, model).sample()
    history: History = []
    if not model.cautions(sample):
        log.info("These events are like those that the model has seen, so it is only recalibrated.")
    elif len(events) < MIN_DONORS:
        log.info("Retraining needs %d events, so the model is only recalibrated.", MIN_DONORS)
    else:
        parts = SelfRemix(model), *([KeepGain(model.network)] if model.network.has_gain else [])
        history = fit(model.network, Method(config, model.network, *parts), domains, config, checkpoint)
        model.profile = Profile.of([sample])
    model.calibration = model.calibration.matched_to(model.census(sample), sample, model.log_odds(sample))
    model.provenance |= {
        "method": f"{model.provenance['method']}, adapted",
        "target": file_names(events),
        "target_summary": summarise(model, sample),
    }
    return model, history
