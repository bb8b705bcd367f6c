"""What a run leaves on disk: a checkpoint while it lasts, then a bundle with its config and history."""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path

import yaml

from pileup.errors import PileupError
from pileup.execution.outputs import PathLike, atomic_folder, refuse_existing
from pileup.execution.shards import digest
from pileup.io.inputs import EventSource
from pileup.model.bundle import write_bundle
from pileup.model.digests import event_signatures
from pileup.model.model import Model
from pileup.training.config import TrainConfig
from pileup.training.migration import adopt_old_checkpoint
from pileup.training.state import History


def run_and_record(
    run: Callable[[Path | None], tuple[Model, History]],
    config: TrainConfig,
    sources: Sequence[EventSource | None],
    out: PathLike | None,
    overwrite: bool,
    start: Model | None = None,
) -> Model:
    """Call `run` with a checkpoint path and write its result to the folder `out`, if one is given.

    The checkpoint's name depends on the config, the sources and the model that the run starts from, if any, so only
    the same run resumes it.
    """
    if out is None:
        return run(None)[0]
    folder = Path(out).resolve()
    if folder.is_file():
        raise PileupError(f"{out} is a file. Give a folder name.")
    refuse_existing(out, overwrite)
    opened = [source for source in sources if source]
    inputs = [(source.names, source.spans(), event_signatures(source.read(0, 1))) for source in opened]
    key = digest(config.model_dump_json(), inputs, start and start.fingerprint)
    checkpoint = folder.with_name(f"{folder.name}.{key}.checkpoint")
    adopt_old_checkpoint(checkpoint, config, opened, start)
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
