# SPDX-License-Identifier: GPL-3.0-or-later
"""The kinds of plot that the commands share."""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from numpy.typing import ArrayLike, NDArray

SHOWN_SYMBOLS = 6000


def constellation_grid(title: str, rows: Mapping[str, Mapping[str, NDArray[Any]]]) -> Figure:
    """Labelled rows of labelled panels. Each panel is scaled to the bulk of its symbols."""
    columns = max(map(len, rows.values()))
    side = max(1.9, 7 / columns)
    figure = Figure(figsize=(side * columns, side * len(rows) + 0.7), layout="constrained")
    for number, (row_label, panels) in enumerate(rows.items()):
        for column, (label, symbols) in enumerate(panels.items()):
            axes = figure.add_subplot(len(rows), columns, number * columns + column + 1)
            shown = symbols.ravel()[:: max(symbols.size // SHOWN_SYMBOLS, 1)]
            shown = np.unique(shown[np.isfinite(shown)])
            reach = 1.3 * np.quantile(np.abs(shown), 0.9) if shown.any() else 1
            size = 6 if len(shown) < 300 else 1.2
            axes.plot(shown.real, shown.imag, ".", markersize=size, alpha=0.5)
            axes.set(xlim=(-reach, reach), ylim=(-reach, reach), xticks=[], yticks=[], aspect=1)
            axes.set_title(label, fontsize=10)
            axes.set_ylabel("" if column else row_label)
    figure.suptitle(title, parse_math=False)
    return figure


def panels(count: int) -> tuple[Figure, list[Any]]:
    figure = Figure(figsize=(1 + 5.5 * count, 4.2), layout="constrained")
    return figure, list(figure.subplots(1, count, squeeze=False)[0])


def draw_curves(axes: Any, x: ArrayLike, curves: Mapping[str, ArrayLike], **labels: str) -> None:
    for (name, y), marker in zip(curves.items(), itertools.cycle("os^vDx+*")):
        axes.plot(x, y, marker=marker, markersize=4, linewidth=1.2, label=name)
    axes.set(**labels)
    axes.grid(alpha=0.3)
    axes.legend(fontsize=8, loc="center left", bbox_to_anchor=(1, 0.5))
