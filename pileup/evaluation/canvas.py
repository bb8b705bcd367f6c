"""The sheet that one figure is drawn on, and its two forms: a PDF for papers and a PNG for the report."""

import base64
import io
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, Literal

import matplotlib.style
import mplhep
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, LogLocator, MaxNLocator, NullLocator

_WIDTH, _HEIGHT = 4.8, 4.5  # inches, like all lengths here
_LEFT, _RIGHT, _BOTTOM, _GAP = 0.75, 0.15, 0.5, 0.1
_TITLE, _LEGEND_ROW = 0.32, 0.18
_STYLE = {
    **dict.fromkeys(("font.size", "axes.labelsize"), 11),
    **dict.fromkeys(("xtick.labelsize", "ytick.labelsize", "axes.titlesize", "legend.fontsize"), 9.5),
    **dict.fromkeys(("xtick.major.size", "ytick.major.size"), 5),
    **dict.fromkeys(("xtick.major.pad", "ytick.major.pad"), 4),
    **dict.fromkeys(("xtick.minor.visible", "ytick.minor.visible"), False),  # they would double the drawing time
    "axes.linewidth": 0.9,
    "axes.formatter.use_mathtext": False,
    "axes.formatter.useoffset": False,
    "axes.titlelocation": "left",
    "axes.titlepad": 4,
    "axes.titley": 1.0,  # spares matplotlib a search for the place
    "savefig.bbox": None,
    "text.parse_math": False,  # rows' labels are users' text
}


@contextmanager
def paper_style() -> Iterator[None]:
    with matplotlib.style.context([mplhep.style.CMS, _STYLE]):
        yield


class Canvas:
    """A grid of panels under one legend. `heights` are the relative heights of its rows."""

    def __init__(
        self,
        legend: Sequence[Any],
        title: str = "",
        heights: Sequence[float] = (1,),
        columns: int = 1,
        wide: bool = False,
    ) -> None:
        self.wide = wide
        width = _WIDTH * (2 if wide else 1)
        self._width, self.figure = width, Figure((width, _HEIGHT))
        longest = max((len(handle.get_label()) for handle in legend), default=1)
        per_row = max(int((width - _LEFT) / (0.45 + 0.068 * longest)), 1)
        top = _HEIGHT - _TITLE - _LEGEND_ROW * -(-len(legend) // per_row)
        unit, step = (top - _BOTTOM + _GAP) / sum(heights), (width - _LEFT - _RIGHT + _GAP) / columns
        self.panels: list[Axes] = []
        for height in heights:
            top -= height * unit
            for column in range(columns):
                box = (_LEFT + column * step) / width, (top + _GAP) / _HEIGHT
                self.panels.append(
                    self.figure.add_axes((*box, (step - _GAP) / width, (height * unit - _GAP) / _HEIGHT))
                )
                self.panels[-1].tick_params(labelbottom=top < _BOTTOM, labelleft=column == 0)
                self.panels[-1].yaxis.set_major_locator(
                    MaxNLocator(6 if height * unit > 1.3 else 3, steps=[1, 2, 2.5, 5])
                )
        self.panels[0].set_title(title, parse_math=True, color="#555555")
        if legend:
            spacing: dict[str, Any] = {
                "columnspacing": 0.9,
                "handlelength": 1.6,
                "handletextpad": 0.4,
                "labelspacing": 0.25,
            }
            place: dict[str, Any] = {
                "loc": "upper left",
                "bbox_to_anchor": (_LEFT / width, 0.99),
                "borderaxespad": 0,
                "borderpad": 0,
            }
            self.figure.legend(legend, [each.get_label() for each in legend], ncols=per_row, **place, **spacing)

    def label(self, ax: Axes, x: str = "", y: str = "", small: bool = False) -> None:
        """Name the axes, at fixed places so that they line up and need no measuring."""
        box = ax.get_position()
        ax.set_xlabel(x, parse_math=True)
        ax.xaxis.set_label_coords(box.x1, box.y0 - 0.26 / _HEIGHT, self.figure.transFigure)
        ax.set_ylabel(y, parse_math=True, loc="center" if small else "top", fontsize=8.5 if small else None)
        height = (box.y0 + box.y1) / 2 if small else box.y1
        ax.yaxis.set_label_coords(box.x0 - 0.46 / self._width, height, self.figure.transFigure)

    def save(self, pdf: Path) -> str:
        """Write the PDF, and return the PNG in base64."""
        self.figure.savefig(pdf, format="pdf", metadata={"CreationDate": None})
        buffer = io.BytesIO()
        self.figure.savefig(buffer, format="png", dpi=125, facecolor="white", pil_kwargs={"compress_level": 2})
        return base64.b64encode(buffer.getvalue()).decode()


def log_axis(ax: Axes, which: Literal["x", "y"], low: float, high: float) -> None:
    """Logarithmic, with plain numbers at the ticks."""
    ax.set(**{f"{which}scale": "log", f"{which}lim": (low, high)})
    axis, span = getattr(ax, f"{which}axis"), high / low
    steps = (
        (1,) if span > 500 else (1, 2, 5) if span > 20 else (1, 2, 3, 5, 7) if span > 4 else (1, 1.5, 2, 3, 4, 5, 6, 8)
    )
    axis.set_major_locator(LogLocator(subs=steps, numticks=20))
    axis.set_major_formatter(FuncFormatter(lambda value, _: f"{value:g}"))
    axis.set_minor_locator(NullLocator())
