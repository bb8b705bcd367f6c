"""The one path from plain columns to answers. Training, `apply` and an exported file all run it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import reduce
from operator import or_

import numpy as np
import torch
from torch import Tensor

from pileup.events import Events
from pileup.model.blueprint import Blueprint
from pileup.model.calibration import Calibration
from pileup.nn.batch import Batch
from pileup.nn.columns import PLAIN, Columns
from pileup.nn.network import Network
from pileup.nn.search import Search


@dataclass(eq=False)
class Pipeline:
    blueprint: Blueprint
    network: Network = field(repr=False)
    calibration: Calibration = Calibration()

    def columns(self, given: Mapping[str, Tensor], event: Tensor, offsets: Tensor) -> Columns:
        """`given` holds the PLAIN columns and the blueprint's inputs."""
        inputs = self.blueprint.inputs
        extras = tuple(feature for name in sorted(inputs) for feature in inputs[name].features(given[name]))
        return Columns({name: given[name] for name in PLAIN}, extras, event, offsets, self.blueprint.detector)

    def columns_of(self, events: Events) -> Columns:
        absent = {name for name, each in self.blueprint.inputs.items() if each.optional} - events.columns.keys()
        names = *PLAIN, *self.blueprint.inputs
        table = np.stack([events.pt * np.nan if name in absent else events.column(name) for name in names], dtype="f4")
        given, *places = (
            torch.as_tensor(x, device=self.network.device) for x in (table, events.event_index, events.offsets)
        )
        return self.columns(dict(zip(names, given, strict=True)), *places)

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

    def answers(self, p: Columns, vertices: Tensor, search: Search) -> dict[str, Tensor]:
        """Each head's value for every particle."""
        blueprint, answers = self.blueprint, {}
        rows, logits = self.logits(p, search)
        for name, head in blueprint.heads.items():
            value = p["lc"].index_copy(0, rows, head.value(logits[name], getattr(self.calibration, name)))
            answers[name] = blueprint.protection.apply(value, p) if head.protected else value
        outside = self._answered(p) & ~blueprint.graph.accepts(p["pt"], p["eta"]) & (p["pt"] > 0)
        if (rows := search.rows(p, outside)).shape[0] > 0:
            theirs = blueprint.fallback.answer(p, outside, vertices, search)
            answers = {name: value.index_copy(0, rows, theirs[name]) for name, value in answers.items()}
        return {
            name: torch.where(head.answers.mask(p), answers[name], p["lc"]) for name, head in blueprint.heads.items()
        }

    def _answered(self, p: Columns) -> Tensor:
        return reduce(
            or_, (each.mask(p) for each in dict.fromkeys(head.answers for head in self.blueprint.heads.values()))
        )
