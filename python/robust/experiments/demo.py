# SPDX-License-Identifier: GPL-3.0-or-later
"""Compare the receivers with a tuned stock equalizer on simulated 16-QAM links."""

import argparse
from pathlib import Path

import numpy as np
from gnuradio import digital, gr
from matplotlib.figure import Figure

from .._arrays import Samples
from .links import Link, random_channel, simulate_link
from .receivers import RECEIVERS, receive, receive_with_tuned_stock

NUM_TAPS = 21
ALPHA = 1.5
GSNR_DB = 26
STOCK = "Stock NLMS"

Results = dict[str, tuple[Link, dict[str, Samples]]]


def make_links(rng: np.random.Generator) -> dict[str, Link]:
    constellation = digital.constellation_16qam().base()
    shapes = {"One long link": (1, 40, 2048, 128), "Short bursts": (60, 1, 512, 64)}
    return {
        title: simulate_link(
            rng,
            constellation,
            [random_channel(rng) for _ in range(channels)],
            frames_per_channel=frames,
            frame_length=length,
            training_length=training,
            alpha=ALPHA,
            gsnr_db=GSNR_DB,
        )
        for title, (channels, frames, length, training) in shapes.items()
    }


def receive_all(link: Link) -> dict[str, Samples]:
    ours = {name: receive(name, link, NUM_TAPS) for name in RECEIVERS}
    return ours | {STOCK: receive_with_tuned_stock(link, NUM_TAPS)}


def print_table(results: Results) -> None:
    print(f"Simulated 16-QAM, multipath, alpha-stable noise (alpha {ALPHA}, GSNR {GSNR_DB} dB)\n")
    print(f"{'Symbol error rate':20}" + "".join(f"{title:>16}" for title in results))
    for name in (*RECEIVERS, STOCK):
        rates = (link.symbol_error_rate(payloads[name]) for link, payloads in results.values())
        print(f"{name:20}" + "".join(f"{rate:16.2%}" for rate in rates))
    print("\nEach burst has a new channel. Our blocks run on their defaults. The stock one has")
    print("a clipper in front, and the step and clip level that suit each link best.")


def plot(results: Results) -> Figure:
    columns = len(RECEIVERS) + 2
    figure = Figure(figsize=(1.9 * columns, 2.25 * len(results)), layout="constrained")
    rows = figure.subplots(len(results), columns, sharex=True, sharey=True)
    for row, (title, (link, payloads)) in zip(rows, results.items(), strict=True):
        panels = {"Received": link.samples} | {
            f"{name}: {link.symbol_error_rate(payload):.2%}": payload.ravel()
            for name, payload in payloads.items()
        }
        for axes, (label, symbols) in zip(row, panels.items(), strict=True):
            shown = symbols[:: len(symbols) // 6000]
            axes.plot(
                shown.real, shown.imag, ".", markersize=6 if "Detector" in label else 1.2, alpha=0.5
            )
            axes.set(xlim=(-1.6, 1.6), ylim=(-1.6, 1.6), aspect="equal", xticks=[], yticks=[])
            axes.set_title(label, fontsize=10)
        row[0].set_ylabel(title)
    figure.suptitle("Simulated 16-QAM in impulsive noise, with symbol error rates")
    return figure


def main() -> None:
    parser = argparse.ArgumentParser(prog="./run demo", description=__doc__)
    parser.add_argument("--plot", type=Path, default=Path("demo.png"), help="default: demo.png")
    parser.add_argument("--seed", type=int, default=0, help="default: 0")
    args = parser.parse_args()
    if args.seed < 0:
        parser.error("--seed must be 0 or more")
    gr.logging().set_default_level(gr.log_levels.warn)

    links = make_links(np.random.default_rng(args.seed))
    results = {title: (link, receive_all(link)) for title, link in links.items()}
    print_table(results)
    try:
        plot(results).savefig(args.plot, dpi=90)
    except (OSError, ValueError) as error:
        parser.exit(1, f"cannot save the plot: {error}\n")
    print(f"\nConstellations: {args.plot}")


if __name__ == "__main__":
    main()
