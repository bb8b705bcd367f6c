"""From event files to one output or a folder of shards, through the same code locally and on Dask."""

from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import ClassVar, Protocol

from pileup import __version__
from pileup.errors import PileupError
from pileup.execution.locks import locked
from pileup.execution.outputs import PathLike, atomic_file, names_folder, refuse_existing, refuse_inputs
from pileup.execution.progress import progress
from pileup.execution.shards import Shard, digest, hidden_shards, make_shards
from pileup.execution.tasks import Failure, Runner, runner, successes
from pileup.io.files import chunk_spans
from pileup.io.inputs import Entries, EventSource, Inputs, entry_range, names_files, open_events, open_file
from pileup.io.layout import Layout, LayoutLike, load_layout
from pileup.io.names import EVENT_SUFFIX, ends_in
from pileup.io.notices import Notices, tell_once
from pileup.io.paths import Location, locate
from pileup.io.shard_folder import ShardFolder

SHARD_PARTICLES = 5_000_000


class Job(Protocol):
    """What to make of events."""

    verb: ClassVar[str]
    suffix: ClassVar[str]

    @property
    def fingerprint(self) -> str: ...

    def open(self, opener: Callable[..., EventSource]) -> EventSource:
        """Call `opener` with the `truth` and `generated` that the job needs."""

    def write(self, source: EventSource, path: Path) -> Generator[Notices]:
        """Write the output, yielding each chunk's notices for the user."""

    def join(self, shards: Sequence[Path], path: Path) -> None: ...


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
    as_folder, out = _wants_shards(out), Path(out).expanduser()
    locations = locate(inputs) if names_files(inputs) else []
    refuse_inputs(out, [location.path for location in locations])
    if not as_folder:
        refuse_existing(out, overwrite)
    if not (as_folder or workers or scheduler):
        source = job.open(partial(open_events, locations or inputs, layout=layout, entries=entries))
        with closing(source), atomic_file(out, overwrite) as staged, closing(job.write(source, staged)) as steps:
            tell_once(progress(steps, job.verb, len(source.spans())), source.names)
        return out
    if not locations:
        raise PileupError("Shards are made from files. For events in memory, name one output file and no workers.")
    fill = partial(_fill, job, locations, load_layout(layout), entries)
    if as_folder:
        with locked(out), runner(workers, scheduler) as where:
            fill(where, out.absolute(), overwrite)
        return out
    with hidden_shards(out) as folder:
        with runner(workers, scheduler) as where:
            shards = fill(where, folder, True)
        with atomic_file(out, overwrite) as staged:
            job.join(shards, staged)
    return out


def _wants_shards(out: PathLike) -> bool:
    """A suffix starts with a letter, so `graphs_r0.4` has none."""
    path = Path(out).expanduser()
    has_suffix = path.suffix[1:2].isalpha() or ends_in(path.name, EVENT_SUFFIX)
    return names_folder(out) or path.is_dir() or not (has_suffix or path.exists())


@dataclass(frozen=True)
class _Part:
    location: Location
    stamp: object  # changes with the file
    start: int
    stop: int

    def __str__(self) -> str:
        return f"{self.location}, entries {self.start}:{self.stop}"


def _divide(layout: Layout | None, location: Location) -> list[_Part]:
    stamp = location.stamp()  # first, so that a change while the file is read shows in the next run
    with closing(open_file(location, layout, truth=False, generated=False)) as file:
        spans = chunk_spans(file.counts, 0, len(file), SHARD_PARTICLES, len(file))
    return [_Part(location, stamp, *span) for span in spans]


def _within(parts: list[_Part], entries: Entries) -> Iterator[_Part]:
    wanted, before = entry_range(entries, sum(part.stop - part.start for part in parts)), 0
    for part in parts:
        if kept := range(part.start, part.stop)[max(wanted.start - before, 0) : max(wanted.stop - before, 0)]:
            yield _Part(part.location, part.stamp, kept.start, kept.stop)
        before += part.stop - part.start


def _write_part(job: Job, layout: Layout | None, part: _Part, path: Path) -> Notices:
    opener = partial(open_events, [part.location], layout=layout, entries=(part.start, part.stop))
    with closing(job.open(opener)) as source:
        return [notice for notices in job.write(source, path) for notice in notices]


def _fill(
    job: Job,
    locations: list[Location],
    layout: Layout | None,
    entries: Entries,
    where: Runner,
    path: Path,
    overwrite: bool,
) -> list[Path]:
    """Bring the folder of shards at `path` up to date."""
    locations = [location.absolute() for location in locations]
    folder = ShardFolder(path, digest(job.fingerprint, layout, entries, __version__))
    if not overwrite:
        folder.refuse_others(locations)

    divided = where.attempt(partial(_divide, layout), locations, "Opening")
    failures = [outcome for outcome in divided if isinstance(outcome, Failure)]
    parts = [part for outcome in divided if not isinstance(outcome, Failure) for part in outcome]
    if entries is not None or not parts:  # a range cannot be placed among files of unknown length
        successes(failures)
    if not parts:
        raise PileupError(f"{locations[0]}: no events. The job that wrote it probably died; run it again.")

    parts = list(_within(parts, entries))
    names = [folder.name(part.location, (part.stamp, part.start, part.stop)) + job.suffix for part in parts]
    with folder.filling(names) as paths:
        outcomes = make_shards(
            where, partial(_write_part, job, layout), list(map(Shard, paths, parts, strict=True)), job.verb
        )
        tell_once((outcome for outcome in outcomes if not isinstance(outcome, Failure)), locations)
        successes([*failures, *outcomes])
    return paths
