# SPDX-License-Identifier: GPL-3.0-or-later
"""Soft bits from the demapper and the detector, alone and into gr-fec's Viterbi decoder."""

import harness
import numpy as np
import references
from gnuradio import blocks, digital, fec, gr, gr_unittest, robust
from gnuradio.robust.experiments import links, receivers
from harness import data_of, source_of, tag_offsets
from signals import (
    APSK32,
    QAM16,
    as_constellation,
    decibels,
    gaussian,
    impulsive,
    make_link,
    power,
    ring,
)

# Gray-coded: the labels' two high bits choose the real part.
GRAY_QAM = np.add.outer([-3, -1, 3, 1], 1j * np.array([-3, -1, 3, 1])).ravel() / np.sqrt(10)
BITS = 2042  # with the code's tail, 1,024 symbols


def demap(symbols, constellation, chunk=None, starts=()):
    graph, block, sink = gr.top_block(), robust.soft_demapper(constellation), blocks.vector_sink_f()
    trickle = [harness.Trickle(chunk)] if chunk else []
    graph.connect(source_of(symbols, starts), *trickle, block, sink)
    graph.run()
    return sink, block


class Demapper(harness.TestCase):
    def test_sign_and_order_are_gnu_radios(self):
        mapped = digital.constellation_calcdist(list(ring(8)), [3, 0, 6, 1, 7, 5, 2, 4], 1, 1)
        stock = (
            digital.constellation_bpsk,
            digital.constellation_qpsk,
            digital.constellation_dqpsk,
            digital.constellation_8psk,
            digital.constellation_16qam,
        )
        for constellation in (mapped, *(make() for make in stock)):
            sent = self.rng.choice(constellation.points(), 200)
            expected = np.sign(
                [constellation.calc_soft_dec(symbol, 0.05) for symbol in sent]
            ).ravel()
            self.assert_same(np.sign(data_of(demap(sent, constellation)[0])), expected)
            noisy = sent + 0.01 * gaussian(self.rng, 200)
            detected = robust.detect(noisy, constellation, sent[:64], soft_bits=True).soft_bits
            self.assert_same(np.sign(detected), expected)

    def test_learns_gaussian_noise_and_a_gain_bias_and_gives_the_true_ratios(self):
        points, noise_power = 5 * GRAY_QAM, 25 * 0.08
        received = 0.9 * self.rng.choice(points, 40_000) + np.sqrt(noise_power) * gaussian(
            self.rng, 40_000
        )
        sink, block = demap(received, as_constellation(points))
        self.assertLess(abs(decibels(block.noise_scale() / noise_power)), 0.7)
        self.assertGreater(block.freedom(), 8)
        exact = references.max_log_bits(abs(received[:, None] - 0.9 * points) ** 2 / noise_power)
        exact = np.clip(exact / 4, -2.6, 2.6)[-40_000:]
        self.assertLess(decibels(power(data_of(sink)[-40_000:] - exact) / power(exact)), -14)

    def test_an_impulse_or_a_bad_sample_is_nearly_an_erasure(self):
        received = self.rng.choice(QAM16, 5000) + impulsive(self.rng, 5000, 1.4, 22)
        received[-4:] = 30, np.nan, 1e30, 0
        sink, block = demap(received, as_constellation(QAM16))
        self.assertLess(block.freedom(), 2)
        self.assertLess(abs(data_of(sink)[-16:]).max(), 0.1)
        self.assertLessEqual(abs(data_of(sink)).max(), np.float32(2.6))

    def test_recovers_from_faults_and_ignores_the_buffer_size(self):
        clean = self.rng.choice(APSK32, 16_000) + 0.08 * gaussian(self.rng, 16_000)
        received = clean.copy()
        received[1000:5000] = np.repeat([0, np.inf, 1e14, 1e-3], 1000)
        constellation = as_constellation(APSK32)
        whole, cut, plain = (
            demap(x, constellation, n, [77])[0]
            for x, n in ((received, None), (received, 53), (clean, None))
        )
        self.assert_same(data_of(cut), data_of(whole))
        self.assertEqual(tag_offsets(cut), [77 * 5])
        late = data_of(plain)[-5000:]
        self.assertLess(decibels(power(data_of(whole)[-5000:] - late) / power(late)), -10)

    def test_refuses_a_constellation_without_whole_bits(self):
        with self.assertRaisesRegex(ValueError, "a power of two, not 6"):
            robust.soft_demapper(as_constellation(ring(6)))


class CodedLink(gr_unittest.TestCase):
    """Rate 1/2, K = 7, interleaved 16-QAM, through gr-fec's own encoder and decoder."""

    frames = 100
    order = np.random.default_rng(0).permutation(4096)

    @staticmethod
    def through(source, block, count):
        graph, sink = gr.top_block(), blocks.vector_sink_b()
        graph.connect(source, block, sink)
        graph.run()
        return data_of(sink)[:count]

    def transmit(self, alpha, gsnr_db):
        rng = np.random.default_rng(1)
        bits = rng.integers(2, size=self.frames * BITS)
        code = fec.cc_encoder_make(BITS, 7, 2, [109, 79], 0, fec.CC_TERMINATED, False)
        source = blocks.vector_source_b([*bits.tolist(), *[0] * BITS])
        coded = self.through(source, fec.extended_encoder(code, None, "11"), self.frames * 4096)
        labels = coded.reshape(-1, 4096)[:, self.order].reshape(self.frames, -1, 4) @ [8, 4, 2, 1]
        link = make_link(rng, GRAY_QAM, frames=self.frames, length=1152, payloads=GRAY_QAM[labels])
        return bits, link.impulsive(rng, alpha, gsnr_db) if alpha < 2 else link.noisy(rng, gsnr_db)

    def error_rate(self, bits, soft):
        """`soft` begins with the first training symbol's bits."""
        payloads = soft[: self.frames * 4 * 1152].reshape(self.frames, -1)[:, 4 * 128 :]
        source = blocks.vector_source_f(
            [*payloads[:, np.argsort(self.order)].ravel().tolist(), *[0] * 8192]
        )
        code = fec.cc_decoder.make(BITS, 7, 2, [109, 79], 0, -1, fec.CC_TERMINATED, False)
        decoded = self.through(source, fec.extended_decoder(code, None, None, "11"), len(bits))
        return np.mean((decoded != bits)[10 * BITS :])

    def soft_bits(self, name, link):
        if name == "detector":
            result = robust.detect(
                link.samples, link.points, link.training, link.starts, soft_bits=True
            )
            return result.soft_bits[4 * link.starts[0] :]
        symbols = harness.equalize(link)[0]
        if name == "demapper":
            return data_of(demap(symbols, as_constellation(link.points))[0])
        # The best that Gaussian soft bits can do: told the true gain and noise power.
        sent = link.frames.ravel()
        gain = np.vdot(sent, symbols[: len(sent)]) / np.vdot(sent, sent)
        costs = abs(symbols[:, None] - gain * link.points) ** 2 / power(
            symbols[: len(sent)] - gain * sent
        )
        return np.clip(references.max_log_bits(costs) / 4, -2.6, 2.6)

    def stock_hard_bits(self, link):
        """From the settings that give the fewest symbol errors."""
        link = links.Link(link.points, link.frames, link.training, link.samples, link.starts, 1)

        def payload(**settings):
            return receivers.stock_payload("stock-nlms", link, settings)

        best = receivers.tune_stock("stock-nlms", lambda **s: link.symbol_error_rate(payload(**s)))
        symbols = np.pad(payload(**best.settings), ((0, 0), (len(link.training), 0))).ravel()
        return np.sign(references.max_log_bits(abs(symbols[:, None] - link.points) ** 2))

    def needed_db(self, alpha, make_soft_bits, start_db):
        """The level for a decoded BER of 1e-3, between steps of 1 dB."""
        last = None
        for level in range(start_db, 30):
            bits, link = self.transmit(alpha, level)
            rate = max(self.error_rate(bits, make_soft_bits(link)), 1e-5)
            if rate < 1e-3:
                self.assertIsNotNone(last, "the search must start above 1e-3")
                return level - np.log(1e-3 / rate) / np.log(last / rate)
            last = rate
        return np.inf

    def test_impulsive_noise_needs_1_db_less_than_stock_and_hard_decisions(self):
        stock = self.needed_db(1.5, self.stock_hard_bits, 16)
        for name in ("demapper", "detector"):
            ours = self.needed_db(1.5, lambda link, n=name: self.soft_bits(n, link), 12)
            print(f"alpha 1.5, GSNR for BER 1e-3: {name} {ours:.1f} dB, stock {stock:.1f} dB")
            self.assertLess(ours, stock - 1)

    def test_gaussian_noise_costs_under_half_a_db(self):
        ideal = self.needed_db(2, lambda link: self.soft_bits("gaussian", link), 7)
        for name in ("demapper", "detector"):
            ours = self.needed_db(2, lambda link, n=name: self.soft_bits(n, link), 7)
            print(f"Gaussian, SNR for BER 1e-3: {name} {ours:.1f} dB, Gaussian bits {ideal:.1f} dB")
            self.assertLess(ours, ideal + 0.5)


if __name__ == "__main__":
    gr_unittest.main()
