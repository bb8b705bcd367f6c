"""Whether adapting did good, by two log losses on held-out target events that need no truth.

Each can be fooled by a model that was trained on it, so neither decides alone.
"""

from collections.abc import Mapping
from functools import reduce
from typing import Any

import numpy as np
from scipy.special import expit, logit

from pileup.adaptation.augment.masked_charged import mask_tracks
from pileup.adaptation.augment.overlay import hosts_part, overlay
from pileup.adaptation.augment.zero_bias import quiet_quarters
from pileup.events import Array, Events
from pileup.execution.progress import log
from pileup.model.model import Model

FEWEST_EVENTS = 30  # in a target that is to be both learned from and checked on
_HELD_PART, _MOST_HELD = 0.2, 200
_PARTICLES, _MOST_DRAWS = 300_000, 8  # held-out events are drawn again until they have so many particles
_ADDED = 0.4  # times the events' own pileup
_CLEARLY = 2.0  # standard errors


def held_part(events: int) -> float:
    """The part of a target that is kept from adaptation, for the check."""
    return min(_HELD_PART, _MOST_HELD / events) if events >= FEWEST_EVENTS else 0


class Check:
    def __init__(self, events: Events) -> None:
        self.events, rng = events.without_truth(), np.random.default_rng(0)
        draws = np.clip(_PARTICLES // max(len(events.pt), 1), 1, _MOST_DRAWS)
        hosts, donors = self.events[np.tile(np.arange(len(events)), draws)], quiet_quarters(self.events)
        self.probes: dict[str, tuple[Events, Array]] = {
            "masked_tracks": (mask_tracks(hosts, rng), np.zeros(len(hosts)))
        }
        if donors.pileup_level().any():
            overlaid = overlay(hosts, donors, _ADDED * hosts.pileup_level(), rng)
            self.probes["overlay"] = overlaid, hosts_part(hosts, overlaid)

    def losses(self, model: Model) -> dict[str, Array]:
        """By measure, each event's part in the mean log loss of central neutrals, at the true class proportions."""
        shift, losses = log_odds_shift(model, self.events), {}
        for name, (events, own_pileup) in self.probes.items():
            rows, log_odds, _ = model.log_odds(events)
            truth = events.require_truth("Checking")
            scored = (events.central & events.neutral & np.isfinite(truth.share))[rows]
            rows, pileup = rows[scored], expit(-(log_odds[scored] + shift).astype(np.float64))
            added = pileup * (1 - own_pileup[event := events.event_index[rows]])
            if len(rows):
                each = -np.log(np.where(truth.is_lc[rows], 1 - added, added).clip(1e-6))
                losses[name] = np.bincount(event % len(self.events), each, len(self.events)) / len(rows)
        return losses

    def choose(self, models: Mapping[str, Model]) -> tuple[str, dict[str, Any]]:
        """The name of the model to keep, and the figures. Each is set against the best before it."""
        losses = {name: self.losses(model) for name, model in models.items()}
        kept = reduce(lambda best, name: name if is_better(losses[name], losses[best]) else best, losses)
        means = {name: {measure: float(each.sum()) for measure, each in own.items()} for name, own in losses.items()}
        lines = [f"Log loss on {len(self.events)} held-out target events, without truth:"]
        for name, own in means.items():
            figures = "   ".join(f"{measure.replace('_', ' ')} {loss:.5f}" for measure, loss in own.items())
            lines.append(f"  {name:<24}{figures}{'   kept' * (name == kept)}")
        log.info("\n".join(lines))
        return kept, {"events": len(self.events), "losses": means, "kept": kept}


def is_better(new: Mapping[str, Array], old: Mapping[str, Array]) -> bool:
    """Whether the changes, in units of their errors, sum to no loss, and none is clearly one."""
    differences = [new[measure] - old[measure] for measure in new]
    changes = [each.mean() / (each.std() / np.sqrt(len(each)) + 1e-12) for each in differences]
    return bool(sum(changes) <= 0 and max(changes, default=0) < _CLEARLY)


def log_odds_shift(model: Model, events: Events) -> float:
    """What turns the network's log-odds into those of LC in these events, by the model's own calibration."""
    return model.calibration.score + (float(logit(model.census(events).neutrals)) if model.balanced else 0)
