"""Train a model on labelled events, adapted to unlabelled ones if there are any."""

import os
from collections.abc import Mapping
from functools import partial
from typing import Any

from pileup.adaptation.check import FEWEST_EVENTS
from pileup.adaptation.checked_run import train_checked
from pileup.api.load import load_bundle
from pileup.errors import PileupError
from pileup.execution.outputs import PathLike
from pileup.execution.progress import log
from pileup.io.inputs import EventSource, Inputs, names_files, open_events
from pileup.model.model import Model
from pileup.nn.backbones import BACKBONES
from pileup.settings import merged, read_yaml
from pileup.training import fine_tuning
from pileup.training.config import DEFAULT_MODEL, TrainConfig, resolve_config
from pileup.training.event_run import open_domains
from pileup.training.migration import as_released
from pileup.training.record import run_and_record
from pileup.training.saved_config import given_by


def train(
    source: Inputs | None = None,
    target: Inputs | None = None,
    out: PathLike | None = None,
    *,
    config: PathLike | Mapping[str, Any] | None = None,
    init: PathLike | None = None,
    overwrite: bool = False,
    **settings: Any,
) -> Model:
    """Train on `source`, adapt to `target` without reading its truth, and save the bundle in the folder `out`.

    `config` is a YAML file or a mapping, and `settings` override it: `train("sim.root", model="sage", epochs=5)`.
    `init` is a model to fine-tune: a bundle's folder, or "default". A run that was interrupted resumes when it is
    called again with the same arguments.
    """
    origin = "settings"
    if isinstance(config, str | os.PathLike):
        origin, config = f"{config}{' with the options' * bool(settings)}", read_yaml(config)
    options = merged(settings, _file_lists(source=source, target=target), {"init": os.fspath(init)} if init else {})
    given = given_by(config or {}, options, origin), options
    adapts = target is not None or merged(*given).get("target")
    implied: dict[str, Any] = {"method": "remix" if adapts else "erm"}
    start = load_bundle(str(name), "cpu") if (name := merged(*given).get("init")) else None
    layers = (fine_tuning.DEFAULTS, *given, fine_tuning.fixed_by(start)) if start else given
    plain = resolve_config(implied, *layers, origin=origin)
    if start:
        fine_tuning.refuse_changes(start, merged(*given), plain)
    source = source if source is not None else plain.source or None
    target = target if target is not None else plain.target or None
    if source is None:
        raise PileupError("Nothing to train on. Give --source, or `source:` in the config.")
    source = open_events(source, layout=plain.layout)
    if source.recipe and BACKBONES[plain.model].reads_graph:
        implied["graph"] = source.recipe
    resolve = partial(resolve_config, implied, detector=source.read(0, 1).detector)
    if adapts and "method" not in merged(*given):
        resolved = resolve({"method": _best_method(plain, *open_domains(plain, source, target))}, *layers)
    else:
        resolved = resolve(*layers)
    domains = open_domains(resolved, source, target)
    if uses := resolved.target_truth_uses():
        log.warning("This run uses target truth (%s). Its results are marked.", ", ".join(uses))
    return run_and_record(
        lambda config, checkpoint: train_checked(config, *domains, checkpoint, start),
        resolved,
        lambda: resolve(as_released(merged(*layers), resolved.model)),
        *(domains, out, overwrite, start),
    )


def _best_method(config: TrainConfig, source: EventSource, target: EventSource | None) -> str:
    """By the tables of `pileup reproduce adaptation`, among those that can run."""
    if not source.has_truth:
        return "strurw-erm"
    in_situ = config.model == DEFAULT_MODEL and not config.balanced and len(target or ()) >= FEWEST_EVENTS
    return "remix+in-situ" if in_situ else "remix"


def _file_lists(**domains: Inputs) -> dict[str, list[str]]:
    """The domains that are given as file names, for the resolved config."""
    return {
        name: [os.fspath(path) for path in ([inputs] if isinstance(inputs, str | os.PathLike) else inputs)]
        for name, inputs in domains.items()
        if inputs is not None and names_files(inputs)
    }
