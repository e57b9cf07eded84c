# SPDX-License-Identifier: GPL-3.0-or-later
"""Compare the receivers with tuned stock equalizers on simulated 16-QAM links."""

from argparse import ArgumentParser, Namespace

from ..experiments import demo
from ..experiments.receivers import describe
from . import arguments
from .outputs import Report, output_paths, staged


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_output(parser, "the constellations to NAME.png")
    arguments.add_seed(parser)


def run(args: Namespace) -> Report:
    [plot] = output_paths(args.output, "demo", [".png"], args.force)
    results = demo.compare(args.seed)
    with staged([plot]) as [draft]:
        demo.plot(results).savefig(draft, dpi=90)

    rates = {
        title: {name: link.symbol_error_rate(payload) for name, payload in payloads.items()}
        for title, (link, payloads, _) in results.items()
    }
    tunings = {
        f"{title}, {name}": describe(settings, found.link.sps)
        for title, found in results.items()
        for name, settings in found.stock_settings.items()
    }
    lines = [
        f"Simulated 16-QAM, multipath, alpha-stable noise (alpha {demo.ALPHA},"
        f" GSNR {demo.GSNR_DB} dB)\n",
        f"{'Symbol error rate':20}" + "".join(f"{title:>16}" for title in rates),
        *(
            f"{name:20}" + "".join(f"{column[name]:16.2%}" for column in rates.values())
            for name in demo.COMPARED
        ),
        "\nEach burst has a new channel. Our blocks run on their defaults. The stock ones have",
        "a clipper in front, and the settings that suit each link best:",
        *(f"  {title + ':':27}{tuning}" for title, tuning in tunings.items()),
        f"\nConstellations: {plot}",
    ]
    return Report(
        {"symbol_error_rate": rates, "stock_tuning": tunings, "plot": plot}, "\n".join(lines)
    )
