# SPDX-License-Identifier: GPL-3.0-or-later
"""The demodulator beside the stock blocks that do its job."""

from typing import Any

import numpy as np
import scenes
from gnuradio import analog, digital, filter, gr, robust
from other_blocks import rate_on
from timing import show

ROLLOFF = 0.35


class StockChain(gr.hier_block2):  # type: ignore[misc]
    """The matched filter spans 11 symbols, the FLL has 44 taps and the equalizer 15."""

    def __init__(self, sps: int, constellation: Any) -> None:
        stream = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        super().__init__("stock_chain", stream, stream)
        matched = filter.firdes.root_raised_cosine(1, sps, 1, ROLLOFF, 11 * sps)
        cma = digital.adaptive_algorithm_cma(constellation, 1e-4, 1).base()
        self.chain = (
            analog.agc_cc(1e-3, 1, 1),
            digital.fll_band_edge_cc(sps, ROLLOFF, 44, 0.01),
            filter.fir_filter_ccf(1, matched),
            digital.symbol_sync_cc(digital.TED_GARDNER, sps, 0.02, 1.0, 1.0, 0.01 * sps, 2),
            digital.linear_equalizer(15, 2, cma),
            digital.costas_loop_cc(0.03, min(constellation.arity(), 4)),
        )
        self.connect(self, *self.chain, self)


def speed() -> None:
    """against AGC, FLL, matched filter, Symbol Sync, CMA equalizer and Costas loop, at 20 dB"""
    rng = np.random.default_rng(0)
    for name, sps in (("qpsk", 4), ("bpsk", 5), ("16qam", 4), ("bpsk", 40)):
        constellation = scenes.constellation(name)
        pulses = np.zeros(20_000 * sps, complex)
        pulses[::sps] = rng.choice(constellation.points(), 20_000)
        pulse = filter.firdes.root_raised_cosine(sps, sps, 1, ROLLOFF, 12 * sps)
        # Circular, with a whole number of turns, so that the repeated signal has no seam.
        samples = np.fft.ifft(np.fft.fft(pulses) * np.fft.fft(pulse, len(pulses)))
        samples *= np.exp(2j * np.pi * 0.1 / sps * np.arange(len(samples)))
        samples += 0.1 * np.sqrt(sps / 2) * rng.normal(size=2 * len(samples)).view(complex)
        peer = rate_on(StockChain(sps, constellation), samples)
        show(f"{name}, {sps} sps: stock chain", peer)
        block = robust.demodulator(sps, constellation)
        rate = rate_on(block, samples)
        locked = block.status()["locked_symbols"] / block.status()["symbols"]
        show(f"{name}, {sps} sps: demodulator", rate, peer, f"locked on {locked:.1%}")
