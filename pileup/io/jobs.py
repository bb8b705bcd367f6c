"""From event files to one output or a folder of shards, through the same code locally and on Dask."""

import re
import shutil
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Protocol, TypeVar

from pileup import __version__
from pileup.errors import PileupError
from pileup.execution.outputs import PathLike, atomic_file, refuse_existing, refuse_inputs
from pileup.execution.progress import log, progress
from pileup.execution.tasks import Failure, Runner, Shard, digest, make_shards, runner, successes
from pileup.io.files import chunk_spans
from pileup.io.inputs import Entries, EventSource, Inputs, entry_range, names_files, open_events, open_file
from pileup.io.layout import Layout, LayoutLike, load_layout
from pileup.io.paths import INCOMPLETE, Location, event_files, locate

Item = TypeVar("Item")

SHARD_PARTICLES = 5_000_000
# Position, input file, digest of its name and the settings, digest of its state and the range.
_SHARD_NAME = re.compile(r"\d{6,}-(.*-([0-9a-f]{12})-[0-9a-f]{12}\.(h5|root))")


class Job(Protocol):
    """What to make of events."""

    verb: ClassVar[str]
    suffix: ClassVar[str]

    @property
    def fingerprint(self) -> str: ...

    def open(self, opener: Callable[..., EventSource]) -> EventSource:
        """Call `opener` with the `truth` and `generated` that the job needs."""

    def write(self, source: EventSource, path: Path) -> Generator[list[str], None, None]:
        """Write the output, yielding each chunk's notices for the user."""

    def join(self, shards: Sequence[Path], path: Path) -> None: ...


def ahead(items: Iterable[Item]) -> Iterator[Item]:
    """Make the next item on another thread while the caller works on this one."""
    remaining = iter(items)
    with ThreadPoolExecutor(1) as thread:
        upcoming = thread.submit(next, remaining, None)
        while (item := upcoming.result()) is not None:
            upcoming = thread.submit(next, remaining, None)
            yield item


def tell_once(notices: Iterable[list[str]]) -> None:
    told = set()
    for notice in (notice for group in notices for notice in group):
        if notice not in told:
            told.add(notice)
            log.warning("%s", notice)


def run_job(
    job: Job,
    inputs: Inputs,
    out: PathLike,
    *,
    layout: LayoutLike,
    entries: Entries,
    workers: int | None,
    scheduler: str | None,
    overwrite: bool,
) -> Path:
    """Write the file `out`, or shards in it if it is a folder or has no suffix."""
    out = Path(out).expanduser()
    locations = locate(inputs) if names_files(inputs) else []
    refuse_inputs(out, [location.path for location in locations])
    as_folder = out.is_dir() or not (out.suffix or out.exists())
    if not as_folder:
        refuse_existing(out, overwrite)
    if not (as_folder or workers or scheduler):
        source = job.open(partial(open_events, locations or inputs, layout=layout, entries=entries))
        with closing(source), atomic_file(out, overwrite) as staged, closing(job.write(source, staged)) as steps:
            tell_once(progress(steps, job.verb, len(source.spans())))
        return out
    if not locations:
        raise PileupError("Shards are made from files. For events in memory, name one output file and no workers.")
    folder = (out if as_folder else out.with_name(f".{out.name}.shards")).absolute()
    with runner(workers, scheduler) as where:
        shards = _fill(folder, job, locations, load_layout(layout), entries, where, overwrite or not as_folder)
    if not as_folder:
        with atomic_file(out, overwrite) as staged:
            job.join(shards, staged)
        shutil.rmtree(folder)
    return out


@dataclass(frozen=True)
class _Part:
    location: Location
    stamp: object  # changes with the file
    start: int
    stop: int

    def __str__(self) -> str:
        return f"{self.location}, entries {self.start}:{self.stop}"


def _divide(layout: Layout | None, location: Location) -> list[_Part]:
    with closing(open_file(location, layout, truth=False, generated=False)) as file:
        spans = chunk_spans(file.counts, 0, len(file), SHARD_PARTICLES, len(file))
    stamp = location.stamp()
    return [_Part(location, stamp, *span) for span in spans]


def _within(parts: list[_Part], entries: Entries) -> Iterator[_Part]:
    wanted, before = entry_range(entries, sum(part.stop - part.start for part in parts)), 0
    for part in parts:
        if kept := range(part.start, part.stop)[max(wanted.start - before, 0) : max(wanted.stop - before, 0)]:
            yield _Part(part.location, part.stamp, kept.start, kept.stop)
        before += part.stop - part.start


def _write_part(job: Job, layout: Layout | None, part: _Part, path: Path) -> list[str]:
    opener = partial(open_events, [part.location], layout=layout, entries=(part.start, part.stop))
    with closing(job.open(opener)) as source:
        return [notice for notices in job.write(source, path) for notice in notices]


def _fill(
    folder: Path,
    job: Job,
    locations: list[Location],
    layout: Layout | None,
    entries: Entries,
    where: Runner,
    overwrite: bool,
) -> list[Path]:
    """Bring a folder of shards up to date. It is marked incomplete until all are there."""
    locations = [location.absolute() for location in locations]
    settings = digest(job.fingerprint, layout, entries, __version__)
    owners = {location: digest(location, settings) for location in locations}
    earlier = _earlier_shards(folder, set(owners.values()), overwrite)

    divided = where.attempt(partial(_divide, layout), locations, "Opening")
    failures = [outcome for outcome in divided if isinstance(outcome, Failure)]
    parts = [part for outcome in divided if not isinstance(outcome, Failure) for part in outcome]
    if entries is not None or not parts:  # a range cannot be placed among files of unknown length
        successes(failures)
    if not parts:
        raise PileupError(f"{locations[0]}: no events. The job that wrote it probably died; run it again.")

    folder.mkdir(parents=True, exist_ok=True)
    (folder / INCOMPLETE).write_text("Not all shards are here. Run the same command again to finish them.\n")
    shards = []
    for position, part in enumerate(_within(parts, entries)):
        stem = re.sub(r"[^\w.]", "_", Path(part.location.path).stem, flags=re.ASCII)[:80]
        name = f"{stem}-{owners[part.location]}-{digest(part.stamp, part.start, part.stop)}{job.suffix}"
        shards.append(Shard(folder / f"{position:06d}-{name}", part))
        if name in earlier:  # its position changes when files join the list
            earlier.pop(name).rename(shards[-1].path)
    outcomes = make_shards(where, partial(_write_part, job, layout), shards, job.verb)
    tell_once(outcome for outcome in outcomes if not isinstance(outcome, Failure))
    successes([*failures, *outcomes])

    for stale in set(event_files(folder)) - {shard.path for shard in shards}:
        if _SHARD_NAME.fullmatch(stale.name):
            stale.unlink()
    for left_by_killed_worker in folder.glob(".[0-9]*.partial"):
        shutil.rmtree(left_by_killed_worker, ignore_errors=True)
    (folder / INCOMPLETE).unlink()
    return [shard.path for shard in shards]


def _earlier_shards(folder: Path, owners: set[str], overwrite: bool) -> dict[str, Path]:
    """The shards in `folder`, by name without position. Those of other inputs or settings need `overwrite`."""
    found = {}
    for path in event_files(folder):
        if not (match := _SHARD_NAME.fullmatch(path.name)):
            raise PileupError(f"{folder} holds {path.name}, which is no shard. Choose an empty folder or a file name.")
        if match[2] not in owners and not overwrite:
            raise PileupError(
                f"{folder} holds shards of other inputs or settings. Choose another --out, or pass --overwrite."
            )
        found[match[1]] = path
    return found
