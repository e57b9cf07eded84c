# SPDX-License-Identifier: GPL-3.0-or-later
"""The stages of a stock AX.25 receiver, for BPSK satellites recorded as 48 kHz audio.

A test puts the blocks that it compares between `synchronized` and `count_frames`.
"""

import functools
from typing import NamedTuple

import numpy as np
from gnuradio import analog, blocks, digital, filter, gr
from harness import source_of
from scipy import signal
from signals import read_wav


class Downlink(NamedTuple):
    baud: int
    carrier_hz: int
    frames: int  # that the recording is known to hold


DOWNLINKS = {
    "picsat_9k6": Downlink(9600, 12_000, 57),
    "pwsat2": Downlink(1200, 1500, 4),
    "shaonian_xing": Downlink(9600, 12_000, 4),
    "gr01": Downlink(1200, 1500, 1),
    "il01": Downlink(9600, 12_000, 1),
    "mysat1": Downlink(1200, 2000, 1),  # Around 1,500 Hz, the matched filter would miss it.
}
FM_DOWNLINKS = {
    "tigrisat": Downlink(9600, 0, 4),
    "us01": Downlink(9600, 0, 1),
    "se01": Downlink(9600, 0, 1),
    "irazu": Downlink(9600, 0, 1),
}
"""FSK, as an FM receiver's output."""
AUDIO_RATE = 48_000
SPS = 5
BPSK = digital.constellation_bpsk().base()
COSTAS_BANDWIDTHS = (0.01, 0.03, 0.0628, 0.1)
STARTS = (0, 7, 53, 131, 269, 422)
"""Samples to skip. Each meets the loops with another phase of clock and carrier."""


def baseband(audio, downlink):
    """At SPS samples a symbol. At 9,600 Bd, no filter has yet spread an impulse."""
    turns = downlink.carrier_hz / AUDIO_RATE * np.arange(len(audio))
    shifted = signal.hilbert(audio) * np.exp(-2j * np.pi * turns)
    return signal.resample_poly(shifted, SPS * downlink.baud, AUDIO_RATE)


@functools.cache
def read_baseband(name):
    """At unit power, so that the AGC starts near its goal."""
    samples = baseband(read_wav(f"{name}.wav")[1], DOWNLINKS[name])
    return samples / np.std(samples)


def through(samples, *chain):
    graph, sink = gr.top_block(), blocks.vector_sink_c()
    graph.connect(source_of(samples), *chain, sink)
    graph.run()
    return np.array(sink.data())


def synchronized(samples, timing_bandwidth=0.02):
    """The symbols behind the matched filter, AGC and Symbol Sync. Their carrier still turns."""
    matched = filter.firdes.root_raised_cosine(1, SPS, 1, 0.5, 11 * SPS)
    max_deviation = 0.01 * SPS  # Sound cards' clocks are up to 3,200 ppm off.
    return through(
        np.pad(samples, (0, 200 * SPS)),  # Stock blocks drop their tails.
        filter.fir_filter_ccf(1, matched),
        analog.agc_cc(2e-3, 1, 1),
        digital.symbol_sync_cc(
            digital.TED_GARDNER, SPS, timing_bandwidth, 1.0, 1.0, max_deviation, 1, BPSK
        ),
    )


def count_hdlc_frames(bits):
    graph, store = gr.top_block(), blocks.message_debug()
    deframer = digital.hdlc_deframer_bp(15, 1000)
    flush = np.zeros(32_000, bool)  # The deframer waits for more than its longest frame.
    graph.connect(blocks.vector_source_b(np.r_[bits, flush].tolist()), deframer)
    graph.msg_connect(deframer, "out", store, "store")
    graph.run()
    return store.num_messages()


def count_frames(symbols):
    """The frames with a good CRC, sent with or without the G3RUH scrambler."""
    levels = np.real(symbols) > 0
    bits = levels[1:] == levels[:-1]  # NRZI sends a one as no change.
    descrambled = bits[17:] ^ bits[5:-12] ^ bits[:-17]  # 1 + x^12 + x^17
    return count_hdlc_frames(bits) + count_hdlc_frames(descrambled)


@functools.cache
def symbols_from_each_start(name):
    return [synchronized(read_baseband(name)[start:]) for start in STARTS]


def frames_with(name, make_block):
    """The frames from all STARTS together, with a new block that must find the carrier."""
    return sum(count_frames(through(run, make_block())) for run in symbols_from_each_start(name))


def frames_with_costas_loop(name):
    """At the bandwidth that suits this recording best."""
    return max(
        frames_with(name, functools.partial(digital.costas_loop_cc, bandwidth, 2))
        for bandwidth in COSTAS_BANDWIDTHS
    )
