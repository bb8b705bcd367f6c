"""StruRW for a network that finds its own neighbours: the ratio thins or repeats the candidates before it does.

Such a network hears a fixed number of senders of each kind, so their weights tell it little. What pileup changes is how
far away they are.
"""

import numpy as np

from pileup.adaptation.augment.remix import guess_classes, remix
from pileup.adaptation.strurw import BlockRatios, StruRWSettings, blend
from pileup.errors import PileupError
from pileup.events import Events, Vertex
from pileup.graphs.blocks import BlockCounts
from pileup.graphs.build import build_graphs
from pileup.graphs.structure import count_classes, particle_labels
from pileup.training.domain import EventDomain, Redraw, event_domain
from pileup.training.parts import Run


class CandidateStruRW(BlockRatios, Redraw):
    """Only OC candidates are redrawn. An LC one belongs to its jet, and can be neither moved nor spared."""

    goes_first = True
    source_level: float | None = None

    def __init__(self, settings: StruRWSettings, redraw_period: int) -> None:
        super().__init__(settings, classes=2)
        if settings.ratio == "density":
            raise PileupError("strurw.ratio=density weighs messages. Add strurw.acts_on=messages.")
        self.period = redraw_period

    def begin_epoch(self, run: Run) -> None:
        source, target = (event_domain(domain, self) for domain in (run.domains.source, run.target))
        self.graph = source.model.blueprint.structure(source.model.blueprint.detector)
        if self.refreshes(run):
            counts = self._count(source, labelled=True), self._count(target, self.settings.labels == "oracle")
            heard = [side.neighbours(self.settings.average) for side in counts]
            # Receivers of both classes share the candidates, so a rate is the ratio of their mean numbers of senders.
            before, after = (np.nan_to_num(counts[0].class_shares()) @ np.nan_to_num(each) for each in heard)
            strength = self.settings.strength
            self.keep(*counts, blend(heard[0], heard[1], strength), blend(before, after, strength))
        if self.source_level is None:
            self.source_level = source.sample().pileup_level().mean()
        if self.thinning[Vertex.OC] != 1:
            super().begin_epoch(run)

    def _count(self, domain: EventDomain, labelled: bool) -> BlockCounts:
        assert self.graph is not None
        events, labels = domain.sample(), self.settings.labels
        labels = labels if labels == "charged" else "oracle" if labelled and events.truth else "pseudo"
        return count_classes(build_graphs(events, self.graph), particle_labels(events, labels, domain.model))

    def draw(self, run: Run) -> int:
        """The later of the last redraw and the last estimate."""
        return max(
            run.epoch - run.epoch % self.period, run.epoch - (run.epoch - self.first_epoch) % self.settings.period
        )

    def transform(self, events: Events, rng: np.random.Generator) -> Events:
        """Repeats come from other events, turned in φ, since a copy in its own place would be at no distance."""
        own = events.pileup_level()  # which another part may have changed already
        rate = self.thinning[Vertex.OC].item() * (self.source_level or 0) / max(own.mean(), 1e-9)
        levels = np.minimum(rate, 1) * own + max(rate - 1, 0) * own.mean()
        redrawn = remix(guess_classes(events), levels, rng, self.device)
        return redrawn if events.truth else redrawn.replace_unchecked(truth=None)
