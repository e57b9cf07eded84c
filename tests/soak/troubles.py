# SPDX-License-Identifier: GPL-3.0-or-later
"""What can happen to a stretch of signal, with a row for each input, and to its tags."""

import numpy as np

NOISE = np.random.default_rng(0).normal(size=1 << 19).astype("f4").view("c8")
RAMP = np.arange(len(NOISE))
TONES = [
    np.exp(2j * np.pi * rate * RAMP).astype("c8") for rate in (0, 1e-5, -2e-4, 3e-3, 0.11, 0.5)
]
BAD_VALUES = np.array([np.nan, np.inf, complex(0, -np.inf), 3e38, 9e14, 1e-42], "c8")


def tone(rng, size):
    return TONES[rng.integers(len(TONES))][:size] * np.complex64(np.exp(7j * rng.random()))


def fading(rng, rows):
    return rows + np.float32(rng.random()) * tone(rng, rows.shape[1]) * np.roll(
        rows, rng.integers(1, 6)
    )


def non_finite(rng, rows):
    count = int(10 ** rng.uniform(0, 4))
    rows = rows.copy()
    rows[rng.integers(len(rows)), rng.integers(rows.shape[1], size=count)] = rng.choice(
        BAD_VALUES, count
    )
    return rows


TROUBLES = (
    lambda rng, rows: rows,
    fading,
    non_finite,
    lambda rng, rows: rows * np.float32(10 ** rng.uniform(-12, 12)),
    lambda rng, rows: rows * tone(rng, rows.shape[1]),
    lambda rng, rows: rows * np.float32(0),
    lambda rng, rows: rows * np.float32(rng.integers(2)) + 3 * tone(rng, rows.shape[1]),
    lambda rng, rows: NOISE[rng.integers(1000) :][: rows.size].reshape(rows.shape),
)


def episodes(rng, rows, starts):
    """Endless stretches of the repeating signal, each with a trouble, and their tags."""
    at = 0
    while True:
        end = min(at + int(10 ** rng.uniform(1, 5.3)), rows.shape[1])
        marks = starts[(starts >= at) & (starts < end)] - at
        if rng.random() < 0.2:  # wrong tags, and none of the right ones half the time
            wrong = rng.integers(end - at, size=rng.integers(1, 6))
            marks = np.sort(np.r_[marks[: len(marks) * rng.integers(2)], wrong])
        yield TROUBLES[rng.integers(len(TROUBLES))](rng, rows[:, at:end]), marks
        at = end % rows.shape[1]
