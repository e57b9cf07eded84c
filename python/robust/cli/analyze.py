# SPDX-License-Identifier: GPL-3.0-or-later
"""Measure how impulsive the noise in a recording is. Record it with the transmitter off.

It fits the alpha-stable law of the noise source blocks: alpha is 2 for Gaussian noise, and lower
the more impulsive the noise. Gaps, non-finite samples and the DC offset are left out.
Impulsive noise is then put through impulse_blanker, to find the setting that removes most.
"""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterator
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from ..experiments import impulsiveness
from ..experiments.blanker_trial import MAX_LENGTHS, WORTHWHILE_DB, Trial, best_trial
from ..experiments.impulsiveness import LEVELS, Array, Impulsiveness
from ..experiments.parallel import progress
from ..experiments.plots import panels
from ..noise import alpha_stable
from ..recordings import Recording, open_recording
from . import arguments
from .outputs import Report, output_paths, staged

MEANINGS = {
    "gaussian": "There are no impulses to speak of.",
    "bounded": "The tails are lighter than noise's: this is mostly a signal, or it is clipped.",
}
COARSE = "Most samples are within one step of the converter: raise the radio's gain."


def add_arguments(parser: ArgumentParser) -> None:
    arguments.add_recording(parser)
    arguments.add_output(parser, "the plot to NAME.png")


def read_with_progress(recording: Recording) -> Iterator[Array]:
    with progress(recording.length, "S") as bar:
        for [chunk] in recording.chunks():
            yield chunk
            bar.update(len(chunk))


def judge(noise: Impulsiveness) -> str:
    hits = noise.hit_rate * noise.histogram.sum()
    if hits >= 3 and noise.hit_rate > 30 * impulsiveness.GAUSSIAN_HIT_RATE:
        return "impulsive"
    return "bounded" if noise.alpha > 2.05 else "gaussian"


def advise(trial: Trial, is_complex: bool) -> str:
    block = "impulse_blanker" if is_complex else "impulse_blanker_f"
    if trial.removed_db < WORTHWHILE_DB:
        return f"{block} removes only {trial.removed_db:.1f} dB of it."
    setting = "" if trial.max_length == MAX_LENGTHS[0] else f"max_length={trial.max_length}"
    return (
        f"With the DC offset out, {block}({setting}) removes {trial.removed_db:.1f} dB of it."
        " Put it before the first filter."
    )


def plot(noise: Impulsiveness, is_complex: bool, title: str) -> Figure:
    def drawn(alpha: float) -> Array:
        kind = np.complex64 if is_complex else np.float32
        return np.asarray(np.abs(alpha_stable(2_000_000, alpha, seed=0, dtype=kind)))

    alpha = float(np.clip(noise.alpha, 0.3, 2))
    gaussian = drawn(2)
    histograms = {
        "recording": noise.histogram,
        f"fitted law, alpha {alpha:.2f}": impulsiveness.count_levels(drawn(alpha) * noise.scale),
        "Gaussian of the same median": impulsiveness.count_levels(
            gaussian * (noise.median / np.median(gaussian))
        ),
    }
    figure, [axes] = panels(1)
    for (label, counts), style in zip(histograms.items(), ("-", "--", ":"), strict=True):
        above = np.cumsum(counts[::-1])[::-1] / counts.sum()
        axes.loglog(LEVELS[above > 0] / noise.median, above[above > 0], style, label=label)
    largest = LEVELS[np.flatnonzero(noise.histogram)[-1]] / noise.median
    axes.set(xlim=(0.3, max(2 * largest, 10)), ylim=(max(0.5 / noise.histogram.sum(), 1e-6), 1.5))
    axes.set(xlabel="Magnitude over its median", ylabel="Share of samples above it")
    axes.set_title(title, parse_math=False)
    axes.grid(alpha=0.3)
    axes.legend()
    return figure


def run(args: Namespace) -> Report:
    recording = open_recording(args.file, args.format, args.channels).channel(args.channel)
    [picture] = output_paths(args.output, f"{args.file.stem}-noise", [".png"], args.force)
    with staged([picture]) as [draft]:
        try:
            noise = impulsiveness.measure(read_with_progress(recording), recording.is_complex)
        except ValueError as error:
            raise ValueError(f"{args.file}: {error}") from error
        verdict = judge(noise)
        trial = best_trial(read_with_progress(recording)) if verdict == "impulsive" else None
        plot(noise, recording.is_complex, args.file.name).savefig(draft, dpi=90)

    rate = recording.sample_rate
    values: dict[str, Any] = {
        "verdict": verdict,
        "alpha": min(noise.alpha, 2),
        "scale": noise.scale,
        "hit_rate": noise.hit_rate,
        "burst_length": noise.burst_length,
        "burst_seconds": noise.burst_length / rate if rate else None,
        "blanker": trial and trial._asdict(),
        "coarse": noise.is_coarse,
        "samples": recording.length,
        "samples_left_out": recording.length - int(noise.histogram.sum()),
        "complex": recording.is_complex,
        "plot": picture,
    }
    duration = f", {1e6 * noise.burst_length / rate:.3g} us" if rate else ""
    remarks = [advise(trial, recording.is_complex) if trial else MEANINGS[verdict]]
    if noise.is_coarse:
        remarks.append(COARSE)
    text = f"""\
{recording.length:,} {"complex" if recording.is_complex else "real"} samples, \
{values["samples_left_out"]:,} left out
alpha         {values["alpha"]:.2f}
scale         {noise.scale:.3g}
hits          {noise.hit_rate:.2g} of the samples exceed {noise.hit_threshold:.1f} medians \
(Gaussian: {impulsiveness.GAUSSIAN_HIT_RATE:g})
burst length  {noise.burst_length} sample(s){duration}

The noise is {verdict}. {" ".join(remarks)}
Plot: {picture}"""
    return Report(values, text)
