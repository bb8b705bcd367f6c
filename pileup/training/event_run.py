"""A training run on collision events, from opened files to a calibrated model."""

from pathlib import Path
from typing import Any, cast

import numpy as np
from scipy.special import expit

from pileup import __version__
from pileup.detector import Detector
from pileup.errors import PileupError
from pileup.events import Events
from pileup.execution.progress import log
from pileup.graphs.recipe import Cuts
from pileup.io.inputs import EventSource, Inputs, open_events
from pileup.io.redaction import public_name
from pileup.model.blueprint import VERTEX_INPUTS, Blueprint, Input
from pileup.model.calibration import Calibration, Census
from pileup.model.digests import event_signatures
from pileup.model.fallback import Fallback
from pileup.model.heads import Head
from pileup.model.model import Model
from pileup.model.profile import Profile
from pileup.nn.backbones import BACKBONES
from pileup.nn.device import choose_device
from pileup.nn.pileupnet.plan import Plan
from pileup.training.config import TrainConfig, presets_of
from pileup.training.data import event_domains
from pileup.training.domain import event_domain, labelled_batch
from pileup.training.fine_tuning import continued, frozen
from pileup.training.generator import GeneratorMatch, KeepGain
from pileup.training.loop import fit, seeded
from pileup.training.methods import Method
from pileup.training.state import History
from pileup.weighter import Provenance

_STANDARDISING_EVENTS = 50


def open_domains(config: TrainConfig, source: Inputs, target: Inputs | None) -> tuple[EventSource, EventSource | None]:
    """Open both domains. Truth that the run may not use is never read."""
    supervised = all(preset.needs_truth for preset in presets_of(config.method))
    has_gain, wanted = getattr(config.network, "gain", None) is not None, config.learn_from
    truth, generated = supervised and wanted != "generator", supervised and wanted != "truth" and has_gain
    opened = open_events(source, truth=truth, generated=generated, layout=config.layout, entries=config.entries)
    if supervised and not opened.has_truth and not all(each.generated is not None for each in opened.starts):
        why = (opened.why_no_generated or "Nor has every file generator particles.") if generated else ""
        why = why if has_gain else "Only a pileupnet with `network.gain` can learn from generator particles."
        raise PileupError(f"{opened.why_no_truth} {why} To train without either, use --method masked-charged.")
    if target is None:
        return opened, None
    uses, layout = config.target_truth_uses(), config.target_layout or config.layout
    opened_target = open_events(target, layout=layout, entries=config.target_entries)
    opened_target = open_events(opened_target, truth=bool(uses), entries=config.entries)
    if uses:
        opened_target.require_truth(uses[0])
    return opened, opened_target


def draw_blueprint(
    config: TrainConfig, source: EventSource, target: EventSource | None, generated: bool = False
) -> Blueprint:
    """The model that a config describes, with the source's detector and the scales of its columns."""
    backbone, sample, network = BACKBONES[config.model], _first_events(source), config.network
    inputs = {
        name: given or VERTEX_INPUTS.get(name) or Input.fitted(sample.column(name))
        for name, given in (config.inputs or {}).items()
    }
    if config.inputs is None:
        names = sorted(_measured(sample) & _measured(_first_events(target) if target else sample))
        inputs = {name: VERTEX_INPUTS.get(name) or Input.fitted(sample.columns[name], optional=True) for name in names}
        if inputs:
            log.info("The network also reads the columns %s. `--set inputs={}` leaves them out.", ", ".join(inputs))
    weight = Head(logit=backbone.weight_logit, protected=True, least=config.min_weight)
    return Blueprint(
        model=config.model,
        network=network.model_copy(update={"gain": None}) if isinstance(network, Plan) and not generated else network,
        graph=config.graph if backbone.reads_graph else Cuts(max_eta=config.graph.max_eta, min_pt=config.graph.min_pt),
        features=config.features if backbone.reads_graph else None,
        inputs=inputs,
        heads={"score": Head(logit="class"), "weight": weight},
        protection=config.protection,
        fallback=Fallback(),
        detector=Detector() if any(each.detector == Detector() for each in source.starts) else sample.detector,
        follows_detector=True,
    )


def _first_events(source: EventSource) -> Events:
    return source.read(0, min(_STANDARDISING_EVENTS, source.spans()[0][1]))


def _measured(events: Events) -> set[str]:
    """The named columns that hold values. The experiment's own weights are another method's answers."""
    filled = {name for name, values in events.columns.items() if np.isfinite(values).any()}
    return {name for name in filled if not name.startswith("stored_weight")}


def train_on_events(
    config: TrainConfig,
    source: EventSource,
    target: EventSource | None = None,
    checkpoint: Path | None = None,
    start: Model | None = None,
    withheld: float = 0,
) -> tuple[Model, History]:
    """Train a new model, or a copy of `start`, on domains from `open_domains`, less a `withheld` part of the target."""
    generated = any(each.generated is not None for each in source.starts)
    blueprint = start.blueprint if start else draw_blueprint(config, source, target, generated)
    with seeded(config.seed):
        blueprint, network = continued(start, config) if start else (blueprint, blueprint.make_network())
        network.to(choose_device(config.device))
        gain = [GeneratorMatch(config.generator) if generated else KeepGain(network)] if network.has_gain else []
        method = Method(config, network, *gain)
    learned_from = ["particle truth"] * source.has_truth + ["generator particles"] * (generated and network.has_gain)
    if learned_from == ["generator particles"]:
        method.require_no_labels(config.method, source.why_no_truth)
        log.info("Learning from generator particles alone. %s", source.why_no_truth)
    model = Model(blueprint, network)
    domains = event_domains(source, target, model, config, withheld)
    training = event_domain(domains.source, model)
    sources = training.samples()
    if not start:
        network.fit_inputs(labelled_batch(model, sources[0][:_STANDARDISING_EVENTS]))
    with frozen(network, config):
        history = fit(network, method, domains, config, checkpoint)

    targets = [each.without_truth() for each in event_domain(domains.target, model).samples()] if target else []
    corrected = config.correct_priors and not any(part.calibrates for part in method.parts)
    _calibrate(model, sources, targets if corrected else [], config.balanced)
    labelled = [event_domain(domain, model) for domain in (training, domains.target_validation) if domain]
    signatures = [event_signatures(part) for one in labelled for part in one.events()]
    model.training_events = np.unique(np.concatenate(signatures + ([start.training_events] if start else [])))
    model.profile = Profile.of(sources + targets)
    inherited = start.provenance.get("used_target_truth", []) if start else []
    figures = ({name: value for name, value in row.items() if "/" in name or name == "epoch"} for row in history)
    refreshes = [row for row in figures if len(row) > 1]
    samples = {"source": sources, "target": targets}
    model.provenance = cast(
        Provenance,
        {
            "pileup_version": __version__,
            **config.model_dump(include={"method", "model", "balanced", "seed", "epochs"}),
            **({"init": public_name(config.init)} if config.init else {}),
            "learned_from": learned_from,
            "used_target_truth": list(dict.fromkeys(inherited + config.target_truth_uses())),
            "source": file_names(source),
            "target": file_names(target) if target else [],
            **{f"{name}_summary": summarise(model, each[0]) for name, each in samples.items() if each},
            **method.findings(),
            **({"refreshes": refreshes} if refreshes else {}),
        },
    )
    return model, history


def _calibrate(model: Model, sources: list[Events], targets: list[Events], balanced: bool) -> None:
    """Tracks tell the proportions of neutrals only within one detector, so a mix of detectors keeps no census."""
    source = sources[0]
    census = model.census(source) if source.truth is None and source.generated is not None else Census.of(source)
    single = len({each.detector for each in sources}) == 1
    calibration = Calibration(balanced=balanced, census=census if single else None)
    if balanced:
        calibration = calibration.with_equal_priors(source, model.blueprint.graph.accepts(source.pt, source.eta))
    if targets and single:
        calibration = calibration.matched_to(census.carried_to(targets[0]), targets[0], model.log_odds(targets[0]))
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
        "neutral_lc_fraction": model.census(events).neutrals,
        "score_histogram": np.histogram(scores, 20, (0, 1))[0].tolist(),
    }
