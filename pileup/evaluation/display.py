"""One event in the η–φ plane."""

from typing import TYPE_CHECKING

import numpy as np

from pileup.events import Events, Vertex, Weights

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_GREY, _BLUE, _RED, _AMBER = "#b4b9c0", "#3f90da", "#bd1f01", "#ffa90e"


def draw_event(ax: "Axes", events: Events, index: int, weights: Weights | None = None) -> None:
    """Draw each particle with an area that grows with its pT, times its weight if `weights` are given.

    `weights` cover all of `events`. Colours show the vertex association of tracks and, if known, the truth of neutrals.
    """
    event = events[[index]]
    pt = event.pt
    if weights is not None:
        start = events.offsets[:-1][index]
        pt = pt * weights.weight[start : start + len(pt)]
    classes = [("OC track", event.vertex == Vertex.OC, _GREY)]
    if event.truth is None:
        classes += [("neutral", event.neutral, _AMBER)]
    else:
        is_lc = event.truth.is_lc
        classes += [("OC neutral", event.neutral & ~is_lc, _AMBER), ("LC neutral", event.neutral & is_lc, _RED)]
    classes += [("unassociated track", event.vertex == Vertex.UNASSOCIATED, "#832db6")]
    classes += [("LC track", event.vertex == Vertex.LC, _BLUE)]
    for label, members, colour in classes:
        shown = members & (pt > 0.01)
        if shown.any():
            area = 5 * np.minimum(pt[shown], 150)
            ax.scatter(event.eta[shown], event.phi[shown], area, color=colour, alpha=0.65, linewidths=0)
            ax.scatter([], [], 40, color=colour, linewidths=0, label=label)
    ax.set(xlabel="η", xlim=(-5, 5), ylim=(-np.pi, np.pi))
    ax.set_ylabel("φ", rotation=0)
