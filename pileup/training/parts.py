"""A method is a list of parts: reweighters, one risk, and penalties. This is what they see of a training run."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import cycle
from typing import Any, Protocol, cast

import numpy as np
from torch import Tensor, nn

from pileup.nn.batch import Batch
from pileup.nn.network import Network, Output
from pileup.settings import Settings


class MethodSettings(Settings):
    """A method's section of the training settings."""

    def target_truth_use(self) -> str | None:
        """The setting, if any, that asks for all of the target's labels. It marks every result."""
        return None


class Domain(Protocol):
    """The graphs of one domain, in batches. They may be streamed, so do not keep them."""

    def __iter__(self) -> Iterator[Batch]: ...

    def shuffled(self, rng: np.random.Generator) -> Iterator[Batch]: ...


class Divisible(Domain, Protocol):
    def divided(self, most: int) -> list[Any]: ...


@dataclass
class Domains:
    source: Domain
    validation: Domain | None = None  # held-out source labels
    target: Domain | None = None  # unlabelled, unless the run is marked as using target truth
    target_validation: Domain | None = None  # only in such a marked run
    processes: int = 1  # that share the training; the source and the target are then Divisible
    close_files: Callable[[], None] = lambda: None  # before those start; files open again when they are read

    def of_processes(self) -> list[Domains]:
        """For each, the domains of which `shuffled` gives its own part."""
        if self.processes == 1:
            return [self]
        sources = cast(Divisible, self.source).divided(self.processes)
        targets = cast(Divisible, self.target).divided(self.processes) if self.target else [None]
        self.close_files()
        return [replace(self, source=source, target=target) for source, target in zip(sources, cycle(targets))]


@dataclass
class Run:
    network: Network
    domains: Domains
    seed: int
    epochs: int
    epoch: int = 0
    rank: int = 0  # of this process, where several share the batches

    @property
    def progress(self) -> float:
        return self.epoch / self.epochs

    @property
    def target(self) -> Domain:
        assert self.domains.target is not None, "a part that reads the target must set needs_target"
        return self.domains.target


@dataclass
class Step:
    """One optimiser step. Each pass through the network is made when a part first asks for it."""

    run: Run
    source: Batch
    target_batches: Iterator[Batch]

    @cached_property
    def target(self) -> Batch:
        return next(self.target_batches)

    @cached_property
    def source_output(self) -> Output:
        return self.run.network(self.source)

    @cached_property
    def target_output(self) -> Output:
        return self.run.network(self.target)

    @property
    def no_loss(self) -> Tensor:
        """Zero, as a term that can be differentiated."""
        return self.source_output.logits[:0].sum()

    @property
    def target_embedding(self) -> Tensor:
        """Spares the classifier, which some backbones follow with propagation."""
        return self.target_output.embedding if "target_output" in vars(self) else self.run.network.embed(self.target)


class Part(nn.Module):
    """Parameters are trained with the network's. State that outlives an epoch belongs in buffers, to be resumed."""

    needs_target = False
    needs_labels = True  # of the source's neutrals; generator particles alone will not do
    calibrates = False  # whether it learns the target's class proportions, which then need no correction
    first_epoch = 0  # before it the part is idle, and no model is selected

    def begin_epoch(self, run: Run) -> None:
        """Refresh whatever follows a schedule."""

    def figures(self, run: Run) -> dict[str, float]:
        """What the history shows of this epoch. Names with a slash go into the bundle's provenance too."""
        return {}

    def why_idle(self, network: Network) -> str | None:
        """What keeps it from acting on this network, if anything does."""
        return None

    def findings(self) -> dict[str, Any]:
        """What the part learned that belongs in the bundle's provenance."""
        return {}


class Reweighter(Part):
    def forward(self, graph: Batch) -> Batch:
        """A source batch with new edge or node weights."""
        return graph


class OnEdges(Part):
    """A part that acts through the edges."""

    def why_idle(self, network: Network) -> str | None:
        return None if network.hears_edges else "the network hears no edges"


class Loss(Part):
    def forward(self, step: Step) -> Tensor:
        raise NotImplementedError


class Risk(Loss):
    """The supervised term."""


class Penalty(Loss):
    """A term that is added to the risk."""

    needs_labels = False


class Alignment(Penalty):
    """One that draws the two domains' embeddings together."""

    needs_target = True

    def why_idle(self, network: Network) -> str | None:
        return None if network.learns_embedding else "its embedding is frozen"
