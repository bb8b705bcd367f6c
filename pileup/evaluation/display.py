"""One event in the η–φ plane."""

from typing import TYPE_CHECKING

import numpy as np

from pileup.events import Array, Events, Vertex, Weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GREY, _BLUE, _RED, _AMBER = "#b4b9c0", "#3f90da", "#bd1f01", "#ffa90e"


def classes(event: Events) -> list[tuple[str, Array, str]]:
    """The name, members and colour of each class that the events have, in the order of drawing."""
    found = [("OC track", event.vertex == Vertex.OC, _GREY)]
    if event.truth is None:
        found += [("neutral", event.neutral, _AMBER)]
    else:
        is_lc = event.truth.is_lc
        found += [("OC neutral", event.neutral & ~is_lc, _AMBER), ("LC neutral", event.neutral & is_lc, _RED)]
    found += [("unassociated track", event.vertex == Vertex.UNASSOCIATED, "#832db6")]
    found += [("LC track", event.vertex == Vertex.LC, _BLUE)]
    return [each for each in found if each[1].any()]


def draw_event(ax: Axes, events: Events, index: int, weights: Weights | None = None, scale: float = 1) -> None:
    """Draw each particle with an area that grows with its pT, times its weight if `weights` are given.

    `weights` cover all of `events`. Colours show the vertex association of tracks and, if known, the truth of neutrals.
    """
    event = events[[index]]
    pt = event.pt
    if weights is not None:
        start = events.offsets[:-1][index]
        pt = pt * weights.weight[start : start + len(pt)]
    for label, members, colour in classes(event):
        shown = members & (pt > 0.01)
        if shown.any():
            area = 5 * scale * np.minimum(pt[shown], 150)
            ax.scatter(event.eta[shown], event.phi[shown], area, color=colour, alpha=0.65, linewidths=0)
            ax.scatter([], [], 40, color=colour, linewidths=0, label=label)
    ax.set(xlabel="η", xlim=(-5, 5), ylim=(-np.pi, np.pi))
    ax.set_ylabel("φ", rotation=0)
