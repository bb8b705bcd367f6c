"""One event's particles sorted into η–φ cells, and the search of a disc among them."""

from typing import NamedTuple

import numpy as np
from numba import njit

from pileup.events import Array

TWO_PI = np.float32(2 * np.pi)
_COLUMNS_PER_ROW_HEIGHT = 3  # a row's cells are contiguous, so narrow columns cost nothing to scan
_MAX_ROWS = 1024


class Grid(NamedTuple):
    eta_min: float
    rows_per_eta: float
    rows: int
    columns: int
    starts: Array  # where each cell begins in the sorted arrays
    eta: Array
    phi: Array
    position: Array  # each sorted particle's place in the event


@njit
def make_grid(eta: Array, phi: Array, row_height: float) -> Grid:
    """Counting-sort at least one particle into cells."""
    eta_min, span = float(eta.min()), float(eta.max()) - float(eta.min())
    row_height = max(row_height, span / _MAX_ROWS, np.sqrt(span / len(eta)), 0.02)
    rows_per_eta = 1 / row_height
    rows = int(span * rows_per_eta) + 1
    columns = int(_COLUMNS_PER_ROW_HEIGHT * 2 * np.pi * rows_per_eta) + 1
    cells = np.empty(len(eta), np.int32)
    starts = np.zeros(rows * columns + 2, np.uint32)
    for i in range(len(eta)):
        row = min(max(int((eta[i] - eta_min) * rows_per_eta), 0), rows - 1)
        column = min(max(int((phi[i] + np.pi) * (columns / (2 * np.pi))), 0), columns - 1)
        cells[i] = row * columns + column
        starts[cells[i] + 2] += 1
    for cell in range(2, len(starts)):
        starts[cell] += starts[cell - 1]
    sorted_eta, sorted_phi, index = np.empty_like(eta), np.empty_like(phi), np.empty(len(eta), np.int32)
    for i in range(len(eta)):
        slot = starts[cells[i] + 1]
        starts[cells[i] + 1] += 1
        sorted_eta[slot], sorted_phi[slot], index[slot] = eta[i], phi[i], i
    return Grid(eta_min, rows_per_eta, rows, columns, starts, sorted_eta, sorted_phi, index)


@njit(inline="always")
def search_disc(grid: Grid, eta: float, phi: float, radius: float, skip: int, found: Array, distances: Array) -> int:
    """Put the particles nearer than `radius`, except `skip`, in `found` and their ΔR² in `distances`; count them.

    Both buffers need one slot more than the event has particles.
    """
    limit, reach = np.float32(radius * radius), radius * 1.0001 + 1e-5  # reach covers float32 rounding
    first_row = max(int((eta - reach - grid.eta_min) * grid.rows_per_eta), 0)
    last_row = min(int((eta + reach - grid.eta_min) * grid.rows_per_eta), grid.rows - 1)
    first, stop = 0, grid.columns
    if reach < np.pi:
        columns_per_phi = grid.columns / (2 * np.pi)
        first = int((phi - reach + 3 * np.pi) * columns_per_phi) - grid.columns
        stop = min(int((phi + reach + np.pi) * columns_per_phi) + 1, first + grid.columns)
        if first < 0:
            first, stop = first + grid.columns, stop + grid.columns
    count = np.uint64(0)
    while first < stop:  # twice if the disc crosses the φ seam
        for row in range(first_row, last_row + 1):
            begin = grid.starts[np.uint64(row * grid.columns + first)]
            end = grid.starts[np.uint64(row * grid.columns + min(stop, grid.columns))]
            for j in range(begin, end):
                d_eta, d_phi = eta - grid.eta[j], abs(phi - grid.phi[j])
                d_phi = min(d_phi, TWO_PI - d_phi)
                distance = d_eta * d_eta + d_phi * d_phi
                # Always write and sometimes advance: a branch here would be mispredicted half the time.
                found[count], distances[count] = grid.position[j], distance
                count += np.uint64((distance < limit) & (grid.position[j] != skip))
        first, stop = 0, stop - grid.columns
    return np.int64(count)  # type: ignore[return-value]
