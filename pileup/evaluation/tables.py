"""The tables of the terminal and the report, from the contents of metrics.json."""

from collections.abc import Iterable
from typing import Any, NamedTuple

Metrics = dict[str, Any]

REFERENCES = {"generator": "generator particles", "pileup_free": "the pileup-free event"}
MARK = "†"


class Column(NamedTuple):
    heading: str
    path: tuple[str, ...]  # into a row of the metrics
    digits: int = 3
    scale: float = 1
    best: int = 0  # +1 if more is better, -1 if less is


class Cell(NamedTuple):
    value: str
    error: str = ""
    is_best: bool = False


class Table(NamedTuple):
    title: str
    headings: list[str]
    rows: list[tuple[str, str, list[Cell]]]  # label, kind, cells

    def __str__(self) -> str:
        lines = [["", *self.headings]]
        lines += [[label, *("±".join(filter(None, cell[:2])) for cell in cells)] for label, _, cells in self.rows]
        widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
        text = [
            "  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:], strict=True)]) for line in lines
        ]
        return "\n".join([self.title, *text])


def dig(tree: Any, *path: str) -> Any:
    """The entry at `path`, or None."""
    for key in path:
        tree = tree.get(key) if tree else None
    return tree


def marked(label: str, row: Metrics) -> str:
    """The label, with a mark if the row's figures are flattered."""
    return f"{label} {MARK}" if row.get("used_target_truth") or row.get("on_training_events") else label


def _table(metrics: Metrics, title: str, columns: Iterable[Column]) -> Table | None:
    """Rows and columns without a value are left out."""
    rows, headings = metrics["rows"], []
    cells: dict[str, list[Cell]] = {label: [] for label in rows}
    for column in columns:
        found = {label: dig(row, *column.path) for label, row in rows.items() if _has_value(row, column)}
        if not found:
            continue
        headings.append(column.heading)
        rivals = [column.best * each["value"] for label, each in found.items() if label != "truth"]
        for label in rows:
            value, error = (dig(found, label, key) for key in ("value", "error"))
            texts = ("" if x is None else f"{x * column.scale:z.{column.digits}f}" for x in (value, error))
            is_best = bool(column.best and label != "truth" and label in found and column.best * value == max(rivals))
            cells[label].append(Cell(next(texts) or "–", next(texts), is_best))
    shown = [label for label in rows if any(cell.value != "–" for cell in cells[label])]
    body = [(marked(label, rows[label]), rows[label]["kind"], cells[label]) for label in shown]
    return Table(title, headings, body) if body else None


def _has_value(row: Metrics, column: Column) -> bool:
    return dig(row, *column.path, "value") is not None


def classification(metrics: Metrics, region: str, brief: bool = False) -> Table | None:
    figures = [("AUC", "auc", 1), ("avg. precision", "average_precision", 1), ("bal. accuracy", "balanced_accuracy", 1)]
    figures += [("F1", "f1", 1), ("log loss", "log_loss", -1)]
    if not brief:
        figures += [("accuracy", "accuracy", 1), ("calibration error", "calibration_error", -1)]
    columns = [Column(heading, ("neutrals", region, name), best=best) for heading, name, best in figures]
    return _table(metrics, f"{region.capitalize()} neutrals above 0.5 GeV", columns)


def jet_references(metrics: Metrics) -> list[str]:
    """Those that the events have, the headline's first."""
    return [name for name in REFERENCES if name in metrics["data"]["references"]]


class _Block(NamedTuple):
    """Makes the columns of one reference and region."""

    reference: str
    region: str

    def plain(self, heading: str, figure: str, digits: int = 2, best: int = 0) -> Column:
        return Column(heading, ("physics", *self, figure), digits, best=best)

    def percent(self, heading: str, figure: str, best: int = 0) -> Column:
        return Column(f"{heading} [%]", ("physics", *self, figure), 1, 100, best)

    def with_bias(self, heading: str, figure: str) -> list[Column]:
        return [self.percent(heading, figure, -1), self.percent("bias", f"{figure}_bias")]

    def with_response(self, heading: str, figure: str, response: str) -> list[Column]:
        return [self.plain(f"{heading} [GeV]", figure, 1, -1), self.plain("response", response)]

    def gain(self, figure: str, heading: str = "PUPPI / row") -> Column:
        return Column(heading, ("tuned_puppi_ratio", *self, figure), 2, best=1)


def ratios(metrics: Metrics, reference: str) -> Table | None:
    block = _Block(reference, "central")
    names = {"jet_pt_calibrated": "calibrated jet pT", "jet_mass": "jet mass", "met": "MET"}
    columns = [
        *map(block.gain, names, names.values(), strict=True),
        block.plain("at a MET response of", "met_response"),
    ]
    title = f"Tuned PUPPI's central resolution over each row's, against {REFERENCES[reference]}; above 1 beats PUPPI"
    return _table(metrics, title, columns)


def overview(metrics: Metrics, reference: str) -> Table | None:
    block = _Block(reference, "central")
    columns = [*block.with_bias("raw pT", "jet_pt"), block.percent("calibrated", "jet_pt_calibrated", -1)]
    columns += [block.percent("mass", "jet_mass", -1), *block.with_response("MET", "met", "met_response")]
    return _table(metrics, f"Central resolution, against {REFERENCES[reference]}", columns)


def jet_pt(metrics: Metrics, reference: str, region: str) -> Table | None:
    block = _Block(reference, region)
    columns = [*block.with_bias("raw", "jet_pt"), block.gain("jet_pt")]
    columns += [*block.with_bias("calibrated", "jet_pt_calibrated"), block.gain("jet_pt_calibrated")]
    return _table(metrics, f"pT resolution of {region} jets, against {REFERENCES[reference]}", columns)


def jet_finding(metrics: Metrics, reference: str) -> Table | None:
    columns = []
    for region in "central", "forward":
        block = _Block(reference, region)
        columns += [block.percent(f"{region} efficiency", "efficiency", 1), block.percent("purity", "purity", 1)]
        columns.append(block.plain("pileup jets / event", "pileup_jets", best=-1))
    return _table(metrics, f"Finding jets, against {REFERENCES[reference]}", columns)


def substructure(metrics: Metrics, reference: str, region: str) -> Table | None:
    block, names = _Block(reference, region), {"jet_mass": "mass", "constituents": "constituents"}
    if region == "wide":
        names = {"jet_pt": "raw pT", "soft_drop_mass": "soft-drop mass", "constituents": "constituents"}
    columns = [
        column for figure, name in names.items() for column in (*block.with_bias(name, figure), block.gain(figure))
    ]
    return _table(metrics, f"Resolution of R = {0.8 if region == 'wide' else 0.4} jets in the tracker", columns)


def met(metrics: Metrics, reference: str) -> Table | None:
    columns = []
    for region, name in ("central", "in the tracker"), ("full", "full acceptance"):
        block = _Block(reference, region)
        columns += [*block.with_response(name, "met", "met_response"), block.gain("met")]
    return _table(metrics, f"MET resolution, against {REFERENCES[reference]}", columns)


def recoil(metrics: Metrics, reference: str) -> Table | None:
    block, boson = _Block(reference, "full"), metrics["data"]["boson"]
    columns = [block.plain("response", "recoil_response")]
    for heading, figure in ("u∥", "recoil_parallel"), ("u⊥", "recoil_perpendicular"):
        columns += [block.plain(f"{heading} [GeV]", figure, 1, -1), block.gain(figure)]
    against = REFERENCES.get(reference) or f"the {boson['kind']} in {boson['events']} events"
    return _table(metrics, f"Recoil resolution, against {against}", columns)


def isolation(metrics: Metrics, kind: str) -> Table | None:
    columns = [
        Column("mean [GeV]", ("isolation", kind, "neutral_pt"), 2),
        Column("RMS error [GeV]", ("isolation", kind, "rms_error"), 2, best=-1),
        Column("efficiency [%]", ("isolation", kind, "efficiency"), 1, 100),
    ]
    return _table(metrics, f"Neutral pT around isolated {kind}", columns)


def summary(metrics: Metrics) -> str:
    """What the terminal shows."""
    data, references = metrics["data"], jet_references(metrics)
    tables = [classification(metrics, "central", brief=True), *(overview(metrics, each) for each in references[:1])]
    tables += [ratios(metrics, each) for each in references[::-1]]
    tables += [recoil(metrics, "boson")] if data["boson"] else []
    return "\n\n".join(
        str(part)
        for part in (f"{data['events']} events, {pileup_level(metrics)}", *tables, "\n".join(metrics["notes"]))
        if part
    )


def pileup_level(metrics: Metrics) -> str:
    counted = "vertices" if metrics["data"]["pileup_from"] == "vertices" else "pileup collisions"
    return f"about {metrics['data']['pileup_level']:.0f} {counted} each"
