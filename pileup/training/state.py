"""Everything that a run carries from one epoch to the next, and its checkpoint file."""

import json
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from pileup.errors import PileupError
from pileup.execution.outputs import atomic_file
from pileup.model.bundle import require_known_version
from pileup.model.digests import tensor_digest

FORMAT_VERSION = 2

History = list[dict[str, float]]


def write_checkpoint(path: Path, tensors: dict[str, Tensor], notes: dict[str, Any]) -> None:
    copies = {name: value.cpu().contiguous().clone() for name, value in tensors.items()}
    notes = notes | {"format_version": FORMAT_VERSION, "digest": _digest(path, copies)}
    with atomic_file(path, overwrite=True) as staged:
        staged.write_bytes(save(copies, {"pileup": json.dumps(notes)}))


def read_checkpoint(path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
    try:
        with safe_open(path, "pt") as file:
            notes = json.loads((file.metadata() or {})["pileup"])
            require_known_version(notes.get("format_version"), FORMAT_VERSION, path)
            tensors = {key: file.get_tensor(key).clone() for key in file.keys()}  # noqa: SIM118
        if notes["format_version"] > 1 and notes["digest"] != _digest(path, tensors):
            raise ValueError("the digest differs")
    except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
        raise PileupError(f"{path} is damaged or belongs to another run. Delete it to start afresh.") from error
    return tensors, notes


def _digest(path: Path, tensors: dict[str, Tensor]) -> str:
    """Of the tensors, and of the run's key in the file's name."""
    return tensor_digest(tensors, Path(path.stem).suffix)


@dataclass
class TrainingState:
    """Random state needs no saving: each epoch's streams derive from the seed and the epoch's number."""

    modules: nn.Module  # the network and the method's parts
    optimiser: torch.optim.Optimizer
    history: History = field(default_factory=list)
    best: dict[str, Tensor] = field(default_factory=dict)  # the network at the selected epoch
    best_merit: float = -float("inf")

    def save(self, path: Path) -> None:
        moments = self.optimiser.state_dict()["state"]
        groups = {"modules": self.modules.state_dict(), "best": self.best} | {str(i): m for i, m in moments.items()}
        tensors = {f"{group}/{name}": value for group, values in groups.items() for name, value in values.items()}
        write_checkpoint(path, tensors, {"history": self.history, "best_merit": self.best_merit})

    def restore(self, path: Path) -> None:
        tensors, notes = read_checkpoint(path)
        groups: dict[str, dict[str, Tensor]] = defaultdict(dict)
        for key, tensor in tensors.items():
            group, name = key.split("/", 1)
            groups[group][name] = tensor
        try:
            self.modules.load_state_dict(groups.pop("modules"))
        except (KeyError, RuntimeError) as error:
            raise PileupError(f"{path} is the checkpoint of another network. Delete it to start afresh.") from error
        self.history, self.best, self.best_merit = notes["history"], groups.pop("best", {}), notes["best_merit"]
        moments = {int(parameter): values for parameter, values in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
