"""A training step against stock PyG, on one thread."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import torch
from timing import Row, compare, one_thread
from torch.nn.functional import cross_entropy, dropout
from torch_geometric.nn import GCNConv

import pileup
from pileup.nn.graph import Graph
from pileup.training.domain import labelled_batch
from pileup.training.objectives import supervised_loss


class StockGCN(torch.nn.Module):
    def __init__(self, features: int) -> None:
        super().__init__()
        self.layers = torch.nn.ModuleList(GCNConv(inputs, 50, add_self_loops=False) for inputs in (features, 50))
        self.classifier = torch.nn.Linear(50, 2)

    def forward(self, h: torch.Tensor, edge_index: torch.Tensor) -> torch.Tensor:
        for layer in self.layers:
            h = dropout(layer(h, edge_index).relu(), 0.1)
        return self.classifier(h)


def steps(network: torch.nn.Module, loss_of, batches: list):
    """A job of one Adam step for each batch."""
    optimiser = torch.optim.Adam(network.train().parameters(), fused=True)

    def job() -> None:
        for batch in batches:
            optimiser.zero_grad()
            loss = loss_of(batch)
            loss.backward()
            optimiser.step()
        loss.item()  # waits for a GPU

    return job


def gcn_step(events: pileup.Events, device: str = "cpu", batch_events: int = 1) -> Row:
    model = pileup.train(events, model="gcn", features="paper", graph={"kind": "radius"}, epochs=1, device=device)
    graphs = [labelled_batch(model, events[i : i + batch_events]) for i in range(0, len(events), batch_events)]
    stock = StockGCN(graphs[0].x.shape[1]).to(device)

    def as_lists(graph: Graph) -> tuple[torch.Tensor, ...]:
        edges = np.stack([graph.adjacency.senders, graph.adjacency.edge_receivers])
        return graph.x, graph.tensor(edges), graph.outputs, graph.y

    ours = steps(model.network, lambda graph: supervised_loss(graph, model.network(graph), False), graphs)
    theirs = steps(stock, lambda b: cross_entropy(stock(b[0], b[1])[b[2]], b[3]), list(map(as_lists, graphs)))
    return compare(f"gcn training step, radius graphs, PU140, {device}", ours, "PyG's GCNConv", theirs)


def measure(samples: Path) -> Iterator[Row]:
    events = pileup.read(samples / "samples/gg_PU140.root", entries=(0, 96))
    with one_thread():
        yield gcn_step(events[:30])
        if torch.cuda.is_available():
            yield gcn_step(events, "cuda", batch_events=32)
