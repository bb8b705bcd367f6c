"""`pileup.evaluate`: models beside the baselines, as numbers and as a report."""

import json
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pileup import __version__
from pileup.api.load import load
from pileup.errors import PileupError
from pileup.evaluation.comparison import STANDARD_ROWS, Comparison
from pileup.evaluation.structure import edge_statistics
from pileup.evaluation.tables import MARK, Metrics
from pileup.events import Array, Events, Weighter
from pileup.execution.outputs import PathLike, atomic_folder, refuse_existing
from pileup.execution.progress import progress
from pileup.io.inputs import Entries, EventSource, Inputs, open_events
from pileup.io.layout import LayoutLike
from pileup.physics.baselines import BASELINES

METRICS_VERSION = 1

ModelLike = PathLike | Weighter


def evaluate(
    models: ModelLike | Sequence[ModelLike] | Mapping[str, ModelLike],
    data: Inputs,
    out: PathLike | None = None,
    *,
    jets: bool = True,
    device: str = "auto",
    layout: LayoutLike = None,
    entries: Entries = None,
    overwrite: bool = False,
) -> Metrics:
    """Compare models with PUPPI, SoftKiller, CHS and the truth, and return the figures.

    With `out`, also write them to metrics.json in that folder, beside report.html. Events that any of the models was
    trained on are left out for all rows. `jets=False` skips jets and MET, which take most of the time.
    """
    if out is not None:
        refuse_existing(out, overwrite)
    weighters = _by_label(models, device)
    source = open_events(data, truth=True, generated=jets, layout=layout, entries=entries)
    if any(getattr(weighter, "needs_truth", False) for weighter in weighters.values()):
        source.require_truth("This weighter")
    comparison, rows, sample = _compare(weighters, source, jets, skip_training_events=True)
    if not comparison.n_events:
        comparison, rows, sample = _compare(weighters, source, jets, skip_training_events=False)
    source.close()
    metrics = {
        "format_version": METRICS_VERSION,
        "pileup_version": __version__,
        "data": {
            "files": [_file_name(name) for name in source.names],
            "events": comparison.n_events,
            "training_events_left_out": len(source) - comparison.n_events,
            "pileup_level": round(comparison.pileup_level, 2),
            "has_truth": source.has_truth,
            "references": comparison.references,
            "edge_statistics": sample,
        },
        "rows": {label: rows.get(label, {}) | figures for label, figures in comparison.rows().items()},
    }
    metrics["notes"] = _notes(metrics, source)
    if out is not None:
        from pileup.evaluation.report import render_report

        with atomic_folder(out, overwrite) as folder:
            (folder / "metrics.json").write_text(json.dumps(metrics, indent=1, allow_nan=False) + "\n", "utf-8")
            (folder / "report.html").write_text(render_report(metrics, comparison.example), "utf-8")
    return metrics


def _by_label(models: Any, device: str) -> dict[str, Weighter]:
    """The weighters under distinct labels, less the baselines, which always have their rows."""
    if isinstance(models, Mapping):
        named = [(str(label), model) for label, model in models.items()]
    else:
        listed = models if isinstance(models, list | tuple) else [models]
        names = [_name(model) for model in listed]
        named = [
            (name if callable(model) or names.count(name) == 1 else str(model), model)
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


def _file_name(name: str) -> str:
    """Without the folder or a URL's token, which a report that is passed on should not give away."""
    return Path(name.partition("?")[0]).name


def _trained_on(weighter: Weighter, events: Events) -> Array:
    return weighter.trained_on(events) if hasattr(weighter, "trained_on") else np.zeros(len(events), bool)


def _compare(
    weighters: dict[str, Weighter], source: EventSource, jets: bool, skip_training_events: bool
) -> tuple[Comparison, dict[str, Metrics], Metrics]:
    """The filled comparison, what there is to say of each model, and the B matrix of the first events."""
    comparison, files_seen = Comparison(weighters, jets), set()
    sample: Metrics = {}
    rows = {label: _describe(weighter) for label, weighter in weighters.items()}
    for span in progress(source.spans(), "Evaluating"):
        events = source.read(*span)
        [(file, _, _)] = source.pieces(*span)
        fresh = np.ones(len(events), bool)
        for label, weighter in weighters.items():
            trained = _trained_on(weighter, events)
            if skip_training_events:
                fresh &= ~trained
            else:
                rows[label]["on_training_events"] |= bool(trained.any())
            if file.name not in files_seen and not rows[label]["cautions"] and hasattr(weighter, "cautions"):
                rows[label]["cautions"] = weighter.cautions(events)
        files_seen.add(file.name)
        if fresh.any():
            events = events[fresh]
            try:
                comparison.add(events)
            except PileupError as error:
                raise PileupError(f"{file.name}: {error}") from None
            sample = sample or edge_statistics(events)
    return comparison, rows, sample


def _describe(weighter: Weighter) -> Metrics:
    # The round trip turns any NaN into null.
    provenance = json.loads(json.dumps(getattr(weighter, "provenance", {})), parse_constant=lambda _: None)
    used = provenance.get("used_target_truth", [])
    return {"used_target_truth": used, "on_training_events": False, "cautions": [], "provenance": provenance}


def _notes(metrics: Metrics, source: EventSource) -> list[str]:
    notes = []
    if left_out := metrics["data"]["training_events_left_out"]:
        notes.append(f"{left_out} events that a model was trained on are left out, for all rows alike.")
    for label, row in metrics["rows"].items():
        if row.get("on_training_events"):
            notes.append(
                f"{MARK} {label} is evaluated on its training events, since there are no others. This flatters it."
            )
        if row.get("used_target_truth"):
            notes.append(f"{MARK} {label} used the target's truth: {'; '.join(row['used_target_truth'])}.")
        notes += [f"{label}: {caution}" for caution in row.get("cautions", [])]
    if not source.has_truth:
        shown = (
            "score distributions and generator-level figures"
            if metrics["data"]["references"]
            else "score distributions"
        )
        why = str(source.why_no_truth)
        for name in source.names:
            why = why.replace(f"{name}: ", f"{_file_name(name)}: ")
        notes.append(f"Only {shown} are shown. {why}")
    return notes
