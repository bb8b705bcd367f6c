"""Everything that a run carries from one epoch to the next, and its checkpoint file."""

import json
from dataclasses import dataclass, field
from pathlib import Path

import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from pileup.errors import PileupError
from pileup.execution.outputs import atomic_file
from pileup.nn.bundle import require_known_version

FORMAT_VERSION = 1

History = list[dict[str, float]]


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
        notes = {"format_version": FORMAT_VERSION, "history": self.history, "best_merit": self.best_merit}
        copies = {name: value.cpu().contiguous().clone() for name, value in tensors.items()}
        with atomic_file(path, overwrite=True) as staged:
            staged.write_bytes(save(copies, {"pileup": json.dumps(notes)}))

    def restore(self, path: Path) -> None:
        groups: dict[str, dict[str, Tensor]] = {}
        try:
            with safe_open(path, "pt") as file:
                notes = json.loads((file.metadata() or {})["pileup"])
                require_known_version(notes.get("format_version"), FORMAT_VERSION, path)
                for key in file.keys():  # noqa: SIM118
                    group, name = key.split("/", 1)
                    groups.setdefault(group, {})[name] = file.get_tensor(key).clone()
            self.modules.load_state_dict(groups.pop("modules"))
        except (SafetensorError, KeyError, ValueError, RuntimeError) as error:
            raise PileupError(f"{path} is a damaged checkpoint. Delete it to start afresh.") from error
        self.history, self.best, self.best_merit = notes["history"], groups.pop("best", {}), notes["best_merit"]
        moments = {int(parameter): values for parameter, values in groups.items()}
        self.optimiser.load_state_dict(self.optimiser.state_dict() | {"state": moments})
