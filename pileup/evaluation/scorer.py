"""Jet and MET figures of many sets of weights on the same events, as plain numbers."""

from functools import cached_property

from pileup.errors import PileupError, unknown_name
from pileup.evaluation import tuning
from pileup.evaluation.bootstrap import Bootstrap, group_of
from pileup.evaluation.jet_tally import RESOLUTIONS, JetTally, Measurement
from pileup.evaluation.residuals import REGIONS, References
from pileup.events import Array, Events
from pileup.physics.puppi import Puppi


class JetScorer:
    """Clusters the references, and scans PUPPI, only once.

    Names are those of metrics.json, such as "jet_pt" and "jet_mass_bias", for central jets against the pileup-free
    event. "_gen" at the end means against generator particles; "forward_" and "full_" at the start name the region.
    """

    def __init__(self, events: Events, forward: bool = False) -> None:
        if events.truth is None and events.generated is None:
            raise PileupError("Jets need a reference, and these events have neither truth nor generator particles.")
        self.events = events
        self._regions = tuple(REGIONS) if forward else ("central",)
        self._references = References(events, group_of(0, len(events)), self._regions)
        self._nominal = Bootstrap(len(events), replicas=0)

    def __call__(self, weight: Array) -> dict[str, float]:
        """The figures for one weight per particle."""
        tally = JetTally()
        for region in self._regions:
            tally.add(region, self._references.compare(weight, region))
        return _numbers(list(tally.measurements(self._nominal)))

    @property
    def puppi(self) -> dict[str, float]:
        """The figures of PUPPI with the best cuts for each."""
        return _numbers(self._tuned)

    def ratios(self, figures: dict[str, float]) -> dict[str, float]:
        """Tuned PUPPI's resolutions over those in `figures`. Above 1 is better than PUPPI."""
        names = [_key(each, each.name) for each in self._tuned if each.name in RESOLUTIONS[each.region]]
        return {name: self.puppi[name] / figures[name] if figures[name] else float("inf") for name in names}

    def tuned_puppi(self, figure: str = "jet_pt") -> Puppi:
        """The PUPPI that makes one resolution smallest on these events."""
        settings = {_key(each, each.name): each.setting for each in self._tuned}
        if figure not in settings:
            raise unknown_name("figure", figure, settings)
        return tuning.puppi_with(**{region: tuning.SETTINGS[region][i] for region, i in settings[figure].items()})

    @cached_property
    def _tuned(self) -> list[Measurement]:
        tally = JetTally()
        for region, index, weight in tuning.scan(self.events, self._regions):
            tally.add(region, self._references.compare(weight, region), index)
        return list(tally.measurements(self._nominal))


def _key(measurement: Measurement, figure: str) -> str:
    prefix = "" if measurement.region == "central" else f"{measurement.region}_"
    return prefix + figure + ("_gen" if measurement.reference == "generator" else "")


def _numbers(measurements: list[Measurement]) -> dict[str, float]:
    return {_key(each, name): float(vector[0]) for each in measurements for name, vector in each.figures.items()}
