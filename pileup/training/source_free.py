"""Adapting a saved model to events of which nothing is known but what the detector measured."""

from copy import deepcopy
from pathlib import Path

from pileup.adaptation.event_domain import event_domain
from pileup.adaptation.priors import Census, calibrate
from pileup.adaptation.remix import MIN_DONORS
from pileup.adaptation.self_remix import SelfRemix
from pileup.execution.progress import log
from pileup.io.inputs import EventSource
from pileup.nn.device import choose_device
from pileup.nn.familiarity import Profile
from pileup.nn.model import Model
from pileup.training.config import TrainConfig
from pileup.training.event_data import event_domains
from pileup.training.event_run import file_names, summarise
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
    source_census = Census.parse(model.provenance["census"])
    census, history = source_census.carried_to(sample), []
    if not model.cautions(sample):
        log.info("These events are like those that the model has seen, so it is only recalibrated.")
    elif len(events) < MIN_DONORS:
        log.info("Retraining needs %d events, so the model is only recalibrated.", MIN_DONORS)
    else:
        history = fit(
            model.network, Method(config, model.network, SelfRemix(model, source_census)), domains, config, checkpoint
        )
        model.profile = Profile.of([sample])
    model.calibration = calibrate(model, sample, census, config.balanced)
    model.provenance |= {
        "method": f"{model.provenance['method']}, adapted",
        "target": file_names(events),
        "target_summary": summarise(model, sample, source_census),
    }
    return model, history
