# SPDX-License-Identifier: GPL-3.0-or-later
"""An AX.25 receiver of stock blocks, for a recording of 9,600 Bd BPSK as 48 kHz audio."""

import numpy as np
from gnuradio import analog, blocks, digital, filter, gr, robust
from gnuradio.robust.experiments.packets import payloads_in
from harness import source_of
from scipy import signal
from signals import read_wav

SPS = 5


def baseband(audio):
    """Of the band around 12 kHz, with no filter yet to spread an impulse."""
    return signal.hilbert(audio) * (-1j) ** (np.arange(len(audio)) % 4)


def read_baseband(name):
    return baseband(read_wav(name)[1] / 2000)


def frames(samples, ours, timing_bandwidth=0.02, carrier_bandwidth=0.03):
    """The frames with a good CRC. `ours` adds the blanker and a blind equalizer."""
    bpsk = digital.constellation_bpsk().base()
    matched = filter.firdes.root_raised_cosine(1, SPS, 1, 0.5, 11 * SPS)
    timing = digital.symbol_sync_cc(
        digital.TED_GARDNER, SPS, timing_bandwidth, 1.0, 1.0, 0.01, 1, bpsk
    )
    deframer, store, graph = (
        digital.hdlc_deframer_bp(10, 1000),
        blocks.message_debug(),
        gr.top_block(),
    )
    graph.connect(
        source_of(np.pad(samples, (0, 5000))),
        *[robust.impulse_blanker()] * ours,
        filter.fir_filter_ccf(1, matched),
        analog.agc_cc(2e-3, 1, 1),
        timing,
        *[robust.mccc_equalizer(11, 1, bpsk)] * ours,
        digital.costas_loop_cc(carrier_bandwidth, 2),
        blocks.complex_to_real(),
        digital.binary_slicer_fb(),
        digital.diff_decoder_bb(2),  # NRZI sends a one as no change.
        digital.map_bb([1, 0]),
        digital.descrambler_bb(0x21, 0, 16),  # G3RUH
        deframer,
    )
    graph.msg_connect(deframer, "out", store, "store")
    graph.run()
    return payloads_in(store)
