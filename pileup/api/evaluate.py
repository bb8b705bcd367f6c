"""`pileup.evaluate`: models beside the baselines, as numbers and as a report."""

import json

import numpy as np

from pileup import __version__
from pileup.api.labels import Models, by_label
from pileup.errors import PileupError
from pileup.evaluation.comparison import Comparison
from pileup.evaluation.isolated import SURVEYED_EVENTS, worth_setting_aside
from pileup.evaluation.notes import notes
from pileup.evaluation.structure import as_model_counted, edge_statistics
from pileup.evaluation.tables import Metrics
from pileup.events import Events
from pileup.execution.outputs import PathLike, atomic_folder, refuse_existing
from pileup.execution.progress import progress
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


def _compare(
    comparison: Comparison, source: EventSource, isolated: bool | None, skip_training_events: bool
) -> tuple[dict[str, Metrics], Metrics]:
    """Fill the comparison. Return what there is to say of each model, and the B matrix of the first events."""
    weighters, previous, set_aside = comparison.models, None, bool(isolated)
    sample: Metrics = {}
    rows = {label: _describe(weighter) for label, weighter in weighters.items()}
    for span in progress(source.spans(), "Evaluating"):
        [(file, _, _)] = source.pieces(*span)
        if isolated is None and file is not previous:
            set_aside = worth_setting_aside(_first_events(source, span[0]))
        events = source.read(*span)
        fresh = np.ones(len(events), bool)
        for label, weighter in weighters.items():
            trained = weighter.trained_on(events)
            if skip_training_events:
                fresh &= ~trained
            else:
                rows[label]["on_training_events"] |= bool(trained.any())
            if file is not previous and not rows[label]["cautions"]:
                rows[label]["cautions"] = weighter.cautions(events)
        previous = file
        if fresh.any():
            events = events[fresh]
            try:
                comparison.add(events, set_aside)
            except PileupError as error:
                raise PileupError(f"{file.name}: {error}") from None
            if not sample:
                sample = edge_statistics(events)
                rows = {label: rows[label] | as_model_counted(events, each) for label, each in weighters.items()}
    return rows, sample


def _describe(weighter: Weighter) -> Metrics:
    # The round trip turns any NaN into null.
    provenance = json.loads(json.dumps(weighter.provenance), parse_constant=lambda _: None)
    used = provenance.get("used_target_truth", [])
    return {"used_target_truth": used, "on_training_events": False, "cautions": [], "provenance": provenance}
