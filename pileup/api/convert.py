"""`pileup.convert`: events and their graphs in one HDF5 file."""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import ClassVar

from pileup.errors import PileupError
from pileup.events import Array, Events
from pileup.execution.outputs import PathLike
from pileup.graphs.build import build_graphs
from pileup.graphs.recipe import GraphRecipe, with_implied_kind
from pileup.graphs.store import append_graphs, graph_columns, index_type, read_graphs
from pileup.io.chunks import map_chunks
from pileup.io.formats import hdf5
from pileup.io.inputs import Entries, EventSource, Inputs, open_events
from pileup.io.jobs import run_job
from pileup.io.layout import LayoutLike
from pileup.io.names import PARQUET_SUFFIX, ROOT_SUFFIX, ends_in
from pileup.io.notices import Notices, count_unmeasured


@dataclass(frozen=True)
class _Conversion:
    verb: ClassVar[str] = "Converting"
    suffix: ClassVar[str] = ".h5"

    recipe: GraphRecipe
    truth: bool

    @property
    def fingerprint(self) -> str:
        return repr(self)

    def open(self, opener: Callable[..., EventSource]) -> EventSource:
        return opener(truth=self.truth, generated=self.truth)

    def write(self, source: EventSource, path: Path) -> Generator[Notices]:
        notices = [f"Storing no truth. {source.why_no_truth}"] if self.truth and not source.has_truth else []
        notices += [f"Storing no generator particles. {why}"] if (why := source.why_no_generated) else []
        dtype = index_type(source.largest_event)

        def convert(events: Events, _: int) -> tuple[Events, dict[str, Array]]:
            graphs = graph_columns(events, build_graphs(events, self.recipe), dtype)
            return events.replace_unchecked(), graphs  # a copy, so that no cached array is sent between processes

        with hdf5.writing(path, self.recipe.model_dump(), source.why_no_truth) as writer:
            for events, graphs in map_chunks(convert, source, may_fork=True, is_quick=True):
                writer.append_events(events)
                append_graphs(writer, graphs)
                yield [*notices, count_unmeasured(events)]

    def join(self, shards: Sequence[Path], path: Path) -> None:
        source = open_events(shards, truth=True, generated=True)
        dtype = index_type(source.largest_event)
        with closing(source), hdf5.writing(path, self.recipe.model_dump(), source.why_no_truth) as writer:
            for span in source.spans():
                events = source.read(*span)
                [(file, start, stop)] = source.pieces(*span)
                assert isinstance(file, hdf5.ConvertedFile)
                writer.append_events(events)
                append_graphs(writer, graph_columns(events, read_graphs(file, start, stop), dtype))


def convert(
    inputs: Inputs,
    out: PathLike,
    *,
    graph: str | None = None,
    k: int | None = None,
    radius: float | None = None,
    truth: bool = True,
    layout: LayoutLike = None,
    entries: Entries = None,
    workers: int | None = None,
    scheduler: str | None = None,
    overwrite: bool = False,
) -> Path:
    """Write all particles of `inputs` and their graphs to the HDF5 file `out`, or to shards if `out` is a folder.

    `graph` is "knn" or "radius"; left out, it is "knn" unless only `radius` is given. Truth and generator particles
    are stored where the input has them, unless `truth` is False.
    """
    if ends_in(out, ROOT_SUFFIX) or ends_in(out, PARQUET_SUFFIX):
        raise PileupError(f"{out}: convert writes HDF5. Name a file that ends in .h5, or a folder.")
    given = {"kind": graph, "k": k, "radius": radius}
    recipe = with_implied_kind({key: value for key, value in given.items() if value is not None})
    job = _Conversion(GraphRecipe.parse(recipe, "graph"), truth)
    return run_job(
        job, inputs, out, layout=layout, entries=entries, workers=workers, scheduler=scheduler, overwrite=overwrite
    )
