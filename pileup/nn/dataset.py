"""Converted files as a PyTorch Geometric dataset, for models of your own."""

from collections.abc import Callable

import numpy as np
import torch
from torch_geometric.data import Data, Dataset

from pileup.errors import PileupError
from pileup.graphs.store import read_graphs
from pileup.io.formats.hdf5 import ConvertedFile
from pileup.io.inputs import Inputs, open_events
from pileup.nn.features import feature_set


class GraphDataset(Dataset):
    """One graph per event, read on demand.

    Nodes carry `x`, `pt`, `eta`, `phi`, `neutral` (the nodes to score) and `particle` (the position in the input
    event), and any named columns. With `truth`, and if the files have it, they also carry `y` (1 for LC) and `share`.
    """

    def __init__(
        self,
        inputs: Inputs,
        features: str = "default",
        truth: bool = True,
        transform: Callable[[Data], Data] | None = None,
    ) -> None:
        super().__init__(transform=transform)
        self.source, self.features = open_events(inputs, truth=truth), features
        if self.source.recipe is None:
            raise PileupError("GraphDataset takes files from `pileup convert`, all made with the same graph options.")

    def len(self) -> int:
        return len(self.source)

    def get(self, index: int) -> Data:
        event = self.source.read(index, index + 1)
        [(file, start, stop)] = self.source.pieces(index, index + 1)
        assert isinstance(file, ConvertedFile)
        graph = read_graphs(file, start, stop)
        nodes = event.regroup(graph.particles, graph.offsets)
        receivers = np.repeat(np.arange(len(nodes.pt)), np.diff(graph.indptr))
        columns = {
            "edge_index": np.stack([graph.senders, receivers]),
            "pt": nodes.pt,
            "eta": nodes.eta,
            "phi": nodes.phi,
            "neutral": nodes.neutral,
            "particle": graph.particles,
        }
        columns = nodes.columns | columns
        if nodes.truth:
            columns |= {"y": nodes.truth.is_lc.astype(np.int64), "share": nodes.truth.share}
        plain = (torch.from_numpy(nodes.column(name)) for name in ("pt", "eta", "kind", "vertex"))
        x = torch.stack([each.float() for each in feature_set(self.features).columns(*plain)], dim=1)
        return Data.from_dict({name: torch.from_numpy(values) for name, values in columns.items()} | {"x": x})
