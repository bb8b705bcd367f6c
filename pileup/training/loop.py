"""The only training loop. It knows graphs, labels and parts, and no method by name."""

import math
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import nn

from pileup.errors import PileupError
from pileup.execution.progress import log, progress
from pileup.nn.batch import Batch
from pileup.nn.network import Network
from pileup.training.config import OptimiserSettings, TrainConfig
from pileup.training.generator import GeneratorMatch
from pileup.training.methods import Method
from pileup.training.parts import Domain, Domains, Run, Step
from pileup.training.soap import Soap
from pileup.training.state import History, TrainingState
from pileup.training.team import Team, Terms, team_of
from pileup.training.validation import validate

CHECKPOINT_SECONDS = 2.0  # the least time between checkpoints


@contextmanager
def seeded(*keys: int) -> Iterator[None]:
    """Seed torch from the keys, and give the caller's random state back afterwards."""
    gpus = torch.cuda.default_generators if torch.cuda.is_initialized() else ()
    with torch.random.fork_rng(devices=range(len(gpus))):
        for generator in torch.default_generator, *gpus:
            generator.manual_seed(int(np.random.SeedSequence(keys).generate_state(1)[0]))
        yield


def fit(
    network: Network, method: Method, domains: Domains, config: TrainConfig, checkpoint: Path | None = None
) -> History:
    """Train in place, leaving the network at the selected epoch. An existing checkpoint is resumed."""
    _check(method, domains, config)
    for part in method.parts:
        if why := part.why_idle(network):
            log.warning("%s has next to no effect on %s: %s.", type(part).__name__, config.model, why)
    modules = nn.ModuleList([network, method])
    make_optimiser: Any = Soap if config.optimiser.kind == "soap" else partial(torch.optim.Adam, fused=True)
    optimiser = make_optimiser(modules.parameters(), weight_decay=config.optimiser.weight_decay)
    state = TrainingState(modules, optimiser)
    if checkpoint and checkpoint.exists():
        state.restore(checkpoint)
        log.info("Resuming after epoch %d from %s.", len(state.history), checkpoint)
    saved, learned = time.monotonic(), [each for each in modules.parameters() if each.requires_grad]
    with team_of(len(views := domains.of_processes()), learned) as team:
        run = Run(network, views[team.rank], config.seed, config.epochs, rank=team.rank)
        epochs = range(len(state.history), config.epochs)
        for run.epoch in epochs if team.rank else progress(epochs, f"Training {config.method}"):  # noqa: B020
            optimiser.param_groups[0]["lr"] = learning_rate(config.optimiser, run.epoch, config.epochs)
            with seeded(config.seed, 1 + team.rank, run.epoch):
                losses = _train_epoch(run, method, optimiser, config.optimiser.clip, team)
                if team.rank:
                    continue
                figures = {name: value for part in method.parts for name, value in part.figures(run).items()}
                state.history.append({"epoch": run.epoch + 1} | losses | _validate(run, method, config) | figures)
            log.debug("%s", state.history[-1])
            if config.select != "last" and run.epoch >= max(part.first_epoch for part in method.parts):
                _keep_if_best(state, network, config)
            if checkpoint and time.monotonic() - saved >= CHECKPOINT_SECONDS:
                state.save(checkpoint)
                saved = time.monotonic()
    if state.best:
        network.load_state_dict(state.best)
    modules.eval()
    return state.history


def learning_rate(settings: OptimiserSettings, epoch: int, epochs: int) -> float:
    factors = {
        "cosine": (1 + math.cos(math.pi * (epoch + 0.5) / epochs)) / 2,
        "step": settings.decay ** (epoch // settings.period),
        "constant": 1,
    }
    return settings.rate * factors[settings.schedule]


def _check(method: Method, domains: Domains, config: TrainConfig) -> None:
    if domains.target is None and any(part.needs_target for part in method.parts):
        raise PileupError(f"Method {config.method!r} adapts to a target. Give --target.")
    if (start := max(part.first_epoch for part in method.parts)) >= config.epochs:
        raise PileupError(f"Method {config.method!r} starts after {start} epochs, and the run has {config.epochs}.")
    if config.select == "source" and domains.validation is None:
        raise PileupError("select=source needs held-out source events. Raise `validation`.")
    if config.select == "target" and domains.target_validation is None:
        raise PileupError("select=target uses target truth. Allow that with, say, target_labels=0.2.")


def _train_epoch(
    run: Run, method: Method, optimiser: torch.optim.Optimizer, clip: float | None, team: Team
) -> dict[str, float]:
    def gradients() -> Iterator[Terms]:
        source_order, target_order = np.random.default_rng([run.seed, run.epoch, run.rank]).spawn(2)
        target_batches = _endless(run.domains.target, target_order)
        for graph in run.domains.source.shuffled(source_order):
            if len(graph.y) or graph.generator is not None:
                terms = method(Step(run, method.reweight(graph), target_batches))
                optimiser.zero_grad()
                torch.autograd.backward([term for term in terms.values() if term.requires_grad])
                yield {name: term.detach() for name, term in terms.items()}

    def step() -> None:
        if clip:
            nn.utils.clip_grad_norm_(team.parameters, clip, foreach=True)
        optimiser.step()

    for part in method.parts:
        part.begin_epoch(run)
    run.network.train()
    method.train()
    totals: Terms = defaultdict(lambda: torch.zeros((), device=run.network.device))
    batches = 0
    for terms in team.run(gradients(), step):
        batches += 1
        for name, term in terms.items():
            totals[name] += term
    run.network.eval()
    if not batches and not run.rank:
        raise PileupError("The source has nothing to learn from: no labelled neutral passes the graph's cuts.")
    if not all(total.isfinite() for total in totals.values()):
        raise PileupError(f"Training diverged in epoch {run.epoch + 1}. Lower optimiser.rate.")
    return {name: total.item() / batches for name, total in totals.items()}


def _endless(domain: Domain | None, rng: np.random.Generator) -> Iterator[Batch]:
    while True:
        batches = domain.shuffled(rng) if domain else iter(())
        if (first := next(batches, None)) is None:
            raise PileupError("The target has no neutral that passes the graph's cuts.")
        yield first
        yield from batches


def _validate(run: Run, method: Method, config: TrainConfig) -> dict[str, float]:
    match = next((part for part in method.parts if isinstance(part, GeneratorMatch)), None)
    graphs = {
        "source": map(method.reweight, run.domains.validation or ()),
        "target": run.domains.target_validation or (),
    }
    return {
        f"{domain}_{name}": value
        for domain, batches in graphs.items()
        for name, value in validate(run.network, batches, config.balanced, match).items()
    }


def _keep_if_best(state: TrainingState, network: Network, config: TrainConfig) -> None:
    value = state.history[-1].get(f"{config.select}_{config.select_by}", math.nan)
    merit = -value if config.select_by == "loss" else value
    if merit > state.best_merit:
        state.best, state.best_merit = {name: tensor.clone() for name, tensor in network.state_dict().items()}, merit
