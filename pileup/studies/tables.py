"""Tables as text, for the terminal, Markdown and LaTeX."""

import re
from typing import NamedTuple

import numpy as np

from pileup.studies.metrics import response_of
from pileup.studies.results import Spread, Summary

_PERCENTAGES = ("accuracy", "f1")
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "->": r"$\to$",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
    "†": r"$^\dagger$",
    "[": "{[}",
} | {character: f"\\{character}" for character in "&%$#_{}"}


class Text(NamedTuple):
    caption: str
    lines: list[list[str]]  # the first is the header


def unit(metric: str) -> int:
    return 100 if metric.endswith(_PERCENTAGES) else 1


def _format(spread: Spread, metric: str, sign: str = "") -> str:
    digits = 1 if unit(metric) == 100 else 3
    mean, error = (value * unit(metric) for value in spread)
    if np.isnan(mean):  # too few jets to measure
        return "–"
    return f"{mean:{sign}.{digits}f}" + ("" if np.isnan(error) else f" ± {error:.{digits}f}")


def texts(summary: Summary) -> list[Text]:
    """The scores, and the gains of those methods whose base is in the table."""
    table, tasks = summary.table, summary.table.tasks
    headings = [summary.heading(task) for task in tasks]
    names = {method: method + " †" * summary.marked(method) for method in table.methods}

    response = response_of(table.metric)

    def score(method: str, task: str) -> str:
        theirs = summary.published(method, task)
        ours = _format(Spread.of(summary.values(method, task)), table.metric)
        if response:
            ours += f" at {summary.values(method, task, response).mean():.2f}"
        return ours if theirs is None else f"{ours} ({theirs:.1f})"

    scores = [[name, *(score(method, task) for task in tasks)] for method, name in names.items()]
    for metric in table.statistics:
        scores.append([metric, *(f"{summary.values(table.methods[0], task, metric).mean():.3f}" for task in tasks)])
    gains = [
        [name, base, *(_format(gain, table.metric, "+") for task in tasks if (gain := summary.gain(method, task)))]
        for method, name in names.items()
        if (base := summary.base(method))
    ]
    caption = f"{table.title}: {table.metric}{' in %' * (unit(table.metric) == 100)}, mean ± standard deviation"
    caption += f" over {table.seeds} seed{'s' * (table.seeds != 1)}."
    if response:
        caption += f" Each is at its mean {response}."
    if any(summary.published(method, task) for method in names for task in tasks):
        caption += " Published values are in brackets."
    if any(map(summary.marked, names)):
        caption += " † used target labels."
    made = [Text(caption, [["method", *headings], *scores])]
    if gains:
        caption = f"{table.title}: gain over the base, paired by seed, ± standard error."
        made.append(Text(caption, [["method", "base", *headings], *gains]))
    return made


def terminal(text: Text) -> str:
    widths = [max(map(len, column)) for column in zip(*text.lines, strict=True)]
    lines = ("   ".join(map(str.ljust, line, widths, strict=True)).rstrip() for line in text.lines)
    return "\n".join([text.caption, "", *lines, ""])


def markdown(text: Text) -> str:
    def plain(words: str) -> str:
        return re.sub(r"([\\|<\[*`&])", r"\\\1", " ".join(words.split()))

    header, *body = ([plain(cell) for cell in line] for line in text.lines)
    lines = (f"| {' | '.join(line)} |" for line in (header, ["---"] * len(header), *body))
    return "\n".join([plain(text.caption), "", *lines, ""])


def latex(text: Text) -> str:
    """Needs the booktabs package."""

    def plain(words: str) -> str:
        return re.sub("|".join(map(re.escape, _LATEX)), lambda match: _LATEX[match[0]], words)

    header, *body = (" & ".join(map(plain, line)) + r" \\" for line in text.lines)
    tabular = [rf"\begin{{tabular}}{{l{'r' * (len(text.lines[0]) - 1)}}}", r"\toprule", header, r"\midrule", *body]
    opening = [r"\begin{table}", r"\centering", rf"\caption{{{plain(text.caption)}}}"]
    return "\n".join([*opening, *tabular, r"\bottomrule", r"\end{tabular}", r"\end{table}", ""])
