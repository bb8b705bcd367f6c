"""Mapping over the partitions of a dask-awkward array, so that it reads only the branches that a layout names."""

from collections.abc import Callable
from functools import partial
from typing import Any

import awkward as ak

from pileup.io.formats.arrays import ArrayFile, leaves_of
from pileup.io.layout import Layout

Compute = Callable[[ak.Array], ak.Array]


def map_events(compute: Compute, array: Any, layout: Layout | None, truth: bool) -> Any:
    return array.map_partitions(partial(_on_partition, compute, layout, truth), label="pileup")


def _on_partition(compute: Compute, layout: Layout | None, truth: bool, array: ak.Array) -> ak.Array:
    if ak.backend(array) != "typetracer":
        return compute(array)
    # A rehearsal without data, from which dask learns what to read and what comes out.
    empty, leaves = ak.Array(array.layout.form.length_zero_array()), leaves_of(array)
    for name in ArrayFile(empty, layout, truth, generated=False).needed_leaves():
        ak.typetracer.touch_data(leaves[name].take())
    result = compute(empty)
    return ak.Array(result.layout.to_typetracer(forget_length=True), behavior=result.behavior)
