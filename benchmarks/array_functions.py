# SPDX-License-Identifier: GPL-3.0-or-later
"""The array functions."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from importlib.util import find_spec
from typing import Any

import numpy as np
import peers
import receiver_blocks
import scenes
from gnuradio import robust
from gnuradio.robust._receivers import make_receiver
from gnuradio.robust.experiments import baselines
from scipy import stats
from timing import call_seconds, show

PASSES = 16


def large() -> None:
    """a million items; the receivers against their blocks"""
    link, qam = scenes.link(), scenes.constellation("16qam")
    starts = np.add.outer(len(link.samples) * np.arange(PASSES), link.starts).ravel()
    frames = np.tile(link.frames, (PASSES, 1))
    long = replace(link, samples=np.tile(link.samples, PASSES), starts=starts, frames=frames)
    size = len(long.samples)
    for name in ("mccc", "clms", "detector"):
        function = robust.detect if name == "detector" else partial(robust.equalize, algorithm=name)
        call = partial(function, long.samples, qam, long.training, long.starts)
        result = call()
        errors = long.symbol_error_rate(long.payload(result.symbols, result.training_starts))
        block = receiver_blocks.measure(make_receiver(name, qam, link.training, 1, 15), link)[0]
        show(name, size / call_seconds(call), block, f"symbol errors {errors:.2%}")

    scipy_rate = 100_000 / call_seconds(partial(stats.levy_stable.rvs, 1.5, 0, size=100_000))
    show("SciPy levy_stable", scipy_rate)
    for kind in (np.float32, np.complex64):
        seconds = call_seconds(partial(robust.alpha_stable, size, 1.5, dtype=kind))
        show(f"alpha_stable, {kind.__name__}", size / seconds, scipy_rate)
    show("correntropy", size / call_seconds(partial(robust.correntropy, long.samples, 0, 1)))
    show("perimeter", size / call_seconds(partial(robust.perimeter, long.samples)))

    sent = link.frames.ravel()
    rows = np.lib.stride_tricks.sliding_window_view(link.samples, 15)[link.starts[0] - 7 :]
    fit = partial(robust.mccc_fit, rows[: len(sent)], sent)
    note = f"{fit().iterations} iterations"
    show("mccc_fit, 65,536 x 15", len(sent) / call_seconds(fit), note=note)


def small() -> None:
    """one call on 100 samples"""
    link, qam = scenes.link(frame=100, training=32), scenes.constellation("16qam")
    samples, training = link.samples[link.starts[0] :][:100], link.training
    pair = scenes.mixture(2, 100, 30)[0]
    calls: dict[str, Callable[[], Any]] = {
        "equalize": partial(robust.equalize, samples, qam, training),
        "equalize, blind": partial(robust.equalize, samples, qam),
        "alpha_stable": partial(robust.alpha_stable, 100, 1.5),
        "correntropy": partial(robust.correntropy, samples, link.frames[0], 1),
        "perimeter": partial(robust.perimeter, samples),
        "perimeter_contrast": partial(robust.perimeter_contrast, pair),
        "detect": partial(robust.detect, samples, qam, training),
        "separate": partial(robust.separate, pair),
        "mccc_fit": partial(robust.mccc_fit, np.c_[samples, np.roll(samples, 1)], link.frames[0]),
    }
    for name, call in calls.items():
        print(f"  {name:46}{1e6 * call_seconds(call):9.1f} us")


def separation() -> None:
    """median time, and mean loss against a Wiener filter, in 10 runs at 40 dB SNR"""
    qam = scenes.constellation("16qam")
    methods: dict[str, Callable[[Any], Any]] = {
        "separate": lambda x: robust.separate(x, len(x)).sources,
        "given the constellation": lambda x: robust.separate(x, len(x), [qam]).sources,
    } | ({"ssspy": peers.ssspy_ica} if find_spec("ssspy") else {})
    for count, length in ((2, 20_000), (4, 1024), (10, 300), (16, 1024)):
        runs = [scenes.mixture(count, length, 40, seed) for seed in range(10)]
        for name, method in methods.items():
            seconds = np.median([call_seconds(partial(method, x)) for x, _ in runs[:3]])
            losses = [
                baselines.nmse(method(x).astype(complex), sent.astype(complex))
                / baselines.nmse(baselines.wiener(x.astype(complex), sent), sent.astype(complex))
                for x, sent in runs
            ]
            label = f"{count} x {length}: {name}"
            print(f"  {label:46}{1e3 * seconds:9.1f} ms {10 * np.log10(losses).mean():6.2f} dB")
