"""`pileup.overlay`: recorded events at high pileup, with a known origin for every particle."""

from collections.abc import Iterator
from contextlib import closing
from itertools import chain
from pathlib import Path

import numpy as np

from pileup.adaptation.augment import overlay as overlaying
from pileup.adaptation.augment.zero_bias import find_zero_bias, first_events, read_zero_bias
from pileup.errors import PileupError
from pileup.events import Events
from pileup.execution.outputs import PathLike, atomic_file, refuse_existing, refuse_inputs
from pileup.execution.progress import progress
from pileup.io.inputs import Entries, Inputs, open_events
from pileup.io.layout import LayoutLike
from pileup.io.names import ROOT_SUFFIX, ends_in
from pileup.io.samples import write_sample

MOST_VERTICES = 1000
_HOSTS_PART = 0.2  # of the vertices, unless `host_vertices` is given
_HOSTS_AT_ONCE = 50


def overlay(
    inputs: Inputs,
    out: PathLike,
    *,
    vertices: float,
    host_vertices: float | None = None,
    zero_bias: Inputs | None = None,
    seed: int = 0,
    layout: LayoutLike = None,
    entries: Entries = None,
    overwrite: bool = False,
) -> Path:
    """Lay recorded pileup over recorded events until they have `vertices`, and write them as a labelled sample.

    The hosts are the events with at most `host_vertices`, by default a fifth of `vertices`. Their particles, less the
    pileup tracks, are the truth and stand for generator particles. What is added comes from `zero_bias`, or else is
    found among `inputs`.
    """
    host_vertices = _HOSTS_PART * vertices if host_vertices is None else host_vertices
    if not 0 < host_vertices < vertices <= MOST_VERTICES or seed < 0:
        raise PileupError(f"Give 0 < --host-vertices < --vertices ≤ {MOST_VERTICES}, and a --seed of 0 or more.")
    if not ends_in(out, ROOT_SUFFIX):
        raise PileupError(f"{out}: overlay writes ROOT. Name a file that ends in .root.")
    with closing(open_events(inputs, layout=layout, entries=entries)) as source:
        added = None if zero_bias is None else open_events(zero_bias, layout=layout)
        refuse_inputs(path := Path(out).expanduser(), [*source.names, *(added.names if added else ())])
        refuse_existing(path, overwrite)
        sample = first_events(source.chunks())
        donors = find_zero_bias(sample) if added is None else read_zero_bias(added, layout, sample)
        if not donors.pileup_level().any():
            raise PileupError("There are no pileup tracks in the events to add. Give others with --zero-bias.")
        level_per_vertex = donors.pileup_level().sum() / donors.vertex_count().sum()
        rng = np.random.default_rng(seed)

        def overlaid() -> Iterator[Events]:
            for span in progress(source.spans(), "Overlaying"):
                chunk = source.read(*span)
                chunk = chunk[chunk.vertex_count() <= host_vertices]
                for hosts in (chunk[at : at + _HOSTS_AT_ONCE] for at in range(0, len(chunk), _HOSTS_AT_ONCE)):
                    chosen = donors[rng.integers(len(donors), size=10 * _HOSTS_AT_ONCE)]
                    events = overlaying.overlay(
                        hosts, chosen, (vertices - hosts.vertex_count()) * level_per_vertex, rng
                    )
                    yield events.replace_unchecked(info={"n_vertices": np.full(len(hosts), round(vertices))})

        if (first := next(chunks := overlaid(), None)) is None:
            fewest = sample.vertex_count().min()
            raise PileupError(
                f"No event has {host_vertices:g} vertices or fewer. Raise --host-vertices to {fewest:.0f} or more."
            )
        with atomic_file(path, overwrite) as staged:
            write_sample(staged, chain([first], chunks))
    return path
