# SPDX-License-Identifier: GPL-3.0-or-later
"""The frame parser, on soft bits that no transmitter would send."""

import binascii

import harness
import numpy as np
import pmt
from gnuradio import blocks, gr, gr_unittest, robust
from gnuradio.robust.experiments import packets
from hypothesis import given
from hypothesis import strategies as st
from references import documented_frame, documented_section
from signals import QPSK, as_constellation

PREAMBLE_BITS = 256
GOOD = b"still alive"


def soft_bits(labels):
    return np.r_[np.zeros(PREAMBLE_BITS), 2.0 * (np.c_[labels >> 1, labels & 1].ravel()) - 1]


def parse(soft, starts, tag_value=True):
    """The payloads, when a good frame and enough idle bits for any open one follow."""
    starts = [*starts, len(soft) // 2]
    soft = np.r_[soft, soft_bits(documented_frame(GOOD, 0, 2)), np.zeros(25_000)]
    estimates = [(start, key, tag_value) for start in starts for key in ("freq_est", "snr_est")]
    deframer = robust._robust.burst_deframer(as_constellation(QPSK), 2)
    graph, store = gr.top_block(), blocks.message_debug()
    graph.connect(harness.source_of(np.ones(len(soft) // 2), starts, estimates), deframer)
    graph.connect(blocks.vector_source_f(soft.tolist()), (deframer, 1))
    graph.msg_connect(deframer, "out", store, "store")
    graph.run()
    assert all(pmt.is_dict(pmt.car(store.get_message(i))) for i in range(store.num_messages()))
    return packets.payloads_in(store), deframer.status()


class Parser(gr_unittest.TestCase):
    @given(
        st.integers(0, 2047) | st.sampled_from([0, 1, 1500, 1501]),
        st.integers(0, 8191),
        st.binary(max_size=40),
    )
    def test_any_header_with_a_right_crc(self, length, sequence, body):
        header = (length << 13 | sequence).to_bytes(3, "big")
        header += binascii.crc_hqx(header, 0xFFFF).to_bytes(2, "big")
        labels = np.r_[documented_section(header, 2, 2), documented_section(body + b"?", 1, 2)]
        payloads, status = parse(soft_bits(labels), [0])
        self.assertEqual(payloads, [GOOD])
        valid = 1 <= length <= 1500
        self.assertEqual((status["header_errors"], status["payload_errors"]), (not valid, valid))

    @given(
        st.lists(st.floats(width=32), min_size=1, max_size=50),
        st.lists(st.integers(0, 999), max_size=30),
        st.floats() | st.text(max_size=3) | st.none(),
    )
    def test_any_soft_bits_and_tags(self, values, starts, tag_value):
        payloads, _ = parse(np.resize(values, 2000), sorted(starts), tag_value)
        self.assertEqual(payloads, [GOOD])

    @given(st.binary(min_size=1, max_size=60), st.integers(0, 2**32), st.floats(0, 0.5))
    def test_a_damaged_frame_comes_out_right_or_not_at_all(self, payload, seed, share_flipped):
        soft = soft_bits(documented_frame(payload, 5, 2))
        soft[np.random.default_rng(seed).random(len(soft)) < share_flipped] *= -1
        payloads, _ = parse(soft, [0])
        self.assertIn(payloads, [[payload, GOOD]] + [[GOOD]] * (share_flipped > 0.001))


if __name__ == "__main__":
    gr_unittest.main()
