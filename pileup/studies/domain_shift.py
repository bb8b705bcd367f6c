"""How two samples of events differ, as graphs. Needs no torch."""

from dataclasses import dataclass

import numpy as np

from pileup.errors import PileupError
from pileup.events import Array, Events, Vertex
from pileup.execution.progress import progress
from pileup.graphs.blocks import BlockCounts, conditional_structure_shift
from pileup.graphs.build import Graphs, build_graphs
from pileup.graphs.moments import central_moment_discrepancy
from pileup.graphs.recipe import GraphRecipe
from pileup.graphs.structure import CLASSES, Labels, count_classes, particle_labels
from pileup.io.inputs import EventSource
from pileup.weighter import Weighter

_CMD_EVENTS = 1000  # about so many, spread over the sample


@dataclass(frozen=True)
class DomainStatistics:
    """Matrices are indexed [receiver's class, sender's class], with OC first."""

    events: int
    pileup_level: float
    class_shares: Array
    density: Array  # B: messages per pair of particles in one event
    neighbour_shares: Array  # the part of a particle's neighbours that is of each class


@dataclass(frozen=True)
class Shift:
    source: DomainStatistics
    target: DomainStatistics
    css: float
    cmd: float
    recipe: GraphRecipe
    why_tracks_only: str | None  # None if the neutrals are counted too
    labels: Labels = "oracle"

    def __str__(self) -> str:
        sides = self.source, self.target
        lines = [["", "source", "target"], ["events", *(str(side.events) for side in sides)]]
        lines.append(["pileup level, from tracks", *(f"{side.pileup_level:.1f}" for side in sides)])
        for i, name in enumerate(CLASSES):
            lines.append([f"class share, {name}", *(f"{side.class_shares[i]:.4f}" for side in sides)])
        for title, field in (("B", "density"), ("neighbour share", "neighbour_shares")):
            for i, j in np.ndindex(2, 2):
                values = (f"{getattr(side, field)[i, j]:#.4g}" for side in sides)
                lines.append([f"{title}, {CLASSES[i]} from {CLASSES[j]}", *values])
        neutrals = "truth" if self.labels == "oracle" else "scores, by the model in both domains"
        labels = f"Classes are the tracks' vertices and the neutrals' {neutrals}."
        if self.why_tracks_only:
            labels = f"Both domains are counted from tracks alone. {self.why_tracks_only}"
        table = (f"{name:<30}{source:>11}{target:>11}" for name, source, target in lines)
        return "\n".join(
            [
                f"Graphs with {self.recipe.summary}. {labels}",
                "",
                *table,
                "",
                f"CSS {self.css:.4f}",
                f"CMD {self.cmd:.4f}",
            ]
        )


def describe_neutrals(events: Events, graphs: Graphs) -> Array:
    """Bounded features that need no truth: pT, |η|, and the parts of the neighbours that are OC and LC tracks."""
    rows, degrees = graphs.particles, np.diff(graphs.indptr)
    receivers, vertices = np.repeat(np.arange(len(rows)), degrees), events.vertex[rows][graphs.senders]
    heard = [np.bincount(receivers[vertices == vertex], minlength=len(rows)) for vertex in (Vertex.OC, Vertex.LC)]
    columns = [np.tanh(np.log(events.pt[rows])), np.tanh(np.abs(events.eta[rows])), *(heard / np.maximum(degrees, 1))]
    return np.stack(columns, axis=1)[events.neutral[rows]]


def _measure(
    source: EventSource, recipe: GraphRecipe, labels: Labels, model: Weighter | None
) -> tuple[DomainStatistics, Array]:
    blocks, points, level, stride = [], [], 0.0, 1 + len(source) // _CMD_EVENTS
    for start, stop in progress(source.spans(), "Counting edges"):
        events = source.read(start, stop)
        graphs = build_graphs(events, recipe)
        blocks.append(count_classes(graphs, particle_labels(events, labels, model)))
        level += events.pileup_level().sum()
        sample = events[-start % stride :: stride]
        points.append(describe_neutrals(sample, graphs if stride == 1 else build_graphs(sample, recipe)))
    counts, neutrals = BlockCounts.join(blocks), np.concatenate(points)
    if not (counts.messages.any() and len(neutrals)):
        raise PileupError(f"{source.names[0]}: too few tracks and neutrals pass the graph's cuts to measure a shift.")
    matrices = counts.density("pooled"), counts.neighbour_shares("pooled")
    return DomainStatistics(len(source), level / len(source), counts.class_shares(), *matrices), neutrals


def measure_shift(
    source: EventSource, target: EventSource, recipe: GraphRecipe, model: Weighter | None = None
) -> Shift:
    """If one domain has no truth, both are counted by the model or from tracks, so that like is compared with like."""
    why_not = source.why_no_truth or target.why_no_truth
    labels: Labels = "oracle" if not why_not else "pseudo" if model else "charged"
    (first, first_points), (second, second_points) = (
        _measure(side, recipe, labels, model) for side in (source, target)
    )
    css = conditional_structure_shift(first.density, second.density)
    cmd = float(central_moment_discrepancy(first_points, second_points))
    return Shift(first, second, css, cmd, recipe, None if model else why_not, labels)
