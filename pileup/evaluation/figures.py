"""Which figures the report has, section by section, and the name of each one's PDF."""

from collections.abc import Iterator, Sequence
from functools import cached_property

from pileup.evaluation import plots
from pileup.evaluation.canvas import Canvas
from pileup.evaluation.profile_plots import Panel, gains, profile
from pileup.evaluation.row_styles import Path
from pileup.evaluation.tables import REFERENCES, Metrics, jet_references

Figures = Iterator[tuple[str, Canvas | None]]

PT = r"$p_\mathrm{T}$"
_NOT_FOR_JETS = "chs", "puppi-nolep", "cms-puppi-nolep"  # chs-area stands for chs
_NOT_FOR_MET = ("chs-area",)


def _gain(paths: Sequence[Path]) -> Panel:
    return Panel([("tuned_puppi_ratio", *path[1:]) for path in paths], "PUPPI / row", level=1)


class Catalogue:
    def __init__(self, metrics: Metrics) -> None:
        self.metrics = metrics

    @cached_property
    def _pileup(self) -> str:
        from_file = self.metrics["data"]["pileup_from"] == "vertices"
        return "Reconstructed vertices" if from_file else "Pileup collisions, from tracks"

    def _jet_title(self, reference: str, region: str) -> str:
        kind = {"central": "Central jets", "forward": "Forward jets", "wide": "R = 0.8 jets", "all": "Jets"}[region]
        return f"{kind}, against {REFERENCES[reference]}"

    def _jets(self, reference: str, region: str, figure: str, variable: str, panel: Panel) -> Figures:
        """A jet figure against a variable. Against |η|, forward jets continue the central ones."""
        region, regions = ("all", ["central", "forward"]) if variable == "eta" else (region, [region])
        paths = [("physics", reference, each, figure) for each in regions]
        panels = [panel._replace(paths=paths), *([_gain(paths)] if "resolution" in panel.name else [])]
        jet = "Calibrated" if figure == "purity" else "Reference"
        name = {"pt": f"{jet} jet {PT} [GeV]", "eta": rf"{jet} jet $|\eta|$", "pileup": self._pileup}[variable]
        canvas = profile(self.metrics, panels, variable, name, self._jet_title(reference, region), _NOT_FOR_JETS)
        yield f"{reference}_{region}_{figure}_by_{variable}", canvas

    def _histogram(self, reference: str, region: str, figure: str, kind: str, name: str) -> Figures:
        path, title = ("physics", reference, region, figure, kind), self._jet_title(reference, region)
        yield "_".join(path[1:]), plots.distribution(self.metrics, path, name, title, _NOT_FOR_JETS)

    def _with_response(self, path: Path, response: str, variable: str, name: str, names: tuple[str, str]) -> Figures:
        """A resolution of summed momentum, which is never shown without its response."""
        panels = [Panel([path], f"{names[0]} resolution [GeV]"), _gain([path])]
        panels.append(Panel([(*path[:-1], response)], "Response", level=1, most=2))
        canvas = profile(self.metrics, panels, variable, name, names[1], _NOT_FOR_MET)
        yield "_".join((*path[1:], "by", variable)), canvas

    def summary(self) -> Figures:
        for reference in jet_references(self.metrics):
            yield f"{reference}_gains", gains(self.metrics, reference, f"Against {REFERENCES[reference]}")

    def jet_pt(self, reference: str) -> Figures:
        for figure, state in ("jet_pt", "Raw"), ("jet_pt_calibrated", "Calibrated"):
            response = Panel((), f"{state} {PT} response", plus=1, level=1)
            resolution = Panel((), f"{state} {PT} resolution [%]")
            for name, panel in (f"{figure}_bias", response), (figure, resolution):
                for variable in "pt", "eta":
                    yield from self._jets(reference, "central", name, variable, panel)
            yield from self._histogram(reference, "central", figure, "distribution", f"{state} {PT} / reference {PT}")
        for region, variable in ("central", "pileup"), ("forward", "pt"):
            yield from self._jets(reference, region, "jet_pt_calibrated", variable, resolution)

    def jet_finding(self, reference: str) -> Figures:
        for figure in "efficiency", "purity":
            for variable in "pt", "eta":
                panel = Panel((), figure.capitalize(), level=1, most=1)
                yield from self._jets(reference, "central", figure, variable, panel)
        for region in "central", "forward":
            yield from self._jets(reference, region, "pileup_jets", "pileup", Panel((), "Pileup jets per event"))

    def substructure(self, reference: str) -> Figures:
        yield from self._histogram(reference, "central", "jet_mass", "spectrum", "Jet mass [GeV]")
        for variable in "pt", "pileup":
            yield from self._jets(reference, "central", "jet_mass", variable, Panel((), "Mass resolution [%]"))
        yield from self._histogram(reference, "wide", "soft_drop_mass", "spectrum", "Soft-drop mass [GeV]")
        yield from self._jets(reference, "wide", "soft_drop_mass", "pt", Panel((), "Soft-drop mass resolution [%]"))
        yield from self._histogram(reference, "central", "constituents", "spectrum", "Constituents, weighted")

    def met(self, reference: str) -> Figures:
        for region, variable, name in (
            ("central", "pileup", self._pileup),
            ("full", "pileup", self._pileup),
            ("full", "pt", "Reference MET [GeV]"),
        ):
            where = "In the tracker" if region == "central" else "Full acceptance"
            names = "MET", f"{where}, against {REFERENCES[reference]}"
            yield from self._with_response(("physics", reference, region, "met"), "met_response", variable, name, names)

    def recoil(self, reference: str) -> Figures:
        block, boson = ("physics", reference, "full"), self.metrics["data"]["boson"]
        title = f"Recoil against {'the ' + boson['kind'] if reference == 'boson' else REFERENCES[reference]}"
        q_t = r"$q_\mathrm{T}$"
        response = Panel([(*block, "recoil_response")], "Recoil response", level=1, most=2)
        canvas = profile(self.metrics, [response], "pt", f"{q_t} [GeV]", title, _NOT_FOR_MET)
        yield f"{reference}_full_recoil_response_by_pt", canvas
        for direction, symbol in ("parallel", r"$u_\parallel$"), ("perpendicular", r"$u_\perp$"):
            path = *block, f"recoil_{direction}"
            for variable, name in ("pt", f"{q_t} [GeV]"), ("pileup", self._pileup):
                yield from self._with_response(path, "recoil_response", variable, name, (symbol, title))
            name = f"{symbol} / response{f' − {q_t}' * (direction == 'parallel')} [GeV]"
            canvas = plots.distribution(self.metrics, (*path, "distribution"), name, title, _NOT_FOR_MET)
            yield "_".join((*path[1:], "distribution")), canvas

    def isolation(self) -> Figures:
        for kind in "leptons", "photons":
            block, title = ("isolation", kind), f"Around isolated {kind}"
            name = rf"Neutral {PT} within $\Delta R$ < 0.4, relative"
            path = *block, "neutral_pt", "distribution"
            yield f"isolation_{kind}_distribution", plots.distribution(self.metrics, path, name, title, log=True)
            for panel in (
                Panel([(*block, "neutral_pt")], f"Mean neutral {PT} [GeV]"),
                Panel([(*block, "efficiency")], "Efficiency of neutral isolation", level=1, most=1),
            ):
                canvas = profile(self.metrics, [panel], "pileup", self._pileup, title)
                yield "_".join((*panel.paths[0], "by_pileup")), canvas

    def pileup_alone(self) -> Figures:
        yield from self._jets("pileup_free", "central", "jet_pt", "pt", Panel((), f"Raw {PT} resolution [%]"))
        yield from self._jets("pileup_free", "central", "jet_mass", "pt", Panel((), "Mass resolution [%]"))
        path = "physics", "pileup_free", "central", "met"
        names = "MET", f"In the tracker, against {REFERENCES['pileup_free']}"
        yield from self._with_response(path, "met_response", "pileup", self._pileup, names)

    def classification(self) -> Figures:
        yield "roc", plots.roc(self.metrics, "central")
        yield "score_calibration", plots.calibration(self.metrics, "score", "LC fraction")
        yield "weight_calibration", plots.calibration(self.metrics, "weight", "True LC share of the energy")
        for variable, name in ("pt", f"Neutral {PT} [GeV]"), ("eta", r"Neutral $|\eta|$"), ("pileup", self._pileup):
            regions = ("central", "forward") if variable == "eta" else ("central",)
            panel = Panel([("neutrals", region, "auc") for region in regions], "AUC", level=0.5, most=1)
            title = "Neutrals" if variable == "eta" else "Central neutrals"
            yield f"auc_by_{variable}", profile(self.metrics, [panel], variable, name, title, _NOT_FOR_JETS)
