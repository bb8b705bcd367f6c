"""What two particles are to each other."""

from collections.abc import Callable
from typing import NamedTuple

from torch import Tensor

from pileup.nn.columns import Columns
from pileup.nn.geometry import wrap
from pileup.nn.memory import Remembering


class Neighbours(NamedTuple):
    """One neighbourhood's lists. A receiver names itself in the slots that it cannot fill."""

    receivers: Tensor  # [m]
    senders: Tensor  # [m, k]
    weights: Tensor | None = None  # [m, k]


class Edges(Remembering):
    """`edges[name]` is a quantity of the pair, or else the sender's, as [k, receivers] so that sums are contiguous."""

    def __init__(self, p: Columns, neighbours: Neighbours) -> None:
        self.p, self.receivers, self.senders = p, neighbours.receivers, neighbours.senders.T.contiguous()
        filled = (self.senders != self.receivers.to(self.senders.dtype)).float()
        self.weights = filled if neighbours.weights is None else filled * neighbours.weights.T

    def __getitem__(self, name: str) -> Tensor:
        return self.remember(name, lambda: OF_PAIRS[name](self) if name in OF_PAIRS else self.sent(self.p[name]))

    def own(self, name: str) -> Tensor:
        return self.remember(("own", name), lambda: self.p[name].index_select(0, self.receivers))

    def sent(self, column: Tensor) -> Tensor:
        return column.index_select(0, self.senders.flatten()).view_as(self.senders)


def _log_distance(squared: Tensor) -> Tensor:
    return (squared + 1e-4).log() / 2


# Stored models name these, so a definition never changes: add a new name instead.
OF_PAIRS: dict[str, Callable[[Edges], Tensor]] = {
    "d_eta": lambda e: e.sent(e.p["eta"]) - e.own("eta"),
    "d_phi": lambda e: wrap(e.sent(e.p["phi"]) - e.own("phi")),
    "dr2": lambda e: e["d_eta"].square() + e["d_phi"].square(),
    "log_dr": lambda e: _log_distance(e["dr2"]),
    "outwards": lambda e: e.own("eta").sign() * e["d_eta"],
    "bend": lambda e: e["d_phi"] * e["charge"],
    "log_pair_mass": lambda e: e["log_dr"] + (e["log_pt"] + e.own("log_pt")) / 2,
    # A track that lands in a neutral's tower leaves energy there that particle flow may fail to subtract.
    "landing_d_eta": lambda e: (e["landing_eta"] - e.own("eta")).abs(),
    "landing_d_phi": lambda e: wrap(e["landing_phi"] - e.own("phi")).abs(),
    "landing_log_dr": lambda e: _log_distance(e["landing_d_eta"].square() + e["landing_d_phi"].square()),
    # The same for a receiver that may be a track itself.
    "tower_d_eta": lambda e: (e["landing_eta"] - e.own("landing_eta")).abs(),
    "tower_d_phi": lambda e: wrap(e["landing_phi"] - e.own("landing_phi")).abs(),
    "tower_log_dr": lambda e: _log_distance(e["tower_d_eta"].square() + e["tower_d_phi"].square()),
}
