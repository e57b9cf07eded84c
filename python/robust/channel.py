# SPDX-License-Identifier: GPL-3.0-or-later
"""A channel model with impulsive noise."""

import math

import numpy as np
from gnuradio import blocks, filter, gr
from numpy.typing import ArrayLike

from ._arrays import as_numbers, as_samples, require_reals
from ._robust import alpha_stable_noise_source_c, tag_delay
from .noise import scale_for_gsnr

MAX_TAPS = 65536
SPARE_TAPS = 32


class impulsive_channel(gr.hier_block2):  # type: ignore[misc]
    """Multipath, then a carrier offset, then isotropic alpha-stable noise.

    The GSNR is 10 log10(received power / scale^alpha), where the received power is
    `signal_power`, the input's, times the energy of `taps`. `frequency_offset` is in cycles
    a sample. The noise keeps one random amplitude for `burst_length` samples. Tags come out
    on the strongest path, where the equalizers expect them.
    """

    def __init__(
        self,
        alpha: float = 1.5,
        gsnr_db: float = 25.0,
        taps: ArrayLike = (1.0,),
        frequency_offset: float = 0.0,
        burst_length: int = 1,
        signal_power: float = 1.0,
        seed: int | None = None,
    ) -> None:
        stream = gr.io_signature(1, 1, gr.sizeof_gr_complex)
        super().__init__("impulsive_channel", stream, stream)
        self._gsnr_db, self._signal_power = gsnr_db, signal_power
        # The stock filter skips samples when its length changes, so the length is fixed.
        self._length = max(as_numbers("taps", taps, 1, MAX_TAPS).size, SPARE_TAPS)
        self._multipath = filter.fir_filter_ccc(1, [0.0] * self._length)
        self._tag_delay, self._rotator = tag_delay(), blocks.rotator_cc()
        self._noise = alpha_stable_noise_source_c(alpha, 0.0, seed, burst_length)
        self.set_taps(taps)
        self.set_frequency_offset(frequency_offset)
        adder = blocks.add_cc()
        self.connect(self, self._multipath, self._tag_delay, self._rotator, adder, self)
        self.connect(self._noise, (adder, 1))

    def _set_level(
        self, alpha: float, gsnr_db: float, signal_power: float, taps: ArrayLike
    ) -> None:
        require_reals(signal_power=signal_power)
        if not 0 < signal_power < math.inf:
            raise ValueError(f"signal_power must be above 0 and finite, not {signal_power}")
        energy = float(np.sum(np.abs(taps, dtype=float) ** 2))
        self._noise.set_scale(scale_for_gsnr(gsnr_db, alpha, signal_power * energy))
        self._noise.set_alpha(alpha)
        self._gsnr_db, self._signal_power = gsnr_db, signal_power

    def alpha(self) -> float:
        return self._noise.alpha()

    def set_alpha(self, alpha: float) -> None:
        self._set_level(alpha, self._gsnr_db, self._signal_power, self._taps)

    def gsnr_db(self) -> float:
        return self._gsnr_db

    def set_gsnr_db(self, gsnr_db: float) -> None:
        self._set_level(self.alpha(), gsnr_db, self._signal_power, self._taps)

    def signal_power(self) -> float:
        return self._signal_power

    def set_signal_power(self, signal_power: float) -> None:
        self._set_level(self.alpha(), self._gsnr_db, signal_power, self._taps)

    def noise_scale(self) -> float:
        """The scale that the GSNR comes to."""
        return self._noise.scale()

    def taps(self) -> list[complex]:
        return list(self._taps)

    def set_taps(self, taps: ArrayLike) -> None:
        """Takes as many taps as the channel was made with, or 32 if that is more."""
        response = as_samples("taps", taps, most=MAX_TAPS)
        if not (response.size <= self._length and response.any() and np.isfinite(response).all()):
            raise ValueError(f"taps must be 1 to {self._length} finite values, not all zero")
        self._set_level(self.alpha(), self._gsnr_db, self._signal_power, response)
        self._taps: list[complex] = response.tolist()
        self._multipath.set_taps(self._taps + [0.0] * (self._length - response.size))
        self._tag_delay.set_delay(int(np.argmax(np.abs(response))))

    def frequency_offset(self) -> float:
        return self._frequency_offset

    def set_frequency_offset(self, frequency_offset: float) -> None:
        require_reals(frequency_offset=frequency_offset)
        if not abs(frequency_offset) <= 0.5:
            raise ValueError(f"frequency_offset must be from -0.5 to 0.5, not {frequency_offset}")
        self._frequency_offset = frequency_offset
        self._rotator.set_phase_inc(2 * math.pi * frequency_offset)

    def burst_length(self) -> int:
        return self._noise.burst_length()

    def set_burst_length(self, burst_length: int) -> None:
        self._noise.set_burst_length(burst_length)
