"""A training run on collision events, from opened files to a calibrated model."""

from pathlib import Path
from typing import Any

import numpy as np
from scipy.special import expit

from pileup import __version__
from pileup.adaptation.event_domain import event_domain
from pileup.adaptation.priors import Census, calibrate, equal_priors
from pileup.errors import PileupError
from pileup.events import Events
from pileup.io.inputs import EventSource, Inputs, open_events
from pileup.nn.device import choose_device
from pileup.nn.familiarity import Profile, event_signatures
from pileup.nn.model import Blueprint, Model
from pileup.training.config import TrainConfig
from pileup.training.event_data import event_domains
from pileup.training.loop import fit, seeded
from pileup.training.methods import Method, presets_of
from pileup.training.state import History

_STANDARDISING_EVENTS = 50


def open_domains(config: TrainConfig, source: Inputs, target: Inputs | None) -> tuple[EventSource, EventSource | None]:
    """Open both domains. Truth that the run may not use is never read."""
    supervised = all(preset.needs_truth for preset in presets_of(config.method))
    opened = open_events(source, truth=supervised, layout=config.layout, entries=config.entries)
    if supervised and not opened.has_truth:
        raise PileupError(f"{opened.why_no_truth} To train without neutral truth, use --method masked-charged.")
    if target is None:
        return opened, None
    uses = config.target_truth_uses()
    opened_target = open_events(
        target, truth=bool(uses), layout=config.target_layout or config.layout, entries=config.entries
    )
    if uses:
        opened_target.require_truth(uses[0])
    return opened, opened_target


def train_on_events(
    config: TrainConfig, source: EventSource, target: EventSource | None = None, checkpoint: Path | None = None
) -> tuple[Model, History]:
    """Train a new model on domains from `open_domains`."""
    blueprint = Blueprint(**{name: getattr(config, name) for name in Blueprint.model_fields})
    with seeded(config.seed):
        network = blueprint.make_network().to(choose_device(config.device))
        method = Method(config, network)
    model = Model(blueprint, network)
    domains = event_domains(source, target, model, config)
    training = event_domain(domains.source, model)
    samples = {"source": training.sample()}
    network.fit_inputs(model.encode(samples["source"][:_STANDARDISING_EVENTS]))
    history = fit(network, method, domains, config, checkpoint)

    census = Census.of(samples["source"])
    if config.balanced:
        model.calibration = equal_priors(model, samples["source"])
    if domains.target is not None:
        samples["target"] = event_domain(domains.target, model).sample().without_truth()
    if "target" in samples and config.correct_priors:
        model.calibration = calibrate(model, samples["target"], census.carried_to(samples["target"]), config.balanced)
    elif config.balanced:
        model.calibration = calibrate(model, samples["source"], census, config.balanced)
    labelled = [event_domain(domain, model) for domain in (training, domains.target_validation) if domain]
    model.training_events = np.concatenate([event_signatures(part) for one in labelled for part in one.events()])
    model.profile = Profile.of(list(samples.values()))
    model.provenance = {
        "pileup_version": __version__,
        **config.model_dump(include={"method", "model", "balanced", "seed", "epochs"}),
        "used_target_truth": config.target_truth_uses(),
        "source": file_names(source),
        "target": file_names(target) if target else [],
        "census": census.model_dump(),
        **{f"{name}_summary": summarise(model, sample, census) for name, sample in samples.items()},
        **method.findings(),
    }
    return model, history


def file_names(source: EventSource) -> list[str]:
    """Without folders, which bundles that are passed on should not give away."""
    return [Path(name.partition("?")[0]).name for name in source.names]


def summarise(model: Model, events: Events, census: Census) -> dict[str, Any]:
    """What the report shows of a domain that it cannot open."""
    rows, score, _ = model.log_odds(events)
    scores = expit(score + model.calibration.score)[(events.central & events.neutral)[rows]]
    levels = events.pileup_level()
    low, high = np.quantile(levels, [0.01, 0.99]).tolist()
    return {
        "pileup_level": {"mean": float(levels.mean()), "low": low, "high": high},
        "neutral_lc_fraction": census.carried_to(events).neutrals,
        "score_histogram": np.histogram(scores, 20, (0, 1))[0].tolist(),
    }
