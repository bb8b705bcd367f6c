"""What a job has to tell the user. Chunks and workers gather it, and it is told once."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from pileup.events import Events
from pileup.execution.progress import log
from pileup.execution.shards import digest


@dataclass(frozen=True)
class Count:
    """Adds up over a job, and is told at its end."""

    text: str
    number: int


@dataclass(frozen=True)
class Caution:
    """About a model. Others that differ only in their figures are not told, not even by later calls."""

    text: str
    model: str


Notices = Sequence[str | Count | Caution]

_cautions_told: set[str] = set()


def count_unmeasured(events: Events) -> Count:
    text = "Particles with a NaN, infinite or impossible momentum, which get weight 0"
    return Count(text, int(events.unmeasured.sum()))


def tell_once(notices: Iterable[Notices], inputs: object) -> None:
    """Cautions are told anew for other `inputs`, which should be the same for all events in memory."""
    told, totals, subject = set[str](), Counter[str](), digest(inputs)
    for notice in (notice for group in notices for notice in group):
        if isinstance(notice, Count):
            totals[notice.text] += notice.number
        elif isinstance(notice, Caution):
            _warn(notice.text, digest(subject, notice.model, re.sub(r"[\d.]", "", notice.text)), _cautions_told)
        else:
            _warn(notice, notice, told)
    for text, number in (+totals).items():
        log.warning("%s: %s.", text, f"{number:,}")


def _warn(text: str, key: str, told: set[str]) -> None:
    if key not in told:
        told.add(key)
        log.warning("%s", text)
