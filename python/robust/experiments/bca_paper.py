# SPDX-License-Identifier: GPL-3.0-or-later
"""Figures 1a and 1b of the minimum-perimeter paper on bounded component analysis."""

import warnings
from concurrent.futures import Executor

import numpy as np

from ..separation import SeparationWarning, separate
from . import baselines
from .baselines import Array
from .constellations import POINTS
from .links import gaussian
from .parallel import run_tasks
from .plots import draw_curves, panels
from .reproduction import Claim, Reproduction

READING = """\
Ten sources of 300 symbols, each 16-QAM or 32-APSK, through a random Gaussian 10 x 10
matrix. The SNR is each antenna's. Order and gains are fitted on all symbols, where the
paper takes 50 and 3. BCA is `separate`, as the paper omits its solver; BCA + DD gives
it the constellations. JADE takes the most negative eigenmatrices. ZF knows the matrix,
and Wiener the sources. The table is the NMSE in dB, averaged over the runs."""
FIGURES = ("1",)
QUICK_TRIALS = 20
SNR_DB = (10, 15, 20, 30, 40, 50, 60)
METHODS = ("BCA", "BCA + DD", "JADE", "FastICA", "ZF", "Wiener")
SOURCES, LENGTH = 10, 300
CONSTELLATIONS = (POINTS["16qam"], POINTS["32apsk"])


def run_once(snr_db: float, seed: int, trial: int) -> list[float]:
    """The NMSE of each of METHODS, in dB."""
    rng = np.random.default_rng([seed, trial])
    sources = np.array(
        [rng.choice(CONSTELLATIONS[kind], LENGTH) for kind in rng.integers(2, size=SOURCES)],
        complex,
    )
    mixing = gaussian(rng, SOURCES, SOURCES)
    x = mixing @ sources + np.sqrt(SOURCES / 10 ** (snr_db / 10)) * gaussian(rng, SOURCES, LENGTH)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", SeparationWarning)  # At a low SNR it rightly has doubts.
        outputs = [separate(x, SOURCES, known).sources for known in (None, CONSTELLATIONS)]
    outputs += [baselines.jade(x), baselines.fastica(x)]
    outputs += [np.linalg.solve(mixing, x), baselines.wiener(x, sources)]
    return [10 * np.log10(baselines.nmse(found.astype(complex), sources)) for found in outputs]


def check_claims(nmse: dict[str, Array]) -> list[Claim]:
    high = np.array(SNR_DB) >= 30
    lead = (np.minimum(nmse["JADE"], nmse["FastICA"]) - nmse["BCA"])[high].min()
    gap = (nmse["BCA"] - nmse["Wiener"])[high].max()
    last_gap = abs(nmse["BCA + DD"][-1] - nmse["Wiener"][-1])
    return [
        Claim(
            "BCA beats the other blind methods",
            bool(lead > 0),
            f"by {lead:.1f} dB or more from 30 dB up",
        ),
        Claim("BCA stays close to Wiener", bool(gap < 3), f"within {gap:.1f} dB from 30 dB up"),
        Claim("Decisions close that gap", bool(last_gap < 0.2), f"to {last_gap:.2f} dB at 60 dB"),
    ]


def reproduce(executor: Executor, trials: int, seed: int) -> Reproduction:
    tasks = [(snr_db, seed, trial) for snr_db in SNR_DB for trial in range(trials)]
    runs = np.reshape(list(run_tasks(executor, run_once, tasks)), (len(SNR_DB), trials, -1))
    nmse = dict(zip(METHODS, runs.mean(1).T, strict=True))
    shown = {
        f"Figure 1a: blind methods, {trials} runs": ("JADE", "FastICA", "BCA", "Wiener"),
        "Figure 1b: with decisions, beside supervised methods": ("ZF", "BCA + DD", "Wiener"),
    }
    figure, both = panels(2)
    for axes, (title, names) in zip(both, shown.items(), strict=True):
        curves = {name: nmse[name] for name in names}
        draw_curves(axes, SNR_DB, curves, title=title, xlabel="SNR (dB)", ylabel="NMSE (dB)")
    return Reproduction(READING, {"SNR dB": SNR_DB} | nmse, {}, check_claims(nmse), [figure])
