# SPDX-License-Identifier: GPL-3.0-or-later
"""Simulated links with known symbols."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, fft, filter, gr
from numpy.typing import NDArray

from .._arrays import Samples
from ..noise import alpha_stable, scale_for_gsnr
from .constellations import wrong_bits

TAG = "corr_est"
GUARD_SYMBOLS = 64
Starts = NDArray[np.int64]


@dataclass(frozen=True)
class Link:
    """Frames of one length, a frame a row, each led by the same training sequence."""

    points: Samples
    frames: Samples
    training: Samples
    samples: Samples
    starts: Starts
    sps: int

    @property
    def sent(self) -> Samples:
        """The payload as it was sent."""
        return self.frames[:, len(self.training) :]

    def payload(self, symbols: Samples, starts: Starts) -> Samples:
        """The symbols after each training sequence, a frame a row."""
        return symbols[starts[:, None] + np.arange(len(self.training), self.frames.shape[1])]

    def symbol_error_rate(self, payload: Samples) -> float:
        return len(wrong_bits(self.points, payload, self.sent)) / payload.size


def tagged_source(samples: Samples, starts: Starts, repeat: bool = False) -> Any:
    key = pmt.intern(TAG)
    tags = [gr.python_to_tag((int(start), key, pmt.PMT_T, pmt.PMT_F)) for start in starts]
    return blocks.vector_source_c(samples.tolist(), repeat, 1, tags)


def run_through(block: Any, samples: Samples, starts: Starts) -> tuple[Samples, Starts]:
    """A block's output in a flowgraph, and where its training tags came out."""
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(tagged_source(samples, starts), block, sink)
    graph.run()
    marks = [tag.offset for tag in sink.tags() if str(tag.key) == TAG]
    return np.fromiter(sink.data(), np.complex64), np.array(marks)


def gaussian(rng: np.random.Generator, *shape: int) -> NDArray[np.complex128]:
    """Circular, of unit power."""
    return rng.normal(scale=np.sqrt(0.5), size=(*shape, 2)).view(complex)[..., 0]


def impulsive(
    rng: np.random.Generator, size: int, alpha: float, gsnr_db: float, signal_power: float = 1
) -> Samples:
    scale = scale_for_gsnr(gsnr_db, alpha, signal_power)
    return alpha_stable(size, alpha, scale, seed=int(rng.integers(2**63)))


def random_channel(rng: np.random.Generator) -> Samples:
    """A direct path and four Rayleigh echoes, a symbol apart and of unit energy in all."""
    taps = np.array([0.2, 0, 0.3, 0.2, 0.1]) * gaussian(rng, 5)
    taps[1] = np.exp(2j * np.pi * rng.random())
    return np.asarray(taps / np.linalg.norm(taps), np.complex64)


def _upsample(values: Samples, sps: int) -> Samples:
    return np.kron(values, np.arange(sps) == 0)


def simulate_link(
    rng: np.random.Generator,
    points: Samples,
    channels: Sequence[Samples],
    *,
    frames_per_channel: int,
    frame_length: int,
    training_length: int,
    alpha: float,
    gsnr_db: float,
    sps: int = 1,
) -> Link:
    """Sends frames through each channel in turn. Points and channels have unit power."""
    training = rng.choice(points, training_length)
    frames = rng.choice(points, (len(channels), frames_per_channel, frame_length))
    frames[..., :training_length] = training
    pulse = np.array(filter.firdes.low_pass(1, sps, 0.5, 0.25, fft.window.WIN_HANN))  # 8 symbols
    pulse /= pulse.max()
    pieces: list[Samples] = []
    starts = []
    for taps, sent in zip(channels, frames, strict=True):
        response = np.convolve(_upsample(taps, sps), pulse)
        guard = rng.choice(points, GUARD_SYMBOLS)
        first = sum(map(len, pieces)) + GUARD_SYMBOLS * sps + np.abs(response).argmax()
        starts.append(first + frame_length * sps * np.arange(frames_per_channel))
        pieces.append(np.convolve(_upsample(np.r_[guard, sent.ravel(), guard], sps), response))
    clean = np.concatenate(pieces, dtype=np.complex64)
    samples = clean + impulsive(rng, len(clean), alpha, gsnr_db)
    return Link(
        points, frames.reshape(-1, frame_length), training, samples, np.concatenate(starts), sps
    )
