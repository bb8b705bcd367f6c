"""`pileup.evaluate`: models beside the baselines, as numbers and as a report."""

import json
from contextlib import closing
from typing import NamedTuple

import numpy as np

from pileup import __version__
from pileup.api.labels import Models, by_label
from pileup.errors import PileupError
from pileup.evaluation.comparison import Comparison, Measured
from pileup.evaluation.isolated import SURVEYED_EVENTS, worth_setting_aside
from pileup.evaluation.notes import notes
from pileup.evaluation.structure import as_model_counted, edge_statistics
from pileup.evaluation.tables import Metrics
from pileup.events import Events
from pileup.execution.outputs import PathLike, atomic_folder, refuse_existing
from pileup.execution.progress import progress
from pileup.io.chunks import map_chunks
from pileup.io.inputs import Entries, EventSource, Inputs, open_events
from pileup.io.layout import LayoutLike
from pileup.io.redaction import public_name
from pileup.weighter import Weighter

METRICS_VERSION = 2


def evaluate(
    models: Models,
    data: Inputs,
    out: PathLike | None = None,
    *,
    jets: bool = True,
    isolated: bool | None = None,
    device: str = "auto",
    layout: LayoutLike = None,
    entries: Entries = None,
    overwrite: bool = False,
) -> Metrics:
    """Compare models with PUPPI, SoftKiller, CHS and the truth, and return the figures.

    With `out`, also write them to metrics.json in that folder, beside report.html and its figures as PDF. Events that
    any of the models was trained on are left out for all rows. `jets=False` skips jets and MET, which take most of the
    time. `isolated` gives isolated leptons and photons a weight of 1 in every row and keeps them out of jets. By
    default that is done in files whose process makes them.
    """
    if out is not None:
        refuse_existing(out, overwrite)
    weighters = by_label(models, device)
    source = open_events(data, truth=True, generated=jets, layout=layout, entries=entries)
    if any(weighter.needs_truth for weighter in weighters.values()):
        source.require_truth("This weighter")
    for skip_training_events in True, False:
        comparison = Comparison(weighters, jets)
        rows, sample = _compare(comparison, source, isolated, skip_training_events)
        if comparison.n_events:
            break
    metrics = {
        "format_version": METRICS_VERSION,
        "pileup_version": __version__,
        "data": {
            "files": [public_name(name) for name in source.names],
            **comparison.data(),
            "training_events_left_out": len(source) - comparison.n_events,
            "has_truth": source.has_truth,
            "edge_statistics": sample,
        },
        "rows": {label: rows.get(label, {}) | figures for label, figures in comparison.rows().items()},
    }
    metrics["notes"] = list(notes(metrics, source))
    source.close()
    if out is not None:
        from pileup.evaluation.report import write_report

        with atomic_folder(out, overwrite) as folder:
            (folder / "metrics.json").write_text(json.dumps(metrics, indent=1, allow_nan=False) + "\n", "utf-8")
            write_report(folder, metrics, comparison.example)
    return metrics


def _first_events(source: EventSource, start: int) -> Events:
    """Of the file that begins at `start`, however it is cut into chunks."""
    _, first, stop = next(source.pieces(start, start + SURVEYED_EVENTS))
    return source.read(start, start + stop - first)


class _Chunk(NamedTuple):
    trained: dict[str, bool]  # for each model, whether it knows any of the events
    cautions: dict[str, list[str]]
    measured: Measured | None  # None if no event is left


def _compare(
    comparison: Comparison, source: EventSource, isolated: bool | None, skip_training_events: bool
) -> tuple[dict[str, Metrics], Metrics]:
    """Fill the comparison. Return what there is to say of each model, and the B matrix of the first events."""
    weighters = comparison.models
    files = {source.file_at(start)[1] for start, _ in source.spans()}
    set_aside = {at: worth_setting_aside(_first_events(source, at)) if isolated is None else isolated for at in files}

    def measure(events: Events, start: int) -> _Chunk:
        file, first = source.file_at(start)
        trained = {label: each.trained_on(events) for label, each in weighters.items()}
        cautions = {label: each.cautions(events) for label, each in weighters.items() if start == first}
        fresh = (
            events[~np.any([np.zeros(len(events), bool), *trained.values()], axis=0)]
            if skip_training_events
            else events
        )
        try:
            measured = comparison.measure(fresh, set_aside[first]) if len(fresh) else None
        except PileupError as error:
            raise PileupError(f"{file.name}: {error}") from None
        return _Chunk({label: bool(each.any()) for label, each in trained.items()}, cautions, measured)

    sample: Metrics = {}
    rows = {label: _describe(weighter) for label, weighter in weighters.items()}
    with closing(map_chunks(measure, source, all(each.may_fork for each in weighters.values()))) as chunks:
        for chunk in progress(chunks, "Evaluating", len(source.spans())):
            for label, row in rows.items():
                row["on_training_events"] |= chunk.trained[label] and not skip_training_events
                row["cautions"] = row["cautions"] or chunk.cautions.get(label, [])
            if chunk.measured:
                comparison.add(chunk.measured)
                if not sample:
                    sample = edge_statistics(events := chunk.measured.events)
                    rows = {label: rows[label] | as_model_counted(events, each) for label, each in weighters.items()}
    return rows, sample


def _describe(weighter: Weighter) -> Metrics:
    # The round trip turns any NaN into null.
    provenance = json.loads(json.dumps(weighter.provenance), parse_constant=lambda _: None)
    used = provenance.get("used_target_truth", [])
    return {"used_target_truth": used, "on_training_events": False, "cautions": [], "provenance": provenance}
