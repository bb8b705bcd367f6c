"""A training run on collision events, from opened files to a calibrated model."""

from pathlib import Path
from typing import Any, cast

import numpy as np
from scipy.special import expit

from pileup import __version__
from pileup.errors import PileupError
from pileup.events import Events
from pileup.execution.progress import log
from pileup.graphs.recipe import Cuts
from pileup.io.inputs import EventSource, Inputs, open_events
from pileup.io.redaction import public_name
from pileup.model.blueprint import Blueprint, Input
from pileup.model.calibration import Calibration, Census
from pileup.model.digests import event_signatures
from pileup.model.fallback import Fallback
from pileup.model.heads import Head
from pileup.model.model import Model
from pileup.model.profile import Profile
from pileup.nn.backbones import BACKBONES
from pileup.nn.device import choose_device
from pileup.training.config import TrainConfig, presets_of
from pileup.training.data import event_domains
from pileup.training.domain import event_domain, labelled_batch
from pileup.training.loop import fit, seeded
from pileup.training.methods import Method
from pileup.training.state import History
from pileup.weighter import Provenance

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


def draw_blueprint(config: TrainConfig, source: EventSource, target: EventSource | None) -> Blueprint:
    """The model that a config describes, with the source's detector and the scales of its columns."""
    backbone, sample = BACKBONES[config.model], _first_events(source)
    inputs = {name: given or Input.fitted(sample.column(name)) for name, given in (config.inputs or {}).items()}
    if config.inputs is None:
        names = sorted(_measured(sample) & _measured(_first_events(target) if target else sample))
        if inputs := {name: Input.fitted(sample.columns[name], optional=True) for name in names}:
            log.info("The network also reads the columns %s. `--set inputs={}` leaves them out.", ", ".join(inputs))
    return Blueprint(
        model=config.model,
        network=config.network,
        graph=config.graph if backbone.reads_graph else Cuts(max_eta=config.graph.max_eta, min_pt=config.graph.min_pt),
        features=config.features if backbone.reads_graph else None,
        inputs=inputs,
        heads={"score": Head(logit="class"), "weight": Head(logit=backbone.weight_logit, protected=True)},
        protection=config.protection,
        fallback=Fallback(),
        detector=sample.detector,
    )


def _first_events(source: EventSource) -> Events:
    return source.read(0, min(_STANDARDISING_EVENTS, source.spans()[0][1]))


def _measured(events: Events) -> set[str]:
    """The named columns that hold values. The experiment's own weights are another method's answers."""
    filled = {name for name, values in events.columns.items() if np.isfinite(values).any()}
    return {name for name in filled if not name.startswith("stored_weight")}


def train_on_events(
    config: TrainConfig, source: EventSource, target: EventSource | None = None, checkpoint: Path | None = None
) -> tuple[Model, History]:
    """Train a new model on domains from `open_domains`."""
    blueprint = draw_blueprint(config, source, target)
    with seeded(config.seed):
        network = blueprint.make_network().to(choose_device(config.device))
        method = Method(config, network)
    model = Model(blueprint, network)
    domains = event_domains(source, target, model, config)
    training = event_domain(domains.source, model)
    samples = {"source": training.sample()}
    network.fit_inputs(labelled_batch(model, samples["source"][:_STANDARDISING_EVENTS]))
    history = fit(network, method, domains, config, checkpoint)

    if domains.target is not None:
        samples["target"] = event_domain(domains.target, model).sample().without_truth()
    _calibrate(model, samples["source"], samples.get("target") if config.correct_priors else None, config.balanced)
    labelled = [event_domain(domain, model) for domain in (training, domains.target_validation) if domain]
    model.training_events = np.concatenate([event_signatures(part) for one in labelled for part in one.events()])
    model.profile = Profile.of(list(samples.values()))
    model.provenance = cast(
        Provenance,
        {
            "pileup_version": __version__,
            **config.model_dump(include={"method", "model", "balanced", "seed", "epochs"}),
            "used_target_truth": config.target_truth_uses(),
            "source": file_names(source),
            "target": file_names(target) if target else [],
            **{f"{name}_summary": summarise(model, sample) for name, sample in samples.items()},
            **method.findings(),
        },
    )
    return model, history


def _calibrate(model: Model, source: Events, target: Events | None, balanced: bool) -> None:
    census = Census.of(source)
    calibration = Calibration(balanced=balanced, census=census)
    if balanced:
        calibration = calibration.with_equal_priors(source, model.blueprint.graph.accepts(source.pt, source.eta))
    if target is not None:
        calibration = calibration.matched_to(census.carried_to(target), target, model.log_odds(target))
    elif balanced:
        calibration = calibration.matched_to(census, source, model.log_odds(source))
    model.calibration = calibration


def file_names(source: EventSource) -> list[str]:
    """Without folders, which bundles that are passed on should not give away."""
    return list(map(public_name, source.names))


def summarise(model: Model, events: Events) -> dict[str, Any]:
    """What the report shows of a domain that it cannot open."""
    rows, score, _ = model.log_odds(events)
    scores = expit(score + model.calibration.score)[(events.central & events.neutral)[rows]]
    levels = events.pileup_level()
    low, high = np.quantile(levels, [0.01, 0.99]).tolist()
    return {
        "pileup_level": {"mean": float(levels.mean()), "low": low, "high": high},
        "neutral_lc_fraction": model.calibration.estimate(events).neutrals,
        "score_histogram": np.histogram(scores, 20, (0, 1))[0].tolist(),
    }
