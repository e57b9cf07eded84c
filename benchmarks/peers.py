# SPDX-License-Identifier: GPL-3.0-or-later
"""Other libraries, where they are installed."""

import ctypes
import ctypes.util
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
from gnuradio.robust.experiments import baselines
from gnuradio.robust.experiments.constellations import decide
from gnuradio.robust.experiments.links import Link
from numpy.typing import NDArray
from timing import call_seconds

Array = NDArray[Any]


def liquid_equalizers(link: Link, num_taps: int) -> Iterator[tuple[str, float, str]]:
    """Name, rate and errors. liquid-dsp is told every symbol, and has no slicer or flowgraph."""
    if not (path := ctypes.util.find_library("liquid")):
        return
    library = ctypes.CDLL(path)
    for kind, count in (("eqlms", 20_000), ("eqrls", max(3 * num_taps, 2_000_000 // num_taps**3))):
        sent = link.frames.ravel()[:count]
        samples = link.samples[link.starts[0] + num_taps // 2 :][: len(sent)]
        run = partial(_train, library, kind, num_taps, samples, sent)
        taps = run()
        errors = min(
            np.mean(
                link.points[decide(link.points, np.convolve(samples, form)[: len(sent)])] != sent
            )
            for form in (taps, taps.conj(), taps[::-1], taps[::-1].conj())
        )
        yield f"liquid {kind}", len(sent) / call_seconds(run), f"symbol errors {errors:.2%}"


def _train(library: Any, kind: str, num_taps: int, samples: Array, sent: Array) -> Array:
    def call(verb: str, *arguments: Any) -> ctypes.c_void_p:
        function = getattr(library, f"{kind}_cccf_{verb}")
        function.restype = ctypes.c_void_p
        return ctypes.c_void_p(function(*arguments))

    taps = np.zeros(num_taps, np.complex64)
    equalizer = call("create", None, num_taps)
    call("set_bw", equalizer, ctypes.c_float(0.05 if kind == "eqlms" else 0.999))
    call("train", equalizer, taps.ctypes, samples.ctypes, sent.ctypes, len(sent))
    call("destroy", equalizer)
    return taps


def ssspy_ica(x: Array) -> Array:
    """Natural-gradient ICA on whitened input, with the score for flat sources.

    Of the steps and iteration counts tried, these converge soonest on ten sources.
    """
    from ssspy.bss.fdica import NaturalGradFDICA

    ica = NaturalGradFDICA(
        step_size=0.4,
        contrast_fn=lambda y: np.abs(y) ** 4 / 2,
        score_fn=lambda y: np.abs(y) ** 2 * y,
        is_holonomic=True,
        permutation_alignment=False,
        scale_restoration=False,
        record_loss=False,
    )
    return np.asarray(ica(baselines.whiten(x)[:, None], n_iter=200)[:, 0])
