"""Jet and MET figures of many sets of weights on the same events, as plain numbers."""

from collections.abc import Sequence
from functools import cached_property

from pileup.errors import PileupError, unknown_name
from pileup.evaluation import tuning
from pileup.evaluation.bootstrap import Bootstrap
from pileup.evaluation.isolated import Isolated, worth_setting_aside
from pileup.evaluation.isolation import IsolationCones, overall_isolation
from pileup.evaluation.jet_tally import RESOLUTIONS, JetTally, Measurement
from pileup.evaluation.residuals import References, event_labels
from pileup.events import Array, Events, Weights
from pileup.physics.puppi import Puppi

_SUFFIXES = {"pileup_free": "", "generator": "_gen", "boson": "_boson"}


class JetScorer:
    """Clusters the references, and scans PUPPI, only once.

    Names are those of metrics.json, such as "jet_pt" and "jet_mass_bias", for central jets against the pileup-free
    event. "_gen" or "_boson" at the end names another reference; "forward_", "full_" or "wide_" at the start another
    region, and "leptons_" or "photons_" their isolation. `isolated` is as in `pileup.evaluate`.
    """

    def __init__(self, events: Events, forward: bool = False, wide: bool = False, isolated: bool | None = None) -> None:
        if events.truth is None and events.generated is None:
            raise PileupError("Jets need a reference, and these events have neither truth nor generator particles.")
        self.events = events
        objects = Isolated.find(events, worth_setting_aside(events) if isolated is None else isolated)
        labels = event_labels(events)
        self._references = References(objects, labels, ["central", *["forward"] * forward, *["wide"] * wide])
        self._cones = IsolationCones(objects, labels)
        self._nominal = Bootstrap(len(events), replicas=0)

    def __call__(self, weight: Array, factor: Array | None = None) -> dict[str, float]:
        """The figures for one weight per particle. A `factor` takes its place against the generator and a boson."""
        tally = JetTally()
        tally.add_weights(self._references, Weights(weight, weight, factor))
        return _numbers(self._measure(tally)) | overall_isolation(self._cones.measure(weight), self._nominal)

    @property
    def puppi(self) -> dict[str, float]:
        """The figures of PUPPI with the best cone and cut for each."""
        return _numbers(self._tuned)

    def ratios(self, figures: dict[str, float]) -> dict[str, float]:
        """Tuned PUPPI's resolutions over those in `figures`. Above 1 is better than PUPPI."""
        names, puppi = (
            [_key(each, each.name) for each in self._tuned if each.name in RESOLUTIONS[each.region]],
            self.puppi,
        )
        return {name: puppi[name] / figures[name] if figures[name] else float("inf") for name in names}

    def tuned_puppi(self, figure: str = "jet_pt") -> Puppi:
        """The PUPPI that makes one resolution smallest on these events."""
        settings = {_key(each, each.name): each.setting for each in self._tuned}
        if figure not in settings:
            raise unknown_name("figure", figure, settings)
        return tuning.puppi_with(**{part: tuning.SETTINGS[part][i] for part, i in settings[figure].items()})

    @cached_property
    def _tuned(self) -> list[Measurement]:
        tally = JetTally()
        tally.add_scan(self._references)
        return self._measure(tally)

    def _measure(self, tally: JetTally) -> list[Measurement]:
        names = [name for name in _SUFFIXES if name != "boson" or tally.probe(self._nominal)]
        return list(tally.measurements(self._nominal, names))


def _key(measurement: Measurement, figure: str) -> str:
    prefix = "" if measurement.region == "central" else f"{measurement.region}_"
    return prefix + figure + _SUFFIXES[measurement.reference]


def _numbers(measurements: Sequence[Measurement]) -> dict[str, float]:
    return {_key(each, name): float(vector[0]) for each in measurements for name, vector in each.figures.items()}
