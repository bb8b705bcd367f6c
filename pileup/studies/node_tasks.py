"""Shifts on single graphs: block models, pairs of graphs, one graph cut in two, and localised labels."""

from collections.abc import Iterable
from copy import deepcopy
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from pileup.errors import PileupError
from pileup.events import Array
from pileup.graphs.blocks import conditional_structure_shift
from pileup.graphs.moments import central_moment_discrepancy
from pileup.nn.backbones import BACKBONES
from pileup.nn.device import choose_device
from pileup.nn.network import Architecture, Network
from pileup.studies.biased_samples import iid_sample, listed_sample, ppr_sample
from pileup.studies.csbm import SOURCE_BETWEEN, draw_csbm, edge_probabilities
from pileup.studies.datasets import load_dataset, with_normalised_rows
from pileup.studies.node_data import NodeData, OneGraph, stratified
from pileup.studies.task import RESERVED, USED_TARGET_TRUTH, Scores, Task, validation_merit
from pileup.training.config import TrainConfig
from pileup.training.loop import fit, seeded
from pileup.training.methods import Method, reads_target
from pileup.training.parts import Domains
from pileup.training.validation import validate

_NONE = np.zeros(0, np.int64)


@dataclass(frozen=True)
class Side:
    """One domain: some nodes of a graph, or all."""

    data: NodeData
    outputs: Array | None = None

    @property
    def nodes(self) -> Array:
        return np.arange(len(self.data)) if self.outputs is None else self.outputs


def _new_network(data: NodeData, classes: int, model: str, architecture: Architecture, device: str) -> Network:
    if not BACKBONES[model].reads_graph:
        raise PileupError(f"Model {model!r} reads collision events only. Use sage or gcn on other graphs.")
    network = BACKBONES[model].build(data.features.shape[1], classes, architecture).to(choose_device(device))
    network.fit_inputs(data.view(network.device, None, _NONE))
    return network


@lru_cache(maxsize=2)
def _pretrained(*recipe: Any) -> Network:
    """Pretraining reads no labels, so all runs on a graph share one."""
    with seeded(0):
        return _new_network(*recipe)


def _prepare(config: TrainConfig, data: NodeData, classes: int) -> tuple[Network, Method]:
    recipe = data, classes, config.model, config.network, config.device
    with seeded(config.seed):
        network = deepcopy(_pretrained(*recipe)) if config.model == "dgi" else _new_network(*recipe)
        return network, Method(config, network)


def _score(network: Network, data: NodeData, nodes: Array) -> Scores:
    scores = validate(network, [data.view(network.device, nodes, nodes)])
    return {name: scores[name] for name in ("accuracy", "f1")}


def _located(name: str, folder: Path) -> str:
    return str((folder / name).resolve()) if (folder / name).exists() else name


class NodeTask(Task):
    def defaults(self) -> dict[str, Any]:
        return {
            "model": "sage",
            "epochs": 200,
            "select": "source",
            "select_by": "accuracy",
            "strurw": {"labels": "pseudo", "start": 50, "period": 10},
            "pair_align.period": 10,
            "cmd.weight": 1,
        }


class TwoDomains(NodeTask):
    """The source is split 60/20/20, of which the first two train and validate, and the target 20/80."""

    def sides(self, rng: np.random.Generator) -> tuple[Side, Side]:
        raise NotImplementedError

    def run(self, config: TrainConfig) -> Scores:
        rng = np.random.default_rng(config.seed)
        source, target = self.sides(rng)
        training, rest = stratified(source.data.labels, source.nodes, 0.6, rng)
        held, _ = stratified(source.data.labels, rest, 0.5, rng)
        shuffled = rng.permutation(target.nodes)  # not stratified, which would take the target's labels
        shown = np.sort(shuffled[: round(config.target_labels * len(shuffled))])
        tested = np.sort(shuffled[round(max(config.target_labels, RESERVED) * len(shuffled)) :])
        classes = max(source.data.classes, target.data.classes)
        network, method = _prepare(config, source.data, classes)
        device, visible = network.device, target.nodes if config.oracles() else shown
        domains = Domains(
            OneGraph(source.data.view(device, source.outputs, source.nodes, training)),
            None if config.select == "target" else OneGraph(source.data.view(device, held, source.nodes)),
            OneGraph(target.data.view(device, target.outputs, visible)),
            OneGraph(target.data.view(device, shown, shown)) if len(shown) else None,
        )
        history = fit(network, method, domains, config)
        css = conditional_structure_shift(*(side.data.density(side.nodes, classes) for side in (source, target)))
        marks = {"css": css, USED_TARGET_TRUTH: float(bool(config.target_truth_uses()))}
        return _score(network, target.data, tested) | validation_merit(history, config) | marks


class BlockModelTask(TwoDomains):
    q: float = Field(ge=0, le=1)  # the target's probability of an edge between classes
    class_size: int = Field(1000, ge=10, le=10_000)

    def sides(self, rng: np.random.Generator) -> tuple[Side, Side]:
        return Side(draw_csbm(SOURCE_BETWEEN, self.class_size, rng)), Side(draw_csbm(self.q, self.class_size, rng))

    def run(self, config: TrainConfig) -> Scores:
        exact = conditional_structure_shift(edge_probabilities(SOURCE_BETWEEN), edge_probabilities(self.q))
        return super().run(config) | {"exact_css": exact}


class PairTask(TwoDomains):
    source: str
    target: str

    def located(self, folder: Path) -> Self:
        return self.model_copy(
            update={"source": _located(self.source, folder), "target": _located(self.target, folder)}
        )

    def files(self) -> Iterable[str]:
        return self.source, self.target

    def sides(self, rng: np.random.Generator) -> tuple[Side, Side]:
        source, target = load_dataset(self.source), load_dataset(self.target)
        if source.features.shape[1] != target.features.shape[1]:
            raise PileupError(f"{self.source} and {self.target} have different features, so no model fits both.")
        return Side(source), Side(target)


class SplitTask(TwoDomains):
    """Nodes are ranked, and each domain takes a range of quantiles, or of years. Messages cross between them."""

    dataset: str
    by: Literal["degree", "word", "time"]
    source: tuple[float, float] = (0, 0.5)
    target: tuple[float, float] = (0.5, 1)

    def located(self, folder: Path) -> Self:
        return self.model_copy(update={"dataset": _located(self.dataset, folder)})

    def files(self) -> Iterable[str]:
        return (self.dataset,)

    def sides(self, rng: np.random.Generator) -> tuple[Side, Side]:
        data = load_dataset(self.dataset)
        key = {"degree": data.adjacency.degrees, "word": (data.features != 0).sum(axis=1), "time": data.years}[self.by]
        if key is None:
            raise PileupError(f"{self.dataset} has no years. Split it by degree or word.")
        if max(*self.source, *self.target) <= 1:
            key = np.argsort(np.argsort(key, kind="stable")) / len(key)
        source, target = (np.flatnonzero((low <= key) & (key < high)) for low, high in (self.source, self.target))
        if min(len(source), len(target)) < 10 or np.isin(source, target).any():
            raise PileupError(
                f"{self.dataset}: the ranges {self.source} and {self.target} overlap or are nearly empty."
            )
        return Side(data, source), Side(data, target)


class LocalisedTask(NodeTask):
    """SR-GNN's problem: few labels that cluster, and as many unlabelled reference nodes in the place of a target."""

    dataset: str
    sampler: Literal["lists", "ppr", "iid"] = "ppr"
    lists: str = ""  # a JSON file of training sets, one for each seed
    alpha: float = Field(0.1, gt=0, lt=1)  # of the sampler, and of kernel mean matching
    per_class: int = Field(20, ge=1)
    pool: int | None = Field(None, ge=1)  # labels and references come from the first so many nodes
    reference: Literal["uniform", "stratified"] = "uniform"  # stratifying reads labels, and marks the result
    test: Literal["standard", "rest"] = "rest"

    def defaults(self) -> dict[str, Any]:
        return super().defaults() | {"select": "last", "kmm": {"space": "pagerank", "alpha": self.alpha}}

    def located(self, folder: Path) -> Self:
        return self.model_copy(
            update={"dataset": _located(self.dataset, folder), "lists": _located(self.lists, folder)}
        )

    def files(self) -> Iterable[str]:
        return (self.dataset, self.lists) if self.sampler == "lists" else (self.dataset,)

    def mark(self) -> str:
        return ":ppr" if self.sampler == "lists" and not Path(self.lists).is_file() else ""

    def _samples(self, data: NodeData, seed: int) -> tuple[Array, Array]:
        if self.test == "standard" and data.test_nodes is None:
            raise PileupError(f"{self.dataset} has no standard test nodes. Use test: rest.")
        pool = np.setdiff1d(np.arange(len(data))[: self.pool], _NONE if data.test_nodes is None else data.test_nodes)
        labelling, referring = np.random.default_rng(seed).spawn(2)
        if self.sampler == "iid":
            training = iid_sample(data, pool, self.per_class, labelling)
        elif self.sampler == "ppr" or self.mark():
            training = ppr_sample(data, pool, self.per_class, self.alpha, labelling)
        else:
            training = listed_sample(self.lists, seed, len(data))
        if self.reference == "stratified":
            return training, iid_sample(data, pool, self.per_class, referring)
        return training, referring.permutation(pool)[: len(training)]

    def run(self, config: TrainConfig) -> Scores:
        if config.select != "last" or config.target_truth_uses():
            raise PileupError("Tasks with localised labels have no validation nodes. Use select: last.")
        data = with_normalised_rows(load_dataset(self.dataset))
        training, reference = self._samples(data, config.seed)
        network, method = _prepare(config, data, data.classes)
        graphs = data.view(network.device, training, training), data.view(network.device, reference, _NONE)
        fit(network, method, Domains(OneGraph(graphs[0]), target=OneGraph(graphs[1])), config)
        rest = np.setdiff1d(np.arange(len(data)), training)
        standard = rest if data.test_nodes is None else np.setdiff1d(data.test_nodes, training)
        return _score(network, data, standard if self.test == "standard" else rest) | {
            "standard_accuracy": _score(network, data, standard)["accuracy"],
            "cmd": float(central_moment_discrepancy(*(network.predict(graph).embedding for graph in graphs))),
            USED_TARGET_TRUTH: float(self.reference == "stratified" and reads_target(config)),
        }
