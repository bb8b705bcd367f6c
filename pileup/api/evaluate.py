"""`pileup.evaluate`: models beside the baselines, as numbers and as a report."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pileup import __version__
from pileup.api.load import load
from pileup.errors import PileupError
from pileup.evaluation.bootstrap import MIN_ENTRIES
from pileup.evaluation.comparison import STANDARD_ROWS, Comparison
from pileup.evaluation.isolated import SURVEYED_EVENTS, worth_setting_aside
from pileup.evaluation.structure import edge_statistics
from pileup.evaluation.tables import MARK, Metrics
from pileup.events import Array, Events, Weighter
from pileup.execution.outputs import PathLike, atomic_folder, refuse_existing
from pileup.execution.progress import progress
from pileup.io.inputs import Entries, EventSource, Inputs, open_events
from pileup.io.layout import LayoutLike
from pileup.io.redaction import public_name, redacted
from pileup.physics.baselines import BASELINES

METRICS_VERSION = 2
_FEW_EVENTS = 50

ModelLike = PathLike | Weighter


def evaluate(
    models: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike],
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
    weighters = _by_label(models, device)
    source = open_events(data, truth=True, generated=jets, layout=layout, entries=entries)
    if any(getattr(weighter, "needs_truth", False) for weighter in weighters.values()):
        source.require_truth("This weighter")
    for skip_training_events in True, False:
        comparison = Comparison(weighters, jets)
        rows, sample = _compare(comparison, source, isolated, skip_training_events)
        if comparison.n_events:
            break
    source.close()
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
    metrics["notes"] = _notes(metrics, source)
    if out is not None:
        from pileup.evaluation.report import write_report

        with atomic_folder(out, overwrite) as folder:
            (folder / "metrics.json").write_text(json.dumps(metrics, indent=1, allow_nan=False) + "\n", "utf-8")
            write_report(folder, metrics, comparison.example)
    return metrics


def _by_label(models: Any, device: str) -> dict[str, Weighter]:
    """The weighters under distinct labels, less the baselines, which always have their rows."""
    if isinstance(models, Mapping):
        named = [(str(label), model) for label, model in models.items()]
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        names = [_name(model) for model in listed]
        named = [
            (name if callable(model) or names.count(name) == 1 else _with_folder(model), model)
            for name, model in zip(names, listed, strict=True)
        ]
    weighters: dict[str, Weighter] = {}
    for name, model in named:
        weighter = load(model, device)
        if BASELINES.get(name) != weighter:
            label, copies = name, 1
            while label in weighters or label in STANDARD_ROWS:
                copies += 1
                label = f"{name} ({copies})"
            weighters[label] = weighter
    return weighters


def _name(model: ModelLike) -> str:
    if not callable(model):
        return Path(model).expanduser().resolve().name if model != "default" else "default"
    method = getattr(model, "provenance", {}).get("method")
    return str(method or getattr(model, "name", None) or getattr(model, "__name__", type(model).__name__))


def _with_folder(model: PathLike) -> str:
    """Enough of a path to tell two bundles of one name apart, and no more, since reports get passed on."""
    return Path(*Path(model).parts[-2:]).as_posix()


def _trained_on(weighter: Weighter, events: Events) -> Array:
    return weighter.trained_on(events) if hasattr(weighter, "trained_on") else np.zeros(len(events), bool)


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
            trained = _trained_on(weighter, events)
            if skip_training_events:
                fresh &= ~trained
            else:
                rows[label]["on_training_events"] |= bool(trained.any())
            if file is not previous and not rows[label]["cautions"] and hasattr(weighter, "cautions"):
                rows[label]["cautions"] = weighter.cautions(events)
        previous = file
        if fresh.any():
            events = events[fresh]
            try:
                comparison.add(events, set_aside)
            except PileupError as error:
                raise PileupError(f"{file.name}: {error}") from None
            sample = sample or edge_statistics(events)
    return rows, sample


def _describe(weighter: Weighter) -> Metrics:
    # The round trip turns any NaN into null.
    provenance = json.loads(json.dumps(getattr(weighter, "provenance", {})), parse_constant=lambda _: None)
    used = provenance.get("used_target_truth", [])
    return {"used_target_truth": used, "on_training_events": False, "cautions": [], "provenance": provenance}


def _notes(metrics: Metrics, source: EventSource) -> list[str]:
    notes = []
    events, left_out = metrics["data"]["events"], metrics["data"]["training_events_left_out"]
    if left_out:
        notes.append(f"{left_out} events that a model was trained on are left out, for all rows alike.")
    if events < _FEW_EVENTS:
        remedy = "events that no model was trained on" if left_out else "more events"
        notes.append(
            f"Too few events{' are left' * bool(left_out)} to compare the rows: only {events}. A figure of under "
            f"{MIN_ENTRIES} jets or events is not given, and the others are rough. Evaluate on {remedy}, some hundreds."
        )
    for label, row in metrics["rows"].items():
        if row.get("on_training_events"):
            notes.append(
                f"{MARK} {label} is evaluated on its training events, since there are no others. This flatters it."
            )
        if row.get("used_target_truth"):
            notes.append(f"{MARK} {label} used the target's truth: {'; '.join(row['used_target_truth'])}.")
        notes += [f"{label}: {caution}" for caution in row.get("cautions", [])]
    if not source.has_truth:
        notes.append(f"Figures that need truth are left out. {redacted(str(source.why_no_truth))}")
    return notes
