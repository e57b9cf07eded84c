# SPDX-License-Identifier: GPL-3.0-or-later
"""Bursts through simulated channels, and who receives them."""

import time
from collections.abc import Sequence
from typing import Any

import numpy as np
import pmt
from gnuradio import blocks, gr
from scipy import interpolate, signal

from .._arrays import Samples
from ..packet_link import burst_transmitter


def transmit(payloads: Sequence[bytes], constellation: Any, sps: int) -> list[Samples]:
    """One burst of unit power for each payload."""
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    transmitter = burst_transmitter(constellation, sps, amplitude=1)
    graph.connect(transmitter, sink)
    graph.start()
    for payload in payloads:
        transmitter.send(payload)
    deadline = time.monotonic() + 60
    while len(sink.tags()) < 2 * len(payloads) and time.monotonic() < deadline:
        time.sleep(0.01)
    graph.stop()
    graph.wait()
    starts = [tag.offset for tag in sink.tags() if str(tag.key) == "tx_sob"]
    return np.split(np.array(sink.data(), np.complex64), starts[1:])


def propagate(
    rng: np.random.Generator,
    burst: Samples,
    sps: int,
    max_offset: float = 0.02,
    max_clock_error: float = 1e-4,
) -> tuple[Samples, int]:
    """Five Rayleigh paths, then random timing, clock error and carrier offset.

    Returns the burst at its old energy, and the delay of the strongest path in samples.
    """
    paths = rng.normal(size=10).view(complex) * 0.7 ** np.arange(5)
    faded = np.pad(signal.upfirdn(burst, paths, sps), (0, 8))
    faded *= np.linalg.norm(burst) / np.linalg.norm(faded)
    n = np.arange(len(faded) - 4)
    times = n * (1 + max_clock_error * rng.uniform(-1, 1)) + rng.random()
    samples = interpolate.CubicSpline(np.arange(len(faded)), faded)(times)
    turns = max_offset * rng.uniform(-1, 1) * n / sps + rng.random()
    turned = np.asarray(samples * np.exp(2j * np.pi * turns), np.complex64)
    return turned, sps * int(np.abs(paths).argmax())


def payloads_in(store: Any) -> list[bytes]:
    """The PDUs that a message_debug block has stored."""
    messages = (store.get_message(i) for i in range(store.num_messages()))
    return [bytes(pmt.u8vector_elements(pmt.cdr(message))) for message in messages]


def receive(samples: Samples, receiver: Any) -> list[bytes]:
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(blocks.vector_source_c(samples.tolist()), receiver)
    graph.msg_connect(receiver, "out", store, "store")
    graph.run()
    return payloads_in(store)
