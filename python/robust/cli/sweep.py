# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulate bit error rate against GSNR, with 95% confidence intervals.

Each trial has a new five-path channel, and frames of 1,024 symbols that begin with 128 of
training. Our receivers run on their defaults. The stock ones get a clipper, and at each point the
structure, length, delay, step and clip level that do best. The table is saved after every point.
"""

import csv
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any, get_type_hints

from matplotlib.figure import Figure

from .._receivers import RECEIVERS
from ..experiments.constellations import POINTS
from ..experiments.parallel import open_executor
from ..experiments.plots import panels
from ..experiments.receivers import STOCK
from ..experiments.sweep import Measurement, Setting, measure
from . import arguments
from .arguments import within
from .outputs import Report, format_table, output_paths, staged

Points = dict[Setting, Measurement]
TUNING_COLUMNS = ["tuned", "stock_tuning"]
FIRST_COLUMNS = [
    name for name in Setting._fields + Measurement._fields if name not in TUNING_COLUMNS
]
COLUMNS = FIRST_COLUMNS + TUNING_COLUMNS
SHOWN_COLUMNS = ("receiver", "gsnr_db", "errors", "ber", "ber_low", "ber_high")
OUTDATED = "step and clip"
"""What was tuned of a stock receiver in a table with only FIRST_COLUMNS."""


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


def load(path: Path) -> Points:
    def parse(kind: Any, row: dict[str, str]) -> Any:
        row = {"tuned": OUTDATED if row["receiver"] in STOCK else "none", "stock_tuning": ""} | row
        return kind(*(convert(row[name]) for name, convert in get_type_hints(kind).items()))

    with path.open(newline="", encoding="utf-8-sig") as file:
        reader = csv.DictReader(file)
        if reader.fieldnames not in (COLUMNS, FIRST_COLUMNS):
            raise ValueError(f"cannot resume: {path} does not have a sweep's columns")
        try:
            return {
                parse(Setting, row): parse(Measurement, row) for row in reader if any(row.values())
            }
        except (TypeError, ValueError) as error:
            raise ValueError(f"cannot resume: line {reader.line_num} of {path}: {error}") from error


def save(points: Points, path: Path) -> None:
    with staged([path]) as [draft], draft.open("w", newline="", encoding="utf-8") as file:
        writer = csv.DictWriter(file, COLUMNS)
        writer.writeheader()
        writer.writerows(as_rows(points))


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
    done = load(table) if args.resume else {}
    missing = [setting for setting in wanted if setting not in done]
    try:
        with open_executor(args.workers, args.dask) as executor:
            for setting, measurement in zip(missing, measure(executor, missing), strict=True):
                done[setting] = measurement
                save(done, table)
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
