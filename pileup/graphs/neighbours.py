"""Exact neighbours on the η–φ cylinder, never across events.

A particle is not its own neighbour when `queries is candidates`. Distances are float32.
"""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import numba
import numpy as np
from numba import njit

from pileup.errors import PileupError
from pileup.events import Array, Particles, offsets_from
from pileup.execution.compiled import kernel
from pileup.graphs.grid import make_grid, search_disc

MAX_EDGES_PER_EVENT = 200_000_000
_USUAL_DEGREE = 40  # a block that needs more grows a buffer of its own
_PARTICLES_PER_BLOCK = 25_000
_ANYWHERE = 1e6

Columns = tuple[Array, Array, Array]  # offsets, η, φ


def within(queries: Particles, candidates: Particles, radius: float) -> tuple[Array, Array]:
    """The candidates nearer than `radius` to each query, as CSR pointers and rows of `candidates`."""
    degrees = np.zeros(len(queries.pt), np.int64)
    room = np.empty((len(queries.pt), _USUAL_DEGREE), np.int32)  # numpy's large pages are quicker to fill than numba's
    blocks = _over_events(_within, queries, candidates, float(radius), degrees, room)
    if not all(complete for _, complete in blocks):
        raise PileupError(f"An event has more than {MAX_EDGES_PER_EVENT:,} edges. Use a smaller radius, or kNN.")
    return offsets_from(degrees), np.concatenate([senders for senders, _ in blocks])


def nearest(queries: Particles, candidates: Particles, k: int, radius: float | None = None) -> Array:
    """The rows of each query's k nearest candidates within `radius`, nearest first, then -1. The earlier wins a tie."""
    result = np.empty((len(queries.pt), k), np.int32)
    _over_events(_nearest, queries, candidates, float(radius or _ANYWHERE), result)
    return result


def _over_events(search: Callable[..., Any], queries: Particles, candidates: Particles, *arguments: Any) -> list[Any]:
    """Run a kernel on blocks of events, on as many threads as NUMBA_NUM_THREADS allows."""

    def run(block: tuple[int, int]) -> Any:
        events = slice(block[0], block[1] + 1)
        columns = [(side.offsets[events], side.eta, side.phi) for side in (queries, candidates)]
        return search(*columns, queries is candidates, *arguments)

    blocks = queries.blocks(_PARTICLES_PER_BLOCK)
    if len(blocks) == 1:
        return [run(blocks[0])]
    with ThreadPoolExecutor(numba.config.NUMBA_NUM_THREADS) as pool:  # type: ignore[attr-defined]
        return list(pool.map(run, blocks))


@kernel()
def _within(
    queries: Columns, candidates: Columns, same: bool, radius: float, degrees: Array, room: Array
) -> tuple[Array, bool]:
    (offsets, eta, phi), (other_offsets, other_eta, other_phi) = queries, candidates
    senders, size = room[offsets[0] : offsets[-1]].ravel(), 0
    for event in range(len(offsets) - 1):
        start, stop = other_offsets[event], other_offsets[event + 1]
        if start == stop:
            continue
        grid = make_grid(other_eta[start:stop], other_phi[start:stop], radius)
        grid.position[:] += np.int32(start)
        distances, size_before = np.empty(stop - start + 1, np.float32), size
        query, last = offsets[event], offsets[event + 1]
        while query < last:
            if size - size_before > MAX_EDGES_PER_EVENT:
                return senders[:0], False
            if size + len(distances) > len(senders):
                senders = np.concatenate((senders[:size], np.empty(size + 2 * len(distances), np.int32)))
            while query < last and size + len(distances) <= len(senders):
                skip = query if same else -1
                degrees[query] = search_disc(grid, eta[query], phi[query], radius, skip, senders[size:], distances)
                size += degrees[query]
                query += 1
    return senders[:size], True


@kernel()
def _nearest(queries: Columns, candidates: Columns, same: bool, most: float, result: Array) -> None:
    (offsets, eta, phi), (other_offsets, other_eta, other_phi) = queries, candidates
    k = result.shape[1]
    for event in range(len(offsets) - 1):
        first, last = offsets[event], offsets[event + 1]
        start, stop = other_offsets[event], other_offsets[event + 1]
        wanted = min(k, stop - start - same)
        result[first:last, max(wanted, 0) :] = -1
        if wanted <= 0 or first == last:
            continue
        span = max(np.ptp(other_eta[start:stop]), 0.1)
        radius = np.sqrt(2 * span * wanted / (stop - start))  # holds `wanted` particles at the mean density
        grid = make_grid(other_eta[start:stop], other_phi[start:stop], radius)
        # Visiting queries cell by cell makes each one's radius a good guess for the next.
        order = grid.position if same else make_grid(eta[first:last], phi[first:last], 0.3).position
        found, distances = np.empty(stop - start + 1, np.int32), np.empty(stop - start + 1, np.float32)
        keys, bits = np.empty(stop - start + 16, np.int64), distances.view(np.int32)
        ranked = np.empty(len(keys), np.int32)
        for local in order:
            query, skip = first + local, local if same else -1
            while True:
                radius = min(radius, most)
                count = search_disc(grid, eta[query], phi[query], radius, skip, found, distances)
                if count >= wanted or radius == most:
                    break
                radius *= 1.3
            for j in range(count):  # non-negative floats sort as their bits do
                keys[j] = (np.int64(bits[j]) << 32) | found[j]
            if count > 8 * wanted:
                keys[:count], count = np.partition(keys[:count], wanted), wanted
            _rank(keys, count, ranked)
            for j in range(min(wanted, count)):
                result[query, j] = start + (keys[ranked[j]] & 0xFFFFFFFF)
            if count < wanted:
                if most == _ANYWHERE:
                    raise ValueError("η and φ must be finite")
                result[query, count:] = -1
                continue
            farthest = np.int32(keys[ranked[wanted - 1]] >> 32).view(np.float32)
            radius = np.sqrt(farthest) * (1 + 0.6 / np.sqrt(wanted)) + 1e-3


@njit(inline="always")
def _rank(keys: Array, count: int, ranked: Array) -> None:
    """Argsort distinct keys by counting the smaller ones: no branches, so it beats sorting on short lists."""
    for i in range(0, count, 4):
        a, b, c, d = keys[i], keys[i + 1], keys[i + 2], keys[i + 3]
        below_a = below_b = below_c = below_d = 0
        for j in range(count):
            below_a += keys[j] < a
            below_b += keys[j] < b
            below_c += keys[j] < c
            below_d += keys[j] < d
        ranked[below_a] = i
        ranked[below_b if i + 1 < count else count] = i + 1
        ranked[below_c if i + 2 < count else count] = i + 2
        ranked[below_d if i + 3 < count else count] = i + 3
