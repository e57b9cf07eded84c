# SPDX-License-Identifier: GPL-3.0-or-later
"""Figures 2 to 5 of "Complex Correntropy Function: properties, and application to a channel
equalization problem"."""

from collections.abc import Sequence
from concurrent.futures import Executor

import numpy as np
from matplotlib.figure import Figure

from . import correntropy_trial as trial
from .correntropy_trial import Array
from .parallel import batches, run_tasks
from .plots import constellation_grid, draw_curves, panels
from .reproduction import Claim, Reproduction

FIGURES = ("2", "3", "4", "5")
QUICK_TRIALS = 200
GSNR_DB = (10, 12, 14, 16, 18, 20)
ALPHA = 1.5
METHODS = ("MCCC 1", "MCCC 10", "MCCC 100", "MCCC auto", "CRLS", "CLMS", "LAD", "ZF")
ALPHAS = (1.0, 1.2, 1.4, 1.6, 1.8, 2.0)
SIGMAS = (1, 2, 5, 10, 20, 30, 40, 50)
AXES = {"xlabel": "GSNR (dB)", "ylabel": "Bit error rate"}
Curves = dict[str, Array]


def measure(
    executor: Executor, methods: Sequence[str], alpha: float, trials: int, seed: int
) -> tuple[Curves, Curves]:
    """The mean bit error rate against GSNR, and its standard deviation over trials."""
    tasks = [(methods, alpha, db, seed, part) for db in GSNR_DB for part in batches(trials, 200)]
    sums = np.array(list(run_tasks(executor, trial.error_rate_moments, tasks)))
    mean, square = (
        sums.reshape(len(GSNR_DB), -1, 2, len(methods)).sum(1).transpose(1, 2, 0) / trials
    )
    spread = np.sqrt(np.maximum(square - mean**2, 0))
    return dict(zip(methods, mean, strict=True)), dict(zip(methods, spread, strict=True))


def draw_signals(seed: int) -> Figure:
    sent, distorted, noisy = trial.transmit(np.random.default_rng(seed), 1.8, 20)
    recovered = trial.recover("MCCC 1", noisy, sent[: trial.LENGTH])
    stages = {"sent": sent, "distorted": distorted, "noisy": noisy, "MCCC, sigma 1": recovered}
    return constellation_grid("Figure 2: alpha 1.8, GSNR 20 dB", {"": stages})


def check_claims(ber: Curves, spread: Curves, by_sigma: Curves) -> list[Claim]:
    def everywhere(statement: str, true: Array) -> Claim:
        return Claim(statement, bool(true.all()), f"true at {true.sum()} of {true.size} points")

    def least(curves: Curves, names: Sequence[str]) -> Array:
        return np.asarray(np.min([curves[name] for name in names], axis=0))

    classic = ("CRLS", "CLMS", "LAD")
    spreads = np.array([spread[name] for name in METHODS[:3]])
    from_crls = np.abs(ber["MCCC 100"] / ber["CRLS"] - 1).max()
    lad_wins = int(np.sum(ber["LAD"] < ber["MCCC 100"]))
    at_20_db = [ber[name][-1] for name in ("MCCC 1", *classic)]
    return [
        everywhere(
            "MCCC with sigma 1 beats CRLS, CLMS and LAD", ber["MCCC 1"] < least(ber, classic)
        ),
        everywhere("Sigma 1 is the best width", by_sigma["MCCC 1"] <= least(by_sigma, [*by_sigma])),
        Claim("Sigma 100 behaves as CRLS", bool(from_crls < 0.02), f"within {from_crls:.1%}"),
        Claim("LAD beats sigma 100 at some GSNR", lad_wins > 0, f"at {lad_wins} points"),
        everywhere("MCCC has the least spread at every sigma", spreads < least(spread, classic)),
        Claim(
            "All methods are equally good at high GSNR",
            bool(max(at_20_db) < 1.1 * min(at_20_db)),
            f"{min(at_20_db):.3f} to {max(at_20_db):.3f} at 20 dB",
        ),
        Claim(
            "The output at 20 dB is undistorted",
            bool(at_20_db[0] < 1e-3),
            f"bit error rate {at_20_db[0]:.3f}",
        ),
    ]


def reproduce(executor: Executor, trials: int, seed: int) -> Reproduction:
    ber, spread = measure(executor, METHODS, ALPHA, trials, seed)
    by_alpha = {
        f"alpha {alpha}": measure(executor, ["MCCC 1"], alpha, trials, seed)[0]["MCCC 1"]
        for alpha in ALPHAS
    }
    by_sigma, _ = measure(executor, [f"MCCC {sigma}" for sigma in SIGMAS], ALPHA, trials, seed)

    third, (left, right) = panels(2)
    draw_curves(left, GSNR_DB, ber, title=f"Figure 3a: alpha {ALPHA}, {trials} trials", **AXES)
    draw_curves(right, GSNR_DB, spread, **AXES | {"title": "Figure 3b", "ylabel": "Its spread"})
    fourth, [axes] = panels(1)
    draw_curves(axes, GSNR_DB, by_alpha, title="Figure 4: MCCC, sigma 1", **AXES)
    fifth, [axes] = panels(1)
    across = dict(
        zip((f"{db} dB" for db in GSNR_DB), np.array([*by_sigma.values()]).T, strict=True)
    )
    labels = {"title": f"Figure 5: MCCC, alpha {ALPHA}", "xlabel": "sigma", "xscale": "log"}
    draw_curves(axes, SIGMAS, across, **AXES | labels)
    return Reproduction(
        trial.READING + "\nThe table is the mean bit error rate. ZF knows the channel.",
        {"GSNR dB": GSNR_DB} | ber,
        {"spread": spread, "by_alpha": by_alpha, "by_sigma": by_sigma},
        check_claims(ber, spread, by_sigma),
        [draw_signals(seed), third, fourth, fifth],
    )
