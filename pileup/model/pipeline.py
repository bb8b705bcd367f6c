"""The one path from plain columns to answers. Training, `apply` and an exported file all run it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

import numpy as np
import torch
from torch import Tensor

from pileup.detector import Detector
from pileup.events import Events
from pileup.model.blueprint import Blueprint
from pileup.model.calibration import Calibration
from pileup.nn.batch import Batch
from pileup.nn.columns import PLAIN, Columns
from pileup.nn.network import Network, Output
from pileup.nn.search import Search


@dataclass(eq=False)
class Pipeline:
    blueprint: Blueprint
    network: Network = field(repr=False)
    calibration: Calibration = Calibration()

    def columns(self, given: Mapping[str, Tensor], event: Tensor, offsets: Tensor, detector: Detector) -> Columns:
        """`given` holds the PLAIN columns and the blueprint's inputs, less any optional ones."""
        extras = tuple(
            feature
            for name, each in sorted(self.blueprint.inputs.items())
            for feature in (each.features(given[name]) if name in given else each.absent(given["pt"]))
        )
        detector = detector if self.blueprint.follows_detector else self.blueprint.detector
        return Columns({name: given[name] for name in PLAIN}, extras, event, offsets, detector)

    def columns_of(self, events: Events) -> Columns:
        inputs = self.blueprint.inputs
        names = [
            name for name in (*PLAIN, *inputs) if name in PLAIN or name in events.columns or not inputs[name].optional
        ]
        table = np.stack([events.column(name) for name in names], dtype="f4")
        rows, event, offsets = (
            torch.as_tensor(x, device=self.network.device) for x in (table, events.event_index, events.offsets)
        )
        return self.columns(dict(zip(names, rows, strict=True)), event, offsets, events.detector)

    def encode(self, p: Columns, search: Search) -> tuple[Tensor, Batch]:
        """The rows of the particles inside the cuts, and the batch whose nodes they are."""
        rows = search.rows(p, self.blueprint.graph.accepts(p["pt"], p["eta"]))
        nodes = p.take(rows)
        return rows, self.network.encode(
            nodes, self._answered(nodes), search, self.blueprint.graph, self.blueprint.features
        )

    def logits(self, p: Columns, search: Search) -> tuple[Tensor, dict[str, Tensor]]:
        """The rows of the particles that the network answers for, and each head's logit before calibration."""
        rows, batch = self.encode(p, search)
        output = self.network(batch)
        return batch.at_outputs(rows), {name: output.logit(head.logit) for name, head in self.blueprint.heads.items()}

    def values(self, p: Columns, rows: Tensor, batch: Batch, output: Output) -> dict[str, Tensor]:
        """Every particle's score, weight and factor, from the network's output for the nodes at `rows`."""
        blueprint, values = self.blueprint, {}
        for name, head in blueprint.heads.items():
            value = head.value(output.logit(head.logit), getattr(self.calibration, name))
            value = p["lc"].index_copy(0, batch.at_outputs(rows), value)
            value = blueprint.protection.apply(value, p) if head.protected else value
            values[str(name)] = torch.where(head.answers.mask(p), value, p["lc"])
        if output.log_gain is None:
            return values | {"factor": values["weight"]}
        log_gain = torch.zeros_like(p["pt"]).index_copy(0, rows, output.log_gain)
        return values | {"factor": blueprint.protection.factor(values["weight"], log_gain, p)}

    def answers(self, p: Columns, vertices: Tensor, search: Search) -> dict[str, Tensor]:
        """The values, with the fallback's for particles outside the cuts."""
        rows, batch = self.encode(p, search)
        values = self.values(p, rows, batch, self.network(batch))
        outside = self._answered(p) & ~self.blueprint.graph.accepts(p["pt"], p["eta"]) & (p["pt"] > 0)
        if (rows := search.rows(p, outside)).shape[0] > 0:
            theirs = self.blueprint.fallback.answer(p, outside, vertices, search)
            theirs["factor"] = theirs["weight"]
            values = {name: value.index_copy(0, rows, theirs[name]) for name, value in values.items()}
        return values

    def _answered(self, p: Columns) -> Tensor:
        return reduce(
            or_, (each.mask(p) for each in dict.fromkeys(head.answers for head in self.blueprint.heads.values()))
        )
