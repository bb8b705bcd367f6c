"""Simulate labelled events with Pythia 8 and Delphes."""

from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from typing import Any

from pileup.errors import PileupError, unknown_name
from pileup.execution.outputs import PathLike, refuse_existing
from pileup.execution.progress import log
from pileup.execution.tasks import runner
from pileup.settings import read_yaml
from pileup.simulation.production import holds, produce
from pileup.simulation.programs import installation
from pileup.simulation.settings import CARD_FILE, PROCESS_FILE, Sample, SampleSet


def simulate(
    config: PathLike | None = None,
    *,
    out: PathLike,
    process: PathLike | None = None,
    card: PathLike | None = None,
    energy: float | None = None,
    vertexing: str | None = None,
    pileup: int | str | None = None,
    events: int | None = None,
    seed: int | None = None,
    poisson: bool | None = None,
    pool: str | None = None,
    pool_size: int | None = None,
    only: Sequence[str] = (),
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> list[Path]:
    """Write one sample to the file `out`, or the samples of `config` to the folder `out`, and return the files.

    `config` is a YAML file or the name of a shipped one, such as "paper". `only` picks samples from it, and the other
    arguments override it. `pileup` is a number of collisions or a uniform range such as "10-200". `pool` is "train" or
    "test" for a cached pool of pileup collisions; by default a sample gets one of its own, which no other shares.
    `process` is a name, a Pythia command file, or a Les Houches or HepMC file. `card` is the name of a Delphes card or
    a file, and `energy` is in GeV. `vertexing` is "ideal", "realistic" or "timed".
    Work that an earlier call finished with the same settings is kept.
    """
    arguments = {
        "process": process,
        "card": card,
        "energy": energy,
        "vertexing": vertexing,
        "pileup": pileup,
        "events": events,
        "seed": seed,
        "poisson": poisson,
        "pool": pool,
        "pool_size": pool_size,
    }
    given = {name: value for name, value in arguments.items() if value is not None}
    if config is not None:
        samples = _configured_samples(config, Path(out), only, given)
    elif only:
        raise PileupError("--only picks samples from a config file, and none was given.")
    elif missing := [f"--{name}" for name in ("process", "pileup") if name not in given]:
        raise PileupError(f"Give {' and '.join(missing)}, or a config file.")
    else:
        samples = {Path(out): Sample.parse(given, "simulate")}

    pending = {path: sample for path, sample in samples.items() if overwrite or not holds(path, sample)}
    for path in pending:
        if path.is_dir():
            raise PileupError(f"{path} is a folder. Give a file name.")
        refuse_existing(path, overwrite)
    for path in samples:
        if path not in pending:
            log.info("%s already holds these events.", path)
    if pending:
        installation()  # fail before any worker starts
        with runner(workers, scheduler, all_cores=True) as where:
            for path, sample in pending.items():
                log.info("Wrote %d events to %s.", produce(sample, path, where), path)
    return list(samples)


def _configured_samples(
    config: PathLike, folder: Path, only: Sequence[str], overrides: dict[str, Any]
) -> dict[Path, Sample]:
    shipped = {path.stem: path for path in (Path(str(files("pileup.configs"))) / "simulate").glob("*.yaml")}
    path = config if Path(config).is_file() else shipped.get(str(config), config)
    listed = SampleSet.parse(read_yaml(path), config)
    if folder.is_file():
        raise PileupError(f"{folder} is a file. With a config, --out names a folder.")
    samples = {}
    for name in only or listed.samples:
        if name not in listed.samples:
            raise unknown_name("sample", name, listed.samples)
        values = (listed.defaults or {}) | (listed.samples[name] or {})
        for key, is_file in ("process", PROCESS_FILE), ("card", CARD_FILE):
            if is_file.fullmatch(str(values.get(key))):
                values[key] = Path(path).parent / values[key]
        values |= overrides
        samples[folder / f"{name}.root"] = Sample.parse(values, f"{config}: {name}")
    first_with_stream: dict[str, Path] = {}
    for file, sample in samples.items():
        if (twin := first_with_stream.setdefault(sample.stream, file)) != file:
            raise PileupError(f"{config}: {twin.stem} and {file.stem} would share events. Give them different seeds.")
    return samples
