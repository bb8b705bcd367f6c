"""What a run leaves on disk: a checkpoint while it lasts, then a bundle with its config and history."""

import csv
import hashlib
from collections.abc import Callable
from pathlib import Path

import yaml

from pileup.errors import PileupError
from pileup.execution.outputs import PathLike, atomic_folder, refuse_existing
from pileup.io.inputs import EventSource
from pileup.nn.bundle import write_bundle
from pileup.nn.familiarity import event_signatures
from pileup.nn.model import Model
from pileup.training.config import TrainConfig
from pileup.training.state import History


def run_and_record(
    run: Callable[[Path | None], tuple[Model, History]],
    config: TrainConfig,
    inputs: object,
    out: PathLike | None,
    overwrite: bool,
) -> Model:
    """Call `run` with a checkpoint path and write its result to the folder `out`, if one is given.

    The checkpoint's name depends on the config and on the description `inputs`, so only the same run resumes it.
    """
    if out is None:
        return run(None)[0]
    folder = Path(out).resolve()
    if folder.is_file():
        raise PileupError(f"{out} is a file. Give a folder name.")
    refuse_existing(out, overwrite)
    key = hashlib.sha256(f"{config.model_dump_json()}{inputs}".encode()).hexdigest()[:10]
    checkpoint = folder.with_name(f"{folder.name}.{key}.checkpoint")
    model, history = run(checkpoint)
    with atomic_folder(out, overwrite) as staged:
        write_bundle(model, staged)
        settings = config.model_dump(mode="json", by_alias=True)
        (staged / "config.yaml").write_text(yaml.safe_dump(settings, sort_keys=False), encoding="utf-8")
        with (staged / "history.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(name for epoch in history for name in epoch)))
            writer.writeheader()
            writer.writerows(history)
    checkpoint.unlink(missing_ok=True)
    return model


def describe_inputs(*sources: EventSource | None) -> list[object]:
    """Enough to notice that a file was replaced between two attempts at a run."""
    return [(source.names, source.spans(), event_signatures(source.read(0, 1))) for source in sources if source]
