# SPDX-License-Identifier: GPL-3.0-or-later
"""Time and accuracy of `separate`, beside ssspy's ICA where that is installed."""

import time
import warnings
from collections.abc import Callable
from importlib.util import find_spec
from typing import Any

import numpy as np
from gnuradio import digital, robust
from numpy.typing import NDArray
from scipy.optimize import linear_sum_assignment

Array = NDArray[Any]
QAM = np.array(digital.constellation_16qam().points())


def ssspy_ica(x: Array) -> Array:
    """Natural-gradient ICA on whitened input, with the score for flat sources.

    Of the steps and iteration counts tried, these converge soonest on ten sources.
    """
    from ssspy.bss.fdica import NaturalGradFDICA

    white = np.linalg.solve(np.linalg.cholesky(np.cov(x)), x)
    ica = NaturalGradFDICA(
        step_size=0.4,
        contrast_fn=lambda y: np.abs(y) ** 4 / 2,
        score_fn=lambda y: np.abs(y) ** 2 * y,
        is_holonomic=True,
        permutation_alignment=False,
        scale_restoration=False,
        record_loss=False,
    )
    return np.asarray(ica(white[:, None], n_iter=200)[:, 0])


def error(outputs: Array, sources: Array) -> float:
    """The sources' mean normalized error, after the best order and gains."""
    errors = 1 - np.abs(np.corrcoef(sources, outputs)[: len(sources), len(sources) :]) ** 2
    return float(errors[linear_sum_assignment(errors)].mean())


def compare(count: int, length: int, snr_db: float, runs: int = 30) -> None:
    methods: dict[str, Callable[[Array], Array]] = {
        "separate": lambda x: robust.separate(x, count).sources,
        "  with the constellation": lambda x: robust.separate(x, count, [QAM]).sources,
    }
    if find_spec("ssspy"):
        methods["ssspy"] = ssspy_ica
    print(f"{count} x {count}, {length} samples, {snr_db} dB")
    for name, method in methods.items():
        rng, seconds, gaps = np.random.default_rng(0), [], []
        for _ in range(runs):
            sources = rng.choice(QAM, (count, length))
            mixing, noise = (rng.normal(size=(count, 2 * n)).view(complex) for n in (count, length))
            x = mixing @ sources / np.sqrt(count) + 10 ** (-snr_db / 20) * noise
            start = time.perf_counter()
            outputs = method(x)
            seconds.append(time.perf_counter() - start)
            wiener = sources @ np.linalg.pinv(x) @ x
            gaps.append(10 * np.log10(error(outputs, sources) / error(wiener, sources)))
        print(f"  {name:26}{1e3 * np.median(seconds):6.1f} ms {np.mean(gaps):6.2f} dB over Wiener")


if __name__ == "__main__":
    warnings.simplefilter("ignore", robust.SeparationWarning)
    compare(4, 1024, 40)
    compare(10, 300, 40)
