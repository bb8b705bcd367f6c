"""`pileup.apply`: a score, a weight and a factor for every particle, and the jets and MET that follow."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass, fields, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any, ClassVar, TypedDict, Unpack, overload

import awkward as ak
import numpy as np

from pileup.api.load import load
from pileup.errors import PileupError
from pileup.events import Events
from pileup.execution.outputs import PathLike, names_folder
from pileup.io import weights
from pileup.io.chunks import map_chunks
from pileup.io.formats.arrays import is_dask
from pileup.io.formats.parquet import pyarrow_parquet
from pileup.io.formats.partitions import map_events
from pileup.io.inputs import Entries, EventSource, Inputs, open_events
from pileup.io.jobs import run_job
from pileup.io.layout import LayoutLike, load_layout
from pileup.io.names import HDF5_SUFFIX, PARQUET_SUFFIX, ends_in
from pileup.io.notices import Caution, Notices, count_unmeasured, tell_once
from pileup.physics.baselines import BASELINES
from pileup.physics.jets import JetFinder, weighted
from pileup.physics.rule import Rule
from pileup.weighter import Weighter, WeightFunction


@dataclass(frozen=True)
class _Weighting:
    verb: ClassVar[str] = "Weighting"
    suffix: ClassVar[str] = ".root"

    model: PathLike | WeightFunction
    device: str
    jets: JetFinder | None
    parquet: bool = False
    in_shards: bool = False  # which are ROOT even if they are joined to Parquet

    @cached_property
    def weighter(self) -> Weighter:
        return load(self.model, self.device)

    def __getstate__(self) -> dict[str, Any]:
        """Each worker loads the model itself, onto a device of its own."""
        is_folder = isinstance(self.model, Path) or (
            isinstance(self.model, str) and self.model not in ("default", *BASELINES)
        )
        state = {field.name: getattr(self, field.name) for field in fields(self)}
        return state | {"model": Path(str(self.model)).expanduser().absolute() if is_folder else self.model}

    @property
    def fingerprint(self) -> str:
        return self.weighter.fingerprint + repr(self.jets or "")

    def open(self, opener: Callable[..., EventSource]) -> EventSource:
        source = opener(truth=self.weighter.needs_truth, allow_empty=True)
        source.chunk_particles = self.weighter.chunk_particles
        if self.weighter.needs_truth:
            source.require_truth("This weighter")
        return source

    def chunks(self, source: EventSource) -> Generator[tuple[weights.Branches, Notices]]:
        """Each chunk's branches, and its notices. The weighter is asked for cautions about a file's first chunk."""

        def weigh(events: Events, start: int) -> tuple[weights.Branches, Notices]:
            file, first = source.file_at(start)
            try:
                cautions = self._cautions(events) if start == first else []
                return self._branches(events), [*cautions, count_unmeasured(events)]
            except PileupError as error:
                raise PileupError(f"{file.name}: {error}") from None

        is_quick = isinstance(self.weighter, Rule) and not self.jets
        return map_chunks(weigh, source, self.weighter.may_fork, is_quick)

    def _cautions(self, events: Events) -> list[Caution]:
        model = repr((type(self.weighter), self.weighter.provenance))  # a fingerprint may differ on every call
        return [Caution(text, model) for text in self.weighter.cautions(events)]

    def _branches(self, events: Events) -> weights.Branches:
        answer = self.weighter.checked(events)
        branches = weights.weight_branches(events, answer)
        if self.jets:  # from the factors as they are written, so that clustering those gives the same
            branches |= weights.jet_branches(*self.jets(weighted(events, np.asarray(answer.factor, np.float32))))
        return branches

    def write(self, source: EventSource, path: Path) -> Generator[Notices]:
        with weights.writing(path, str(self.jets or ""), self.parquet and not self.in_shards) as append:
            for branches, notices in self.chunks(source):
                append(branches)
                yield notices

    def join(self, shards: Sequence[Path], path: Path) -> None:
        with weights.writing(path, str(self.jets or ""), self.parquet) as append:
            for branches in weights.joined(shards):
                append(branches)

    def in_memory(self, inputs: Inputs, layout: LayoutLike, entries: Entries = None) -> ak.Array:
        with closing(self.open(partial(open_events, inputs, layout=layout, entries=entries))) as source:
            chunks = list(self.chunks(source))
        tell_once((notices for _, notices in chunks), source.names)
        return ak.concatenate([weights.as_records(branches) for branches, _ in chunks])


class _Options(TypedDict, total=False):
    jets: bool
    jet_radius: float | None
    jet_min_pt: float | None
    device: str
    layout: LayoutLike
    entries: Entries
    workers: int | None
    scheduler: str | None
    overwrite: bool


@overload
def apply(
    model: PathLike | WeightFunction, inputs: Inputs, out: None = None, **options: Unpack[_Options]
) -> ak.Array: ...
@overload
def apply(model: PathLike | WeightFunction, inputs: Inputs, out: PathLike, **options: Unpack[_Options]) -> Path: ...
def apply(
    model: PathLike | WeightFunction,
    inputs: Inputs,
    out: PathLike | None = None,
    *,
    jets: bool = False,
    jet_radius: float | None = None,
    jet_min_pt: float | None = None,
    device: str = "auto",
    layout: LayoutLike = None,
    entries: Entries = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> ak.Array | Path:
    """Weight every particle of `inputs`, in their order.

    With `out`, write the TTree `Pileup` to that ROOT file, the same to a .parquet file, or shards to a folder, and
    return the path. Without it, return an awkward array with one record per event and the same fields, `score`,
    `weight` and `factor` among them. For a dask-awkward array the result is one too. In an array, an event that is None
    has no particles, and a particle that is None weighs 0.

    `jets` adds anti-kT jets and MET from momenta times `factor`, in the array as the vectors `Jet` and `MET`. Giving
    `jet_radius` (by default 0.4) or `jet_min_pt` (10 GeV) asks for them too.
    """
    given = {name: value for name, value in (("radius", jet_radius), ("min_pt", jet_min_pt)) if value is not None}
    job = _Weighting(model, device, JetFinder(**given) if jets or given else None)
    if out is None:
        if workers or scheduler:
            raise PileupError("Workers write their results to files. Give `out` too.")
        if is_dask(inputs) and entries is None:
            layout = load_layout(layout)
            return map_events(partial(job.in_memory, layout=layout), inputs, layout, job.weighter.needs_truth)
        return job.in_memory(inputs, layout, entries)
    if ends_in(out, HDF5_SUFFIX):
        raise PileupError(f"{out}: apply writes no HDF5. Name a file that ends in .root or .parquet, or a folder.")
    if ends_in(out, PARQUET_SUFFIX) and not names_folder(out):
        pyarrow_parquet()  # so that its absence shows before the work is done
        job = replace(job, parquet=True, in_shards=bool(workers or scheduler))
    return run_job(
        job, inputs, out, layout=layout, entries=entries, workers=workers, scheduler=scheduler, overwrite=overwrite
    )
