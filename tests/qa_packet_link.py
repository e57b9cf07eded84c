# SPDX-License-Identifier: GPL-3.0-or-later
"""`burst_transmitter` and `burst_receiver`."""

import importlib.util
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import harness
import numpy as np
import pmt
from gnuradio import blocks, digital, gr, gr_unittest, robust
from gnuradio.robust.experiments import packets
from harness import data_of, source_of, tag_offsets, wait_until
from references import documented_frame
from signals import as_constellation, decibels, gaussian, impulsive, nearest, power, ring

QPSK = digital.constellation_qpsk().base()


def on_air(rng, payloads, constellation=QPSK, sps=4, gaps=(0, 30, 2500), **channel):
    bursts = packets.transmit(payloads, constellation, sps)
    faded = [packets.propagate(rng, burst, sps, **channel)[0] for burst in bursts]
    return np.concatenate([np.pad(burst, (rng.choice(gaps), 0)) for burst in faded])


def receive(samples, constellation=QPSK, sps=4, **options):
    receiver = robust.burst_receiver(constellation, sps, **options)
    return packets.receive(samples, receiver), receiver.status()


class Link(harness.TestCase):
    def test_every_receiver_takes_short_and_long_bursts_through_impulses(self):
        payloads = [self.rng.bytes(size) for size in (1, 1500, 2, 77, 1499, 300)]
        air = on_air(self.rng, payloads)
        air = 1e-3 * (air + impulsive(self.rng, len(air), 1.4, 17))
        for name in ("detector", *harness.EQUALIZERS):
            self.assertEqual(receive(air, receiver=name)[0], payloads, name)

    def test_other_constellations_and_rates(self):
        stock = (
            digital.constellation_bpsk,
            digital.constellation_8psk,
            digital.constellation_16qam,
        )
        for make, sps in zip(stock, (2, 5, 10), strict=True):
            payloads = [self.rng.bytes(150) for _ in range(4)]
            air = on_air(self.rng, payloads, make().base(), sps)
            self.assertEqual(
                receive(air + 0.02 * gaussian(self.rng, len(air)), make().base(), sps)[0], payloads
            )

    def test_status_counts_what_was_lost_and_measures_the_rest(self):
        payloads = [self.rng.bytes(100) for _ in range(5)]
        bursts = packets.transmit(payloads, QPSK, 4)
        bursts[1][1400:] = 0
        air = np.concatenate([bursts[i] for i in (0, 1, 2, 4)])
        air = air * np.exp(2j * np.pi * 0.01 / 4 * np.arange(len(air))) + 0.2 * gaussian(
            self.rng, len(air)
        )
        received, status = receive(air)
        self.assertEqual(received, payloads[::2])
        self.assertEqual(
            [status[key] for key in ("packets", "missed", "payload_errors")], [3, 2, 1]
        )
        self.assertLess(abs(status["packet_error_rate"] - 0.4), 0.1)
        self.assertLess(abs(status["carrier_offset"] - 0.01), 5e-4)
        self.assertLess(max(abs(status["evm_db"] + 20), abs(status["snr_db"] - 20)), 2)

    def test_a_lone_packet_arrives_within_the_stated_latency(self):
        (burst,) = packets.transmit([b"alone"], QPSK, 4)
        for name in ("mccc", "detector"):
            receiver, graph, store = (
                robust.burst_receiver(QPSK, 4, receiver=name),
                gr.top_block(),
                blocks.message_debug(),
            )
            air = np.pad(burst, (3333, 20_000)) + 0.01 * gaussian(self.rng, len(burst) + 23_333)
            stall = harness.Stall(3333 + len(burst) + receiver.latency())
            graph.connect(source_of(air), stall, receiver)
            graph.msg_connect(receiver, "out", store, "store")
            graph.start()
            wait_until(store.num_messages, 5)
            graph.stop()
            graph.wait()
            self.assertEqual(packets.payloads_in(store), [b"alone"])


class Transmitter(gr_unittest.TestCase):
    def test_frames_are_as_the_manual_says(self):
        payload, points = b"gr-robust", ring(8)
        burst = packets.transmit([b"first", payload], as_constellation(points), 4)[1]
        pulse = robust.packet_link._pulse(4, 0.35)
        symbols = np.convolve(burst, pulse)[48::4] / 4
        labels = documented_frame(payload, 1, 3)
        self.assertEqual(len(burst), (128 + len(labels) + 8) * 4 + 48)
        np.testing.assert_array_equal(nearest(points, symbols[128:][: len(labels)]), points[labels])

    def test_bad_messages_are_dropped_and_tags_frame_the_burst(self):
        graph, sink = gr.top_block(), blocks.vector_sink_c()
        transmitter = robust.burst_transmitter(digital.constellation_16qam().base(), 4)
        graph.connect(transmitter, sink)
        graph.start()
        for junk in (
            pmt.PMT_T,
            pmt.cons(pmt.PMT_NIL, pmt.make_f32vector(4, 0)),
            pmt.cons(pmt.PMT_NIL, pmt.make_u8vector(1501, 0)),
        ):
            transmitter._framer.to_basic_block()._post(pmt.intern("in"), junk)
        transmitter.send(bytes(1500))
        wait_until(lambda: tag_offsets(sink, "tx_eob"))
        graph.stop()
        graph.wait()
        burst = data_of(sink)
        self.assertEqual(
            tag_offsets(sink, "tx_sob") + tag_offsets(sink, "tx_eob"), [0, len(burst) - 1]
        )
        self.assertLess(abs(decibels(power(burst) / 0.35**2)), 0.2)
        self.assertLess(abs(burst).max(), 1)

    def test_bad_parameters_are_named(self):
        for make, name, value in (
            (robust.burst_transmitter, "sps", 1),
            (robust.burst_transmitter, "amplitude", -1),
            (robust.burst_receiver, "rolloff", 0),
            (robust.burst_receiver, "receiver", "rls"),
            (robust.burst_receiver, "constellation", as_constellation(ring(3))),
        ):
            with self.assertRaisesRegex(ValueError, f"{name}.* must be"):
                make(**{"constellation": QPSK, "sps": 4, name: value})


@unittest.skipUnless(importlib.util.find_spec("osmosdr"), "gr-osmosdr is not installed")
class RtlTcp(gr_unittest.TestCase):
    def test_packets_pass_the_real_client_from_a_mock_server(self):
        import osmosdr

        rng = np.random.default_rng(0)
        payloads = [rng.bytes(120) for _ in range(20)]
        air = np.pad(on_air(rng, payloads, gaps=[3000], max_offset=0), (20_000, 0))
        # 22 kHz off at 1 MS/s, a DC offset, and samples dropped in the middle of one burst.
        air = 0.15 * air * np.exp(2j * np.pi * 0.022 * np.arange(len(air))) + (0.06 - 0.04j)
        air = np.delete(air + 0.01 * gaussian(rng, len(air)), np.s_[25_000:25_501])
        with tempfile.NamedTemporaryFile() as file:
            np.clip(np.round(127.4 + 128 * air.view(float)), 0, 255).astype(np.uint8).tofile(
                file.name
            )
            command = [sys.executable, Path(__file__).with_name("rtl_tcp_server.py"), file.name]
            with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
                try:
                    # Naming the device keeps gr-osmosdr from searching for others.
                    radio = osmosdr.source(
                        f"numchan=1 rtl_tcp=127.0.0.1:{int(server.stdout.readline())}"
                    )
                    radio.set_sample_rate(1e6)
                    graph, store = gr.top_block(), blocks.message_debug()
                    receiver = robust.burst_receiver(QPSK, 4, max_offset=0.12)
                    graph.connect(
                        radio, blocks.head(gr.sizeof_gr_complex, len(air) + 5000), receiver
                    )
                    graph.msg_connect(receiver, "out", store, "store")
                    graph.run()
                finally:
                    server.kill()
        self.assertEqual(packets.payloads_in(store), payloads[1:])


if __name__ == "__main__":
    gr_unittest.main()
