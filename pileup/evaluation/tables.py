"""The tables of the terminal and the report, from the contents of metrics.json."""

from collections.abc import Iterable
from typing import Any, NamedTuple

Metrics = dict[str, Any]

REFERENCES = {"pileup_free": "the pileup-free event", "generator": "generator particles"}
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
        text = ["  ".join([line[0].ljust(widths[0]), *map(str.rjust, line[1:], widths[1:])]) for line in lines]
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


def ratios(metrics: Metrics) -> Table | None:
    figures = [("jet pT", "jet_pt"), ("mass", "jet_mass"), ("MET", "met")]
    columns = [
        Column(heading + suffix, ("tuned_puppi_ratio", reference, "central", name), 2, best=1)
        for reference, suffix in (("pileup_free", ""), ("generator", " (gen)"))
        for heading, name in figures
    ]
    return _table(metrics, "Tuned PUPPI's central resolution over each row's; above 1 beats PUPPI", columns)


def _jet_columns(block: tuple[str, ...], brief: bool) -> list[Column]:
    columns = [
        Column("jet pT [%]", (*block, "jet_pt"), 1, 100, -1),
        Column("pT bias [%]", (*block, "jet_pt_bias"), 1, 100),
        Column("mass [%]", (*block, "jet_mass"), 1, 100, -1),
        Column("mass bias [%]", (*block, "jet_mass_bias"), 1, 100),
        Column("MET [GeV]", (*block, "met"), 1, best=-1),
    ]
    counts = [Column("matched [%]", (*block, "matched"), 1, 100), Column("pileup jets", (*block, "pileup_jets"), 2)]
    return columns if brief else columns + counts


def jets(metrics: Metrics, reference: str, region: str, brief: bool = False) -> Table | None:
    columns = _jet_columns(("physics", reference, region), brief)
    if region == "forward":
        columns.append(Column("pT: PUPPI / row", ("tuned_puppi_ratio", reference, region, "jet_pt"), 2, best=1))
    return _table(metrics, f"{region.capitalize()} resolution and bias, against {REFERENCES[reference]}", columns)


def full_acceptance(metrics: Metrics, reference: str) -> Table | None:
    block = ("physics", reference, "full")
    columns = [
        Column("MET [GeV]", (*block, "met"), 1, best=-1),
        Column("MET: PUPPI / row", ("tuned_puppi_ratio", reference, "full", "met"), 2, best=1),
        Column("recoil response", (*block, "recoil_response")),
        Column("parallel [GeV]", (*block, "recoil_parallel"), 1, best=-1),
        Column("perpendicular [GeV]", (*block, "recoil_perpendicular"), 1, best=-1),
    ]
    return _table(metrics, f"Full-acceptance MET, against {REFERENCES[reference]}", columns)


def summary(metrics: Metrics) -> str:
    """What the terminal shows."""
    central = [
        jets(metrics, reference, "central", brief=True)
        for reference in metrics["data"]["references"][:1]
        if reference in REFERENCES
    ]
    tables = [classification(metrics, "central", brief=True), *central, ratios(metrics)]
    heading = f"{metrics['data']['events']} events, about {metrics['data']['pileup_level']:.0f} pileup collisions each"
    return "\n\n".join(str(part) for part in (heading, *tables, "\n".join(metrics["notes"])) if part)
