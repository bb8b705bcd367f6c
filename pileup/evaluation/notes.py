"""What a reader must know before trusting the figures."""

from collections.abc import Iterator

from pileup.evaluation.bootstrap import MIN_ENTRIES
from pileup.evaluation.tables import MARK, Metrics
from pileup.io.inputs import EventSource
from pileup.io.redaction import redacted

_FEW_EVENTS, _FEW_FOR_TUNING = 50, 300


def notes(metrics: Metrics, source: EventSource) -> Iterator[str]:
    events, left_out = metrics["data"]["events"], metrics["data"]["training_events_left_out"]
    if left_out:
        yield f"{left_out} events that a model was trained on are left out, for all rows alike."
    if events < _FEW_EVENTS:
        remedy = "events that no model was trained on" if left_out else "events"
        yield (
            f"Too few events{' are left' * bool(left_out)} to compare the rows: only {events}. Figures that rest on "
            f"under {MIN_ENTRIES} jets or events are missing, and the others are rough. Use some hundreds of {remedy}."
        )
    elif events < _FEW_FOR_TUNING and metrics["data"]["references"]:
        yield f"PUPPI is tuned on these {events} events. On so few it also fits their noise, which flatters it."
    if unmeasured := metrics["data"]["unmeasured_particles"]:
        yield f"Particles with a NaN, infinite or impossible momentum get weight 0. There are {unmeasured}."
    for label, row in metrics["rows"].items():
        if row.get("on_training_events"):
            yield f"{MARK} {label} is evaluated on its training events, since there are no others. This flatters it."
        if row.get("used_target_truth"):
            yield f"{MARK} {label} used the target's truth: {'; '.join(row['used_target_truth'])}."
        yield from (f"{label}: {caution}" for caution in row.get("cautions", []))
    for needed, why_not in ("truth", source.why_no_truth), ("generator particles", source.why_no_generated):
        if why_not:
            yield f"Figures that need {needed} are left out. {redacted(why_not)}"
