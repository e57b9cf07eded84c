# SPDX-License-Identifier: GPL-3.0-or-later
"""A packet link: PDUs to bursts, and back."""

from typing import Any

import numpy as np
import pmt
from gnuradio import filter, gr

from . import _robust
from ._arrays import require_integers, require_reals

PULSE_SYMBOLS = 12
EQUALIZER_TAPS = 25
MAX_CLOCK_ERROR = 1e-3  # A search for more would add to the latency.


def _samples() -> Any:
    return gr.io_signature(1, 1, gr.sizeof_gr_complex)


def _check_pulse(sps: int, rolloff: float) -> None:
    require_integers(sps=sps)
    require_reals(rolloff=rolloff)
    if not 2 <= sps <= 64:
        raise ValueError(f"sps must be from 2 to 64, not {sps}")
    if not 0.1 <= rolloff <= 1:
        raise ValueError(f"rolloff must be from 0.1 to 1, not {rolloff}")


def _pulse(sps: int, rolloff: float) -> list[float]:
    """A root-raised-cosine pulse that turns symbols of unit power into samples of unit power."""
    _check_pulse(sps, rolloff)
    taps = np.array(filter.firdes.root_raised_cosine(1, sps, 1, rolloff, PULSE_SYMBOLS * sps + 1))
    return list(taps * np.sqrt(sps) / np.linalg.norm(taps))


class burst_transmitter(gr.hier_block2):  # type: ignore[misc]
    """Turns each PDU of 1 to 1,500 bytes on "in" into a burst, tagged tx_sob and tx_eob.

    `amplitude` is the burst's RMS; the default keeps the peaks of QAM under 1. With
    `fill_gaps`, zeros come out between bursts, for a simulation or a file.
    """

    def __init__(
        self,
        constellation: Any,
        sps: int,
        rolloff: float = 0.35,
        amplitude: float = 0.35,
        fill_gaps: bool = False,
    ) -> None:
        super().__init__("burst_transmitter", gr.io_signature(0, 0, 0), _samples())
        self._pulse = _pulse(sps, rolloff)
        self._framer = _robust.burst_framer(constellation, sps, len(self._pulse) - 1, fill_gaps)
        self._filter = filter.fir_filter_ccf(1, self._pulse)
        self.set_amplitude(amplitude)
        self.message_port_register_hier_in("in")
        self.msg_connect(self, "in", self._framer, "in")
        self.connect(self._framer, self._filter, self)

    def send(self, payload: bytes) -> None:
        """Queues a payload, as a PDU on "in" would."""
        if not 1 <= len(payload) <= 1500:
            raise ValueError(f"payload must be 1 to 1500 bytes, not {len(payload)}")
        pdu = pmt.cons(pmt.PMT_NIL, pmt.init_u8vector(len(payload), list(payload)))
        self._framer.to_basic_block()._post(pmt.intern("in"), pdu)

    def set_amplitude(self, amplitude: float) -> None:
        require_reals(amplitude=amplitude)
        if not 0 <= amplitude <= 1e6:
            raise ValueError(f"amplitude must be from 0 to 1e6, not {amplitude}")
        self._filter.set_taps([amplitude * tap for tap in self._pulse])


class burst_receiver(gr.hier_block2):  # type: ignore[misc]
    """Finds the bursts of `burst_transmitter`, and sends the payloads with a good CRC on "out".

    `max_offset` is the carrier offset to search, in cycles a symbol. `receiver` names one of
    the equalizers, or "detector". The port "status" sends `status()` after each frame.
    """

    def __init__(
        self,
        constellation: Any,
        sps: int,
        rolloff: float = 0.35,
        max_offset: float = 0.02,
        receiver: str = "mccc",
    ) -> None:
        super().__init__("burst_receiver", _samples(), gr.io_signature(0, 0, 0))
        _check_pulse(sps, rolloff)
        require_reals(max_offset=max_offset)
        self._deframer = _robust.burst_deframer(constellation, 1)
        self._demodulator = _robust.demodulator(
            sps,
            constellation,
            training_sequence=self._deframer.preamble(),
            rolloff=rolloff,
            max_offset=max_offset,
            max_clock_error=MAX_CLOCK_ERROR,
            receiver=str(receiver),
            num_taps=EQUALIZER_TAPS,
        )
        self.connect(self, self._demodulator, self._deframer)
        self.connect((self._demodulator, 1), (self._deframer, 1))
        for port in ("out", "status"):
            self.message_port_register_hier_out(port)
            self.msg_connect(self._deframer, port, self, port)

    def status(self) -> dict[str, Any]:
        """Packet counts, and the EVM, SNR and carrier offset of the last good packet."""
        return dict(self._deframer.status())

    def summary(self) -> str:
        """The status as one line, for a label."""
        return (
            "{packets} packets, error rate {packet_error_rate:.1%}, EVM {evm_db:.1f} dB,"
            " SNR {snr_db:.1f} dB, offset {carrier_offset:+.4f} cycles/symbol,"
            " bad headers {header_errors}, bad payloads {payload_errors}"
        ).format_map(self.status())

    def latency(self) -> int:
        """The most input samples that must follow a burst before its payload comes out."""
        return int(self._demodulator.latency())
