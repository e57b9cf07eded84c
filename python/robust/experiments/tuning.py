# SPDX-License-Identifier: GPL-3.0-or-later
"""Finding the settings at which a stock receiver does best."""

import functools
from collections.abc import Callable, Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np

from .._arrays import Samples

Settings = dict[str, Any]
Choices = Mapping[str, Sequence[Any]]
TOLERANCE = 1.05
"""A walk goes on past a choice that has up to this many times the fewest errors."""


class Tuned(NamedTuple):
    errors: float
    settings: Settings


def tune(count_errors: Callable[..., float], choices: Choices, start: Settings) -> Tuned:
    """Coordinate descent: walks up and down one setting's choices at a time, until none helps."""
    errors_at = functools.cache(count_errors)
    best, previous = Tuned(errors_at(**start), start), None
    while best != previous:
        previous = best
        for name, direction in product(choices, (1, -1)):
            values = choices[name][::direction]
            for value in values[values.index(best.settings[name]) + 1 :]:
                settings = best.settings | {name: value}
                if best.errors == 0 or errors_at(**settings) > TOLERANCE * best.errors:
                    break
                if errors_at(**settings) < best.errors:
                    best = Tuned(errors_at(**settings), settings)
    return best


def clip(samples: Samples, level: float) -> Samples:
    """Limits the magnitude to `level` times its median."""
    magnitude = np.maximum(np.abs(samples), 1e-30)
    return np.asarray(samples * np.minimum(1, level * np.median(magnitude) / magnitude))
