# SPDX-License-Identifier: GPL-3.0-or-later
"""How far the separator's `snr_db` and `separated` can be trusted, on simulated random scenes.

An output's true SINR is that of the best scalar fit of one source, at any delay in the scene,
while that source is on and no impulse strikes. A result is good if every source has 10 dB or more
on some output, and is within 3 dB of a Wiener filter trained on the true sources. It is bad if one
has under 5 dB.
"""

import argparse
import warnings
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from gnuradio import blocks, gr, robust
from gnuradio.filter import firdes
from gnuradio.robust.experiments import baselines
from gnuradio.robust.experiments.constellations import POINTS
from gnuradio.robust.experiments.links import gaussian
from numpy.random import Generator
from numpy.typing import NDArray
from scipy import signal

Array = NDArray[Any]
KINDS = (
    "spare antennas",
    "no spare antenna",
    "a Gaussian jammer",
    "bursts",
    "IQ images",
    "impulses",
    "too few antennas",
    "two Gaussian sources",
    "echoes",
    "skew",
)
GOOD_DB, BAD_DB, WIENER_DB, TOLERANCE_DB = 10, 5, 3, 6


@dataclass(frozen=True)
class Scene:
    x: Array
    sources: Array
    delays: tuple[int, ...]


@dataclass(frozen=True)
class Outcome:
    errors_db: list[float]
    """Reported minus true, for each output."""
    separated: bool
    good: bool
    bad: bool


def unit(x: Array) -> Array:
    return np.asarray(x / np.sqrt(np.mean(abs(x) ** 2)))


def band_limited(rng: Generator, x: Array) -> Array:
    return unit(signal.fftconvolve(x, signal.firwin(101, rng.uniform(0.1, 0.8)), "same"))


def bounded_source(rng: Generator, n: int) -> Array:
    """PSK or QAM as symbols or as pulses, or FM."""
    symbols = rng.choice(POINTS[rng.choice(["bpsk", "qpsk", "8psk", "16qam", "32apsk"])], n)
    sps = int(rng.choice([0, 1, 2, 4, 8]))
    if sps == 0:
        return unit(np.exp(0.4j * np.cumsum(band_limited(rng, rng.normal(size=n)))))
    if sps == 1:
        return unit(symbols)
    pulse = firdes.root_raised_cosine(1, sps, 1, 0.35, 12 * sps + 1)
    return unit(signal.upfirdn(pulse, symbols[: n // sps + 20], sps)[rng.integers(6 * sps) :][:n])


def gaussian_source(rng: Generator, n: int) -> Array:
    noise: Array = gaussian(rng, n)
    return noise if rng.random() < 0.3 else band_limited(rng, noise)


def make_sources(rng: Generator, kind: str, count: int, n: int) -> Array:
    gaussians = {"a Gaussian jammer": 1, "two Gaussian sources": 2}.get(kind, 0)
    sources = np.array(
        [(gaussian_source if k < gaussians else bounded_source)(rng, n) for k in range(count)],
        complex,
    )
    sources *= np.exp(2j * np.pi * rng.uniform(-0.02, 0.02, (count, 1)) * np.arange(n))
    sources *= 10 ** (rng.uniform(-5, 5, (count, 1)) / 20)
    if gaussians == 1:
        sources[0] *= 10 ** (rng.uniform(0, 40) / 20)
    if kind == "bursts":
        for source in sources:
            source *= np.roll(np.arange(n) < rng.uniform(0.2, 0.7) * n, rng.integers(n))
    return sources


def make_scene(rng: Generator, kind: str, n: int) -> Scene:
    antennas = int(rng.integers(2, 7))
    count = {
        "spare antennas": int(rng.integers(1, antennas)),
        "no spare antenna": antennas,
        "too few antennas": antennas + int(rng.integers(1, 3)),
    }.get(kind, int(rng.integers(2 if "Gaussian" in kind else 1, antennas + 1)))
    sources = make_sources(rng, kind, count, n)
    x, delays = gaussian(rng, antennas, count) @ sources, [0]
    if kind == "echoes":
        for source in sources:
            delays.append(int(rng.integers(1, 30)))
            path = gaussian(rng, antennas) * 10 ** (rng.uniform(-15, 0) / 20)
            x += np.outer(path, np.roll(source, delays[-1]))
    if kind == "skew":
        delays.append(round(300 ** rng.random()))
        late = rng.integers(antennas)
        x[late] = np.roll(x[late], delays[-1])
    noise = 10 ** (-rng.uniform(10, 40) / 20)
    x += noise * gaussian(rng, antennas, n)
    if kind == "impulses":
        hit = rng.random(n) < 0.01
        x += hit * gaussian(rng, antennas, n) * 10 ** rng.uniform(-1, 2, n)
        sources[:, hit] = 0
    if kind == "IQ images":
        x += 10 ** (rng.uniform(-40, -25) / 20) * gaussian(rng, antennas, 1) * x.conj()
    return Scene(x.astype(np.complex64), sources, tuple(delays))


def sinr_db(outputs: Array, source: Array) -> Array:
    on = source != 0
    y, s = outputs[:, on] - outputs[:, on].mean(1, keepdims=True), source[on] - source[on].mean()
    fit = abs(y @ s.conj()) ** 2 / (np.sum(abs(y) ** 2, 1) * np.sum(abs(s) ** 2) + 1e-30)
    return np.asarray(10 * np.log10((fit + 1e-12) / np.maximum(1 - fit, 1e-12)))


def as_array(x: Array) -> tuple[Array, Array, bool]:
    try:
        result = robust.separate(x)
    except ValueError:
        return x[:0], np.zeros(0), False
    return result.sources, result.snr_db, result.separated


def as_stream(x: Array) -> tuple[Array, Array, bool]:
    graph, block = gr.top_block(), robust.bca_separator(len(x), len(x))
    sinks = [blocks.vector_sink_c() for _ in x]
    for port, row in enumerate(x):
        graph.connect(blocks.vector_source_c(row.tolist()), (block, port), sinks[port])
    graph.run()
    status = block.status()
    active = np.array(status["active"], bool)
    outputs = np.array([sink.data() for sink in sinks])
    return outputs[active], np.array(status["snr_db"])[active], status["separated"]


def judge(scene: Scene, way: Callable[[Array], tuple[Array, Array, bool]], last: int) -> Outcome:
    """Scores the `last` samples."""
    outputs, reported, separated = way(scene.x)
    outputs, sources = outputs[:, -last:].astype(complex), scene.sources[:, -last:]
    heard = np.flatnonzero(np.count_nonzero(sources, axis=1) > 100)
    if not len(outputs) or not len(heard):
        return Outcome([], separated, False, bool(len(heard)))
    true = np.array(
        [
            np.max([sinr_db(outputs, np.roll(source, d)[-last:]) for d in scene.delays], 0)
            for source in scene.sources[heard]
        ]
    )
    wiener = baselines.wiener(scene.x[:, -last:].astype(complex), sources[heard])
    best = np.array([sinr_db(y[None], s)[0] for y, s in zip(wiener, sources[heard], strict=True)])
    reached = true.max(1)
    good = reached.min() >= GOOD_DB and (best - reached).max() <= WIENER_DB
    # No estimate goes below -10 dB, and none that low claims anything.
    errors = reported - np.maximum(true.max(0), -10)
    return Outcome(errors.tolist(), separated, good, reached.min() < BAD_DB)


def table_row(name: str, outcomes: list[Outcome]) -> str:
    def share(flags: list[bool]) -> str:
        return f"{100 * np.mean(flags):.1f}% of {len(flags):,}" if flags else "none"

    errors = [error for outcome in outcomes for error in outcome.errors_db]
    cells = (
        name,
        share([error > TOLERANCE_DB for error in errors]),
        f"{np.median(errors):+.1f} dB",
        f"{100 * np.mean(np.array(errors) < -TOLERANCE_DB):.0f}%",
        share([not outcome.separated for outcome in outcomes if outcome.good]),
        share([outcome.separated for outcome in outcomes if outcome.bad]),
    )
    return f"| {' | '.join(cells)} |"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--scenes", type=int, default=300, help="of each kind")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--block", action="store_true", help="run bca_separator, not separate")
    args = parser.parse_args()
    gr.logging().set_default_level(gr.log_levels.err)
    warnings.simplefilter("ignore", robust.SeparationWarning)

    print("| Scenes | Over 6 dB high | Median error | Over 6 dB low | Good, called bad ", end="")
    print("| Bad, called good |\n|---|---|---|---|---|---|")
    everything: list[Outcome] = []
    for kind in KINDS:
        outcomes = []
        for number in range(args.scenes):
            rng = np.random.default_rng([args.seed, KINDS.index(kind), number])
            if args.block:
                outcomes.append(judge(make_scene(rng, kind, 20 * 1024), as_stream, 2048))
            else:
                n = int(rng.choice([2048, 4096, 8192, 16384]))
                outcomes.append(judge(make_scene(rng, kind, n), as_array, n))
        print(table_row(kind[0].upper() + kind[1:], outcomes), flush=True)
        everything += outcomes
    print(table_row("All", everything))


if __name__ == "__main__":
    main()
