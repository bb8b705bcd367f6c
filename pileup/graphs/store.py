"""The `graph` group of a converted file. Indices count from the start of their own event, which keeps them narrow."""

import numpy as np

from pileup.events import Array, Events, offsets_from
from pileup.graphs.build import Graphs
from pileup.io.formats.hdf5 import ConvertedFile, Writer


def index_type(largest_event: int) -> np.dtype:
    return np.dtype(np.uint16 if largest_event <= np.iinfo(np.uint16).max else np.uint32)


def _local(indices: Array, event_starts: Array, offsets: Array, dtype: np.dtype) -> Array:
    # Narrowing first halves the work, and unsigned wrap-around cancels in the difference.
    narrow = indices.astype(dtype)
    narrow -= np.repeat(event_starts[:-1].astype(dtype), np.diff(offsets))
    return narrow


def graph_columns(events: Events, graphs: Graphs, dtype: np.dtype) -> dict[str, Array]:
    edge_offsets = graphs.indptr[graphs.offsets]
    return {
        "node_offsets": graphs.offsets,
        "edge_offsets": edge_offsets,
        "particles": _local(graphs.particles, events.offsets, graphs.offsets, dtype),
        "degrees": np.diff(graphs.indptr).astype(dtype),
        "senders": _local(graphs.senders, graphs.offsets, edge_offsets, dtype),
    }


def append_graphs(writer: Writer, columns: dict[str, Array]) -> None:
    for name, values in columns.items():
        (writer.append_offsets if name.endswith("offsets") else writer.append)(f"graph/{name}", values)


def read_graphs(file: ConvertedFile, start: int, stop: int) -> Graphs:
    """The stored graphs of a range of events, as `build_graphs` gave them."""
    particle_offsets, _ = file.rows("particles/offsets", start, stop)
    offsets, nodes = file.rows("graph/node_offsets", start, stop)
    edge_offsets, edges = file.rows("graph/edge_offsets", start, stop)
    particles = file.column("graph/particles", nodes) + np.repeat(particle_offsets[:-1], np.diff(offsets))
    senders = file.column("graph/senders", edges).astype(np.int32)
    senders += np.repeat(offsets[:-1].astype(np.int32), np.diff(edge_offsets))
    return Graphs(particles, offsets, offsets_from(file.column("graph/degrees", nodes)), senders)
