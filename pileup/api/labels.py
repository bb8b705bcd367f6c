"""The names under which models are compared."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from pileup.api.load import load
from pileup.evaluation.comparison import STANDARD_ROWS
from pileup.execution.outputs import PathLike
from pileup.physics.baselines import BASELINES
from pileup.weighter import Weighter, WeightFunction

ModelLike = PathLike | WeightFunction
Models = ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike]


def by_label(models: Models, device: str) -> dict[str, Weighter]:
    """The weighters under distinct labels, less the baselines, which always have their rows."""
    if isinstance(models, Mapping):
        named = [(str(label), model) for label, model in models.items()]
    else:
        listed = models if isinstance(models, Sequence) and not isinstance(models, str) else [models]
        names = [_name(model) for model in listed]
        named = [
            (name if callable(model) or names.count(name) == 1 else _with_folder(model), model)
            for name, model in zip(names, listed, strict=True)
        ]
    weighters: dict[str, Weighter] = {}
    for name, model in named:
        weighter = load(model, device)
        if BASELINES.get(name) != weighter:
            label, copies = name, 1
            while label in weighters or label in STANDARD_ROWS:
                copies += 1
                label = f"{name} ({copies})"
            weighters[label] = weighter
    return weighters


def _name(model: ModelLike) -> str:
    if callable(model):
        return load(model).name
    return Path(model).expanduser().resolve().name if model != "default" else "default"


def _with_folder(model: PathLike) -> str:
    """What tells two bundles of one name apart. Reports get passed on, so an absolute path is cut short."""
    path = Path(model)
    return Path(*path.parts[-2:]).as_posix() if path.is_absolute() else str(model)
