# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulate bit error rate against GSNR, with 95% confidence intervals.

Each trial has a new five-path channel, and frames of 1,024 symbols that begin with 128 of
training. Our receivers run on their defaults. The stock ones get a clipper, and at each point the
structure, length, delay, step and clip level that do best. The table is saved after every point.
"""

from argparse import ArgumentParser, Namespace
from typing import Any

from matplotlib.figure import Figure

from .._receivers import RECEIVERS
from ..experiments.constellations import POINTS
from ..experiments.parallel import open_executor
from ..experiments.plots import panels
from ..experiments.receivers import STOCK
from ..experiments.sweep import Setting, measure
from . import arguments
from .arguments import within
from .outputs import Report, format_table, output_paths, staged
from .sweep_table import OUTDATED, Points, Table

SHOWN_COLUMNS = ("receiver", "gsnr_db", "errors", "ber", "ber_low", "ber_high")


def add_arguments(parser: ArgumentParser) -> None:
    def option(name: str, default: Any, meaning: str, **how: Any) -> None:
        shown = " ".join(map(str, default)) if isinstance(default, list) else default
        parser.add_argument(name, default=default, help=f"{meaning}; default: {shown}", **how)

    names = (*RECEIVERS, *STOCK)
    chosen = ["detector", "mccc", "stock-nlms"]
    option("--receivers", chosen, ", ".join(names), choices=names, nargs="+", metavar="NAME")
    option(
        "--gsnr-db",
        [16, 20, 24, 28, 32],
        "levels",
        type=within(-20.0, 100.0),
        nargs="+",
        metavar="DB",
    )
    option("--alpha", 1.5, "of the noise, 2 for Gaussian", type=within(0.5, 2.0))
    option("--constellation", "16qam", ", ".join(POINTS), choices=POINTS, metavar="NAME")
    option("--sps", 1, "samples a symbol", type=within(1, 8))
    option("--num-taps", 15, "of our equalizers", type=within(1, 256))
    option("--frames", 4, "in each trial", type=within(1, 100))
    option("--trials", 20, "for each point", type=within(2, 100_000))
    arguments.add_seed(parser)
    arguments.add_workers(parser)
    arguments.add_output(parser, "NAME.csv and NAME.png")
    parser.add_argument("--resume", action="store_true", help="keep the points in NAME.csv")


def as_rows(points: Points) -> list[dict[str, Any]]:
    return [setting._asdict() | measurement._asdict() for setting, measurement in points.items()]


def plot(points: Points, args: Namespace) -> Figure:
    figure, [axes] = panels(1)
    for receiver in dict.fromkeys(args.receivers):
        own = [
            (s.gsnr_db, m.ber, m.ber_low, m.ber_high)
            for s, m in points.items()
            if s.receiver == receiver
        ]
        levels, rates, lows, highs = zip(*own, strict=True)
        [line] = axes.plot(levels, [rate or None for rate in rates], "o-", label=receiver)
        axes.fill_between(levels, lows, highs, color=line.get_color(), alpha=0.2, linewidth=0)
    title = f"Simulated {args.constellation}, alpha {args.alpha}, with 95% intervals"
    axes.set(title=title, xlabel="GSNR (dB)", ylabel="Bit error rate", yscale="log")
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def run(args: Namespace) -> Report:
    if "detector" in args.receivers and (args.sps > 2 or len(POINTS[args.constellation]) > 128):
        raise ValueError("the detector takes up to 2 sps and 128 points; choose other --receivers")
    table, picture = output_paths(args.output, "sweep", [".csv", ".png"], args.force or args.resume)
    shared = {name: getattr(args, name) for name in Setting._fields[2:] if name != "tuned"}
    wanted = [
        Setting(name, float(level), **shared, tuned="all" if name in STOCK else "none")
        for name in dict.fromkeys(args.receivers)
        for level in sorted(set(args.gsnr_db))
    ]
    sheet = Table.load(table) if args.resume else Table()
    done = sheet.points
    missing = [setting for setting in wanted if setting not in done]
    try:
        with open_executor(args.workers, args.dask) as executor:
            for setting, measurement in zip(missing, measure(executor, missing), strict=True):
                sheet.add(setting, measurement)
                sheet.save(table)
    except KeyboardInterrupt:
        if not done:
            raise
        raise KeyboardInterrupt(f"To go on, add: --resume -o {table}") from None

    points = {setting: done[setting] for setting in wanted}
    with staged([picture]) as [draft]:
        plot(points, args).savefig(draft, dpi=90)
    rows = as_rows(points)
    shown = {name: [row[name] for row in rows] for name in SHOWN_COLUMNS}
    text = f"{format_table(shown)}\n\nTable: {table}\nPlot: {picture}"
    outdated = sum(setting._replace(tuned=OUTDATED) in done for setting in wanted)
    if outdated:
        text += (
            f"\n\nThe table also keeps {outdated} older stock points, marked '{OUTDATED}' as"
            " only those were tuned.\nThey are not shown: their successors are."
        )
    values = {"points": rows, "outdated_points": outdated, "table": table, "plot": picture}
    return Report(values, text)
