"""A training run with a target, whose result is kept only if it beats the same run without."""

from dataclasses import replace
from pathlib import Path

from pileup.adaptation.check import FEWEST_EVENTS, Check, held_part
from pileup.execution.progress import log
from pileup.io.inputs import EventSource
from pileup.model.model import Model
from pileup.training.config import TrainConfig, presets_of
from pileup.training.data import read_held_out
from pileup.training.event_run import train_on_events
from pileup.training.methods import reads_target
from pileup.training.state import History

UNADAPTED, CORRECTED = "unadapted", "proportions corrected"


def train_checked(
    config: TrainConfig,
    source: EventSource,
    target: EventSource | None = None,
    checkpoint: Path | None = None,
    start: Model | None = None,
) -> tuple[Model, History]:
    """As `train_on_events`. The history is that of the method asked for, whichever model is kept."""
    corrects = config.correct_priors and not config.balanced  # a balanced score, which the check measures, stays
    if target is None or not config.check or config.target_truth_uses() or not (corrects or reads_target(config)):
        return train_on_events(config, source, target, checkpoint, start)
    if not (withheld := held_part(len(target))):
        log.info("The result is not checked: that takes %d target events.", FEWEST_EVENTS)
        return train_on_events(config, source, target, checkpoint, start)
    adapted, history = train_on_events(config, source, target, checkpoint, start, withheld)
    plain, models = adapted, {}
    if reads_target(config):
        log.info("Training without adaptation too, to compare. `--set check=false` spares that.")
        supervised = all(preset.needs_truth for preset in presets_of(config.method))
        plain_config = config.model_copy(update={"method": "erm" if supervised else "masked-charged"})
        own_checkpoint = checkpoint and checkpoint.with_stem(f"{checkpoint.stem}-plain")
        plain, _ = train_on_events(plain_config, source, target, own_checkpoint, start, withheld)
        models = {config.method: adapted}
        if own_checkpoint:
            own_checkpoint.unlink(missing_ok=True)
    if corrects:
        unadapted = replace(plain, calibration=plain.calibration.model_copy(update={"score": 0.0, "weight": 0.0}))
        models = {UNADAPTED: unadapted, CORRECTED: plain} | models
    else:
        models = {UNADAPTED: plain} | models
    name, figures = Check(read_held_out(target, withheld)).choose(models)
    model = models[name]
    model.provenance = adapted.provenance | model.provenance | {"check": figures}
    return model, history
