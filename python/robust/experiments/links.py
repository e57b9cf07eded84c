# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated links with known symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, gr
from numpy.typing import NDArray

from .._arrays import Samples, as_points
from ..channel import impulsive_channel

TAG = "corr_est"
GUARD_SYMBOLS = 32


@dataclass(frozen=True)
class Link:
    """Frames of one length, each led by the same training sequence, at 1 sample a symbol."""

    constellation: Any
    frames: Samples
    training: Samples
    samples: Samples
    starts: NDArray[np.int64]

    def payload(self, symbols: Samples, starts: NDArray[np.int64]) -> Samples:
        """The symbols after each training sequence, a frame a row."""
        return symbols[starts[:, None] + np.arange(len(self.training), self.frames.shape[1])]

    def symbol_error_rate(self, payload: Samples) -> float:
        points = as_points(self.constellation)
        decided = points[np.abs(payload[..., None] - points).argmin(-1)]
        return float(np.mean(decided != self.frames[:, len(self.training) :]))


def tagged_source(samples: Samples, starts: NDArray[np.int64], repeat: bool = False) -> Any:
    key = pmt.intern(TAG)
    tags = [gr.python_to_tag((int(start), key, pmt.PMT_T, pmt.PMT_F)) for start in starts]
    return blocks.vector_source_c(samples.tolist(), repeat, 1, tags)


def run_through(
    block: Any, samples: Samples, starts: NDArray[np.int64]
) -> tuple[Samples, NDArray[np.int64]]:
    """A block's output in a flowgraph, and where its training tags came out."""
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(tagged_source(samples, starts), block, sink)
    graph.run()
    return np.array(sink.data(), np.complex64), np.array([tag.offset for tag in sink.tags()])


def random_channel(rng: np.random.Generator) -> Samples:
    """A direct path and four Rayleigh echoes, of unit energy in all."""
    echo_amplitudes = np.array([0.2, 0, 0.3, 0.2, 0.1])
    taps = echo_amplitudes * (rng.normal(size=5) + 1j * rng.normal(size=5)) / np.sqrt(2)
    taps[1] = np.exp(2j * np.pi * rng.random())
    return np.asarray(taps / np.linalg.norm(taps), np.complex64)


def simulate_link(
    rng: np.random.Generator,
    constellation: Any,
    channels: Sequence[Samples],
    *,
    frames_per_channel: int,
    frame_length: int,
    training_length: int,
    alpha: float,
    gsnr_db: float,
) -> Link:
    """Sends frames through `impulsive_channel`, with each set of taps in turn."""
    points = as_points(constellation)
    training = rng.choice(points, training_length)
    frames = rng.choice(points, (len(channels), frames_per_channel, frame_length))
    frames[..., :training_length] = training
    power = float(np.mean(np.abs(points) ** 2))
    pieces: list[Samples] = []
    starts = []
    for taps, sent in zip(channels, frames, strict=True):
        channel = impulsive_channel(
            alpha, gsnr_db, taps, signal_power=power, seed=int(rng.integers(2**63))
        )
        guard = rng.choice(points, GUARD_SYMBOLS)
        sent_starts = GUARD_SYMBOLS + frame_length * np.arange(frames_per_channel)
        piece, arrivals = run_through(channel, np.r_[guard, sent.ravel(), guard], sent_starts)
        starts.append(arrivals + sum(map(len, pieces)))
        pieces.append(piece)
    return Link(
        constellation,
        frames.reshape(-1, frame_length),
        training,
        np.concatenate(pieces),
        np.concatenate(starts),
    )
