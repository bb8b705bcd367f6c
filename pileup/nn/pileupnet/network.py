"""The network that a Plan describes. Only the particles that it answers for or scales receive messages."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn

from pileup.errors import PileupError
from pileup.nn.batch import Batch
from pileup.nn.columns import Columns, Selection
from pileup.nn.dropout import Dropout
from pileup.nn.network import Network, Output
from pileup.nn.pileupnet.balance import MomentumBalance
from pileup.nn.pileupnet.batch import Group, ParticleBatch
from pileup.nn.pileupnet.edges import Edges, Neighbours
from pileup.nn.pileupnet.jets import JetLayers, find_jets
from pileup.nn.pileupnet.messages import Described, Messages, perceptron, zero_layer
from pileup.nn.pileupnet.plan import Feature, Plan, Stage
from pileup.nn.search import Search


class StageLayers(nn.Module):
    def __init__(self, plan: Plan, stage: Stage, widths: Mapping[str, int]) -> None:
        super().__init__()
        hears = {name: Messages(plan, each, widths[stage.reads[0]]) for name, each in stage.hears.items()}
        inputs = sum(widths[name] for name in stage.reads) + sum(layer.outputs for layer in hears.values())
        hidden = [plan.width(width) for width in stage.widths]
        self.outputs = plan.width(stage.project) if stage.project else hidden[-1]
        self.hears, self.update = nn.ModuleDict(hears), perceptron(inputs, *hidden)
        self.project = nn.Linear(hidden[-1], self.outputs) if stage.project else nn.Identity()


def _describe(layer: Messages, batch: ParticleBatch, neighbours: Neighbours, group: Group) -> Described:
    return layer.describe(Edges(batch.p, neighbours), batch.slots(group))


def _of_events(p: Columns, features: tuple[Feature, ...], events: Tensor) -> Tensor:
    """Sums over each of the `events`."""
    sums = p.sums(*(p[each.of] * (each.over or Selection()).mask(p) for each in features))
    scaled = torch.stack([each.scaled(total) for each, total in zip(features, sums.unbind(), strict=True)], dim=1)
    return scaled.index_select(0, events)


class PileupNet(Network):
    stages: Any  # a ModuleDict, whose items mypy cannot tell from tensors

    def __init__(self, extras: int, classes: int, plan: Plan) -> None:
        super().__init__(0, classes, plan)
        self.plan, self.stages = plan, nn.ModuleDict()
        widths = {"own": len(plan.features) + extras + len(plan.context)}
        for name, stage in plan.stages.items():
            self.stages[name] = StageLayers(plan, stage, widths)
            widths[name] = self.stages[name].outputs
            wanted = {widths[stage.adds_to or name], self.width if name == [*plan.stages][-1] else widths[name]}
            if wanted != {widths[name]}:
                raise PileupError(f"network.stages.{name} must be as wide as what it adds to, or as the embedding.")
        self.balance = MomentumBalance(self.width) if plan.balance else None
        self.dropout = Dropout(plan.dropout)
        self.share = nn.Linear(self.width, 1)
        self.gain = zero_layer(self.width, 1) if plan.gain else None
        if plan.jets and not plan.gain:
            raise PileupError("`network.jets` corrects gains, which a model has only if it met generator particles.")
        self.jets = JetLayers(plan.jets, self.width) if plan.jets else None
        self.width += len(plan.activity)  # it ends the embedding
        self.activity = nn.Sequential(perceptron(self.width, 16), zero_layer(16, classes)) if plan.activity else None
        with torch.no_grad():  # most neutrals are pileup
            self.share.bias[0] -= 2
            self.classifier.bias[1] -= 2

    @property
    def has_gain(self) -> bool:
        return self.gain is not None

    def encode(self, p: Columns, answered: Tensor, search: Search, *_: object) -> Batch:
        outputs, gain = search.rows(p, answered), self.plan.gain
        stateful = answered | gain.mask(p) if gain else answered
        groups: dict[Group, Tensor] = {None: search.rows(p, stateful) if gain else outputs}

        def rows(group: Group) -> Tensor:
            if group is not None and group not in groups:
                groups[group] = search.rows(p, stateful & group.mask(p))
            return groups[group]

        lists = {}
        for stage_name, stage in self.plan.stages.items():
            peers = rows(stage.receivers)
            for name, each in stage.hears.items():
                receivers = rows(each.receivers or stage.receivers)
                senders = search.rows(p, each.senders.mask(p)) if each.senders else peers
                found = search.nearest(p, receivers, senders, each.k, each.radius, each.landing)
                lists[stage_name, name] = Neighbours(receivers, found)
        own = self._own_features(p, groups[None])
        jets = find_jets(p, stateful, groups[None], search, self.jets.plan) if self.jets else None
        return ParticleBatch(p, own, groups, lists, jets, offsets=p.offsets, outputs=outputs)

    def _own_features(self, p: Columns, rows: Tensor) -> Tensor:
        own = [each.scaled(p[each.of].index_select(0, rows)) for each in self.plan.features]
        own += [column.index_select(0, rows) for column in p.extras]
        context = _of_events(p, self.plan.context, p.event.index_select(0, rows))
        return torch.cat([torch.stack(own, dim=1), context], dim=1)

    def fit_inputs(self, graph: Batch) -> None:
        """The features have fixed scales, so that they mean the same at every pileup level."""

    def embed(self, batch: ParticleBatch) -> Tensor:
        return self._embedding(batch, self._states(batch))

    def _embedding(self, batch: ParticleBatch, states: Tensor) -> Tensor:
        if not self.activity:
            return batch.of_outputs(states)
        activity = _of_events(batch.p, self.plan.activity, batch.at_outputs(batch.p.event))
        return torch.cat([batch.of_outputs(states), activity], dim=1)

    def forward(self, batch: ParticleBatch) -> Output:
        states = self._states(batch)
        output = self.read_out(self._embedding(batch, states))
        if self.gain is None or self.plan.gain is None:
            return output
        rows, logit = batch.groups[None], self.gain(states)[:, 0]
        most = self.plan.most_log_gain * self.plan.gain.mask(batch.p).index_select(0, rows)
        if self.jets and batch.jets:
            weight = batch.p["lc"].index_copy(0, batch.outputs, output.logit("share").detach().sigmoid())
            first_look = weight.index_select(0, rows), most * logit.detach().tanh()
            logit = logit + self.jets(Edges(batch.p, batch.jets), batch.slots(None), states, *first_look)
        return output._replace(log_gain=torch.zeros_like(batch.p["pt"]).index_copy(0, rows, most * logit.tanh()))

    def _states(self, batch: ParticleBatch) -> Tensor:
        states: dict[str, tuple[Tensor, Group]] = {"own": (batch.own, None)}
        for stage_name, stage in self.plan.stages.items():
            layers, group = self.stages[stage_name], stage.receivers
            inputs = [batch.move(*states[name], group) for name in stage.reads]
            for name, each in stage.hears.items():
                layer, receivers = layers.hears[name], each.receivers or group
                describe = partial(_describe, layer, batch, batch.lists[stage_name, name], group)
                # Training meets a batch in every epoch. A prediction is faster if it frees each array at once.
                edges = batch.remember((stage_name, name), describe) if torch.is_grad_enabled() else describe()
                heard = layer(edges, batch.move(inputs[0], group, receivers), inputs[0])
                inputs.append(batch.move(heard, receivers, group))
            h = layers.project(layers.update(torch.cat(inputs, dim=1)))
            if stage.adds_to:
                earlier, group = states[stage.adds_to]
                h = earlier + batch.move(h, stage.receivers, group)
            states[stage_name] = h, group
        h = self.dropout(batch.move(h, group, None))
        if self.balance is None:
            return h
        return h + self.balance(batch.p, batch.groups[None], self.share(h)[:, 0].detach().sigmoid())

    def read_out(self, embedding: Tensor) -> Output:
        local = embedding[:, : self.share.in_features]
        logits = self.classifier(local) + self.activity(embedding) if self.activity else self.classifier(local)
        return Output(logits, embedding, {"share": self.share(local)[:, 0]})
