"""What a run leaves on disk: a checkpoint while it lasts, then a bundle with its config and history."""

import csv
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from pileup.errors import PileupError
from pileup.execution.outputs import PathLike, atomic_folder, refuse_existing
from pileup.execution.shards import digest
from pileup.io.inputs import EventSource
from pileup.io.layout import load_layout
from pileup.io.redaction import each_name, portable
from pileup.model.bundle import write_bundle
from pileup.model.model import Model
from pileup.training.config import TrainConfig
from pileup.training.migration import convert_checkpoint, old_checkpoint
from pileup.training.saved_config import write_config
from pileup.training.state import History


def run_and_record(
    run: Callable[[TrainConfig, Path | None], tuple[Model, History]],
    config: TrainConfig,
    released: Callable[[], TrainConfig],
    sources: Sequence[EventSource | None],
    out: PathLike | None,
    overwrite: bool,
    start: Model | None = None,
) -> Model:
    """Call `run` with a checkpoint path and write its result to the folder `out`, if one is given.

    The checkpoint's name depends on the config, the sources and the model that the run starts from, if any, so only
    the same run resumes it. A run that release 0.1.0 began goes on with the config that it had, which is `released`.
    """
    if out is None:
        return run(config, None)[0]
    folder = Path(out).resolve()
    if folder.is_file():
        raise PileupError(f"{out} is a file. Give a folder name.")
    refuse_existing(out, overwrite)
    opened, old = [source for source in sources if source], None
    if any(each.name.startswith(folder.name) for each in folder.parent.glob("*.checkpoint")):
        with suppress(PileupError):  # settings that that release did not have
            old = old_checkpoint(folder, released(), opened, start)
    config = released() if old else config
    layouts = [load_layout(each) for each in (config.layout, config.target_layout)]
    settings = each_name(config.model_dump(mode="json"), portable)  # a renewed token makes no other run
    key = digest(settings, layouts, list(map(_describe, opened)), start and start.fingerprint)
    checkpoint = folder.with_name(f"{folder.name}.{key}.checkpoint")
    if old and not checkpoint.exists():
        convert_checkpoint(old, checkpoint, config)
    model, history = run(config, checkpoint)
    with atomic_folder(out, overwrite) as staged:
        write_bundle(model, staged)
        write_config(config, staged, folder)
        with (staged / "history.csv").open("w", newline="") as file:
            writer = csv.DictWriter(file, list(dict.fromkeys(name for epoch in history for name in epoch)))
            writer.writeheader()
            writer.writerows(history)
    for path in filter(None, (old, checkpoint)):
        path.unlink(missing_ok=True)
    return model


def _describe(source: EventSource) -> object:
    """Enough to notice that the events or their labels have changed between two attempts at a run."""
    first = source.read(*source.spans()[0])
    columns = first.built_in() | first.columns | (vars(first.truth) if first.truth else {})
    columns |= {"generated": first.generated.pt} if first.generated else {}
    return source.spans(), first.detector, {name: zlib.crc32(values.tobytes()) for name, values in columns.items()}
