# SPDX-License-Identifier: GPL-3.0-or-later
"""gr-robust analyze, equalize and separate."""

import itertools
import json
import resource
import signal as signals
from importlib.util import find_spec
from unittest import skipUnless

import command_line
import harness
import mixtures
import numpy as np
from gnuradio import gr_unittest, robust
from gnuradio.robust.cli import analyze
from gnuradio.robust.experiments import blanker_trial, impulsiveness
from impairments import shaped
from scipy import signal, stats
from scipy.io import wavfile
from signals import QAM16, QPSK, decibels, gaussian, impulsive, make_link, power, recording

needs_sigmf = skipUnless(find_spec("sigmf"), "the sigmf package is not installed")


def read_sigmf(path):
    import sigmf

    opened = sigmf.fromfile(path)
    opened.validate()
    return opened


class Analyze(command_line.TestCase):
    def test_alpha_and_scale_of_independent_generators(self):
        rng = np.random.default_rng(1)
        for alpha in (0.6, 1.0, 1.3, 1.6, 1.9, 2.0):
            real = stats.levy_stable.rvs(alpha, 0, size=50_000, random_state=rng).astype("f4")
            circular = impulsive(rng, 50_000, min(alpha, 1.9999), 0).astype("c8")
            for noise in (real, circular):
                found = impulsiveness.measure([0.01 * noise + 0.2], np.iscomplexobj(noise))
                self.assertAlmostEqual(found.alpha, alpha, delta=0.05)
                self.assertAlmostEqual(found.scale, 0.01, delta=5e-4)

    def test_bursts_gaps_and_bad_samples(self):
        rng = np.random.default_rng(2)
        for length in (1, 10):
            held = np.repeat(np.where(rng.random(100_000 // length) < 0.01, 30, 1), length)
            noise = held * gaussian(rng, 100_000)
            noise[6400:12800], noise[20_000:20_010] = 0, np.nan
            noise.astype("c8").tofile(self.folder / "$x^$.cf32")
            result = self.result("analyze", "$x^$.cf32")
            found = [result[key] for key in ("verdict", "burst_length", "samples_left_out")]
            self.assertEqual(found, ["impulsive", length, 6410])

    def test_gaussian_noise_from_a_coarse_converter_and_a_signal(self):
        rng = np.random.default_rng(3)
        np.round(rng.normal(127.3, 1.5, 200_000)).astype("u1").tofile(self.folder / "a.cu8")
        self.assertIn("is gaussian", self.text("analyze", "a.cu8"))
        np.save(self.folder / "b.npy", rng.choice(QAM16, 10_000))
        self.assertEqual(self.result("analyze", "b.npy")["verdict"], "bounded")

    def test_steps_of_a_converter_are_no_impulses(self):
        rng = np.random.default_rng(4)
        for offset, deviation in itertools.product((0, 0.2, 0.5), (0.25, 0.4, 0.7)):
            parts = np.round(rng.normal(offset, deviation, 100_000)).astype("f4")
            for verdict in ("gaussian", "impulsive"):
                for noise in (parts, parts.view("c8")):
                    found = impulsiveness.measure([noise], np.iscomplexobj(noise))
                    self.assertEqual(analyze.judge(found), verdict, (offset, deviation))
                parts[::500] = 20

    def test_the_advice_is_a_setting_that_works(self):
        rng = np.random.default_rng(5)
        noise = gaussian(rng, 100_000).astype("c8")
        noise[50_000:51_000] *= 100
        trial = blanker_trial.best_trial([noise])
        self.assertIn("impulse_blanker(max_length=2048)", analyze.advise(trial, True))
        block = robust.impulse_blanker(max_length=trial.max_length)
        cleaned = harness.data_of(harness.run(harness.source_of(noise), block))
        self.assertAlmostEqual(decibels(power(noise) / power(cleaned)), trial.removed_db, delta=0.2)
        self.assertGreater(trial.removed_db, 19)
        useless = blanker_trial.best_trial([noise[:50_000]])
        self.assertIn("only 0.0 dB", analyze.advise(useless, True))

    def test_shrimp_are_impulsive(self):
        for site in ("CI01", "GR01", "PM05"):
            result = self.result("analyze", recording(f"shrimp_{site}.wav"))
            self.assertEqual(result["verdict"], "impulsive")
            self.assertLess(result["alpha"], 1.85)

    def test_refusals(self):
        np.zeros(5000, "c8").tofile(self.folder / "a.cf32")
        np.save(self.folder / "b.npy", np.ones((2, 5000), "c8"))
        self.assert_refused("a.cf32: it has 8 finite samples that vary", "analyze", "a.cf32")
        self.assert_refused("--channel", "analyze", "b.npy")
        self.assert_refused("no such file", "analyze", "c.wav")
        self.assert_refused("no folder", "analyze", "a.cf32", "-o", "absent/plot")


@needs_sigmf
class Equalize(command_line.TestCase):
    def save_link(self, points=QAM16, sps=4, **options):
        rng = np.random.default_rng(0)
        link = make_link(rng, points, sps=sps, **options).off_frequency(0.003).noisy(rng, 30)
        (1e-3 * link.samples).astype("c8").tofile(self.folder / "link.cf32")
        np.savetxt(self.folder / "sent.txt", 3 * link.training[:, None].view(float), "%.3f")
        return link, ["equalize", "link.cf32", "--training", "sent.txt", "--sps", sps]

    def assert_decoded(self, link, result):
        written = read_sigmf(self.folder / result["output"])
        self.assertEqual(link.error_rate(written.read_samples()), 0)
        starts = [note["core:sample_start"] for note in written.get_annotations()]
        self.assertEqual(starts, list(range(0, link.frames.size, link.frames.shape[1])))
        self.assertAlmostEqual(
            result["symbols"], (len(link.samples) - link.starts[0]) / link.sps, delta=2
        )
        return written

    def test_finds_the_training_at_any_rate(self):
        for sps, receiver in ((1, "mccc"), (2, "detector"), (5, "lad")):
            link, words = self.save_link(sps=sps)
            self.assert_decoded(link, self.result(*words, "--receiver", receiver))

    def test_audio_with_a_carrier_and_a_fractional_rate(self):
        link, _ = self.save_link(QPSK)
        samples = signal.resample_poly(link.samples, 147, 32)  # 18.375 samples a symbol
        audio = (samples * np.exp(2j * np.pi * 9000 / 44100 * np.arange(len(samples)))).real
        wavfile.write(self.folder / "link.wav", 44100, (5000 * audio).astype("i2"))
        words = ["link.wav", "--symbol-rate", 2400, "--carrier", 9000, "--training", "sent.txt"]
        written = self.assert_decoded(link, self.result("equalize", *words))
        self.assertAlmostEqual(written.get_global_field("core:sample_rate"), 2400)

    def test_times_and_retunings_are_kept(self):
        link, _ = self.save_link()
        np.pad(link.samples, (4000, 0)).astype("c8").tofile(self.folder / "a.sigmf-data")
        captures = [
            {"core:sample_start": start, "core:frequency": hertz, "core:datetime": time}
            for start, hertz, time in (
                (0, 1e8, "2024-01-01T00:00:00Z"),
                (24_000, 2e8, "2024-01-01T01:00:00Z"),
            )
        ]
        fields = {"core:datatype": "cf32_le", "core:sample_rate": 4000}
        (self.folder / "a.sigmf-meta").write_text(
            json.dumps({"global": fields, "captures": captures})
        )
        result = self.result("equalize", "a.sigmf-meta", "--training", "sent.txt", "--sps", 4)
        first, second = read_sigmf(self.folder / result["output"]).get_captures()
        begins = 4000 + link.starts[0]
        self.assertEqual([first["core:frequency"], second["core:frequency"]], [1e8, 2e8])
        self.assertAlmostEqual(float(first["core:datetime"][17:-1]), begins / 4000, delta=2e-3)
        self.assertAlmostEqual(second["core:sample_start"], (24_000 - begins) / 4, delta=2)
        self.assertRegex(second["core:datetime"], "T01:00:00.000")

    def test_the_gaps_between_bursts_do_not_count_as_errors(self):
        link, words = self.save_link(frames=1, length=400)
        bursts = np.tile(np.pad(link.samples, (0, 20_000)), 5)
        bursts += 0.03 * gaussian(np.random.default_rng(0), len(bursts))
        bursts.astype("c8").tofile(self.folder / "link.cf32")
        result = self.result(*words)
        self.assertEqual(result["trainings"], 5)
        self.assertLess(result["evm_db"], -25)

    def test_starts_blind_with_no_training(self):
        link, _ = self.save_link(frames=1, length=6000)
        result = self.result("equalize", "link.cf32", "--sps", 4, "--constellation", "16qam")
        symbols = read_sigmf(self.folder / result["output"]).read_samples()
        self.assertEqual(link.blind_error_rate(symbols, 0), 0)

    def test_finds_the_rate_and_the_carrier(self):
        rng = np.random.default_rng(1)
        burst = np.pad(shaped(rng.choice(QPSK, 3000), 17.3), 40_000)
        burst *= np.exp(-2j * np.pi * 0.21 * np.arange(len(burst)))
        np.save(self.folder / "a.npy", burst + 0.4 * gaussian(rng, len(burst)))
        result = self.result("equalize", "a.npy", "--constellation", "qpsk", "--sample-rate", 1e4)
        self.assertAlmostEqual(result["sps"], 17.3, delta=0.01)
        self.assertAlmostEqual(result["carrier_hz"], -2100, delta=1)
        self.assertAlmostEqual(result["locked_symbols"], 3000, delta=150)
        self.assertAlmostEqual(result["evm_db"], decibels(0.16 / 17.3), delta=1)

        wrong = self.start("equalize", "a.npy", "--constellation", "qpsk", "--sps", 12)
        self.assertRegex(wrong.communicate(timeout=100)[1], r"never locked.*--sps 17\.[23]")
        self.assertEqual(wrong.returncode, 1)

    def test_a_bpsk_preamble_and_a_short_sync_word_leave_the_payload_upright(self):
        rng = np.random.default_rng(2)
        for known in (rng.choice([1, -1], 128), rng.choice(QPSK, 24)):
            sent = np.r_[known, rng.choice(QPSK, 1000)]
            air = 1j * np.pad(shaped(sent, 4), 999)
            np.save(self.folder / "a.npy", air + 0.1 * gaussian(rng, len(air)))
            np.save(self.folder / "b.npy", known)
            result = self.result("equalize", "a.npy", "--training", "b.npy", "--constellation=qpsk")
            symbols = read_sigmf(self.folder / result["output"]).read_samples()
            self.assertLess(decibels(power(symbols[: len(sent)] - sent)), -20)

    def test_recorded_usrp_capture_has_no_error(self):
        capture, sent = recording("usrp_qpsk.sigmf-meta"), recording("usrp_qpsk_symbols.npy")
        words = ["equalize", capture, "--sps", 20, "--training", sent, "--training-length", 128]
        self.assertIn("symbol errors   0 of 4,872", self.text(*words))

    def test_nothing_is_overwritten_unasked_or_left_half_written(self):
        _, words = self.save_link()
        names = {self.result(*words)["output"] for _ in range(2)}
        self.assertEqual(names, {"link-equalized.sigmf-meta", "link-equalized-2.sigmf-meta"})
        words += ["-o", "link-equalized.sigmf-data"]
        self.assert_refused("exists", *words)
        self.assert_refused("not in it at 7", *words, "--force", "--sps", 7)

        def fill_disk():
            resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 22, 1 << 22))

        _, words = self.save_link(sps=1, frames=600)
        self.assert_refused("too large", *words, preexec_fn=fill_disk)
        self.assertIn("EVM", self.text(*words, "-o", "link-equalized", "--force"))

    def test_an_interruption_leaves_nothing(self):
        _, words = self.save_link()
        with (self.folder / "link.cf32").open("ab") as file:
            file.truncate(1 << 35)  # sparse
        before, process = set(self.folder.iterdir()), self.start(*words)
        self.assertTrue(harness.wait_until(lambda: any(self.folder.glob(".*/*.sigmf-data"))))
        process.send_signal(signals.SIGTERM)
        self.assertIn("interrupted", process.communicate(timeout=60)[1])
        self.assertEqual((process.returncode, set(self.folder.iterdir())), (130, before))

    def test_memory_is_flat(self):
        link, words = self.save_link(sps=2)
        with (self.folder / "link.cf32").open("ab") as file:
            for _ in range(3000):  # 390 MB
                file.write(link.samples.astype("c8").data)
        for command in (
            [*words, "--max-offset", 0.01],
            ["analyze", "link.cf32"],
            ["separate", *["link.cf32"] * 2, "--num-outputs", 1],
        ):
            self.assertLess(self.peak_megabytes(*command), 300)

    def test_refusals(self):
        _, words = self.save_link()
        self.assert_refused("--sample-rate", *words, "--carrier", 1000)
        self.assert_refused("not points of qpsk", *words, "--constellation", "qpsk")
        self.assert_refused("holds 128 symbols", *words, "--training-length", 200)


@needs_sigmf
class Separate(command_line.TestCase):
    def test_one_file_or_several(self):
        rng = np.random.default_rng(0)
        sources = mixtures.symbols(rng, 2, 10_000)
        mixed = mixtures.mix(rng, sources, 30, antennas=3).astype("c8")
        np.save(self.folder / "all.npy", mixed)
        np.save(self.folder / "two.npy", mixed[:2].T)
        np.r_[mixed[2], mixed[2, :5]].tofile(self.folder / "third.cf32")

        whole = self.result("separate", "all.npy", "--num-outputs", 2)
        outputs = read_sigmf(self.folder / whole["output"]).read_samples().T
        self.assertLess(mixtures.gap_db(outputs, mixed, sources), 1)
        text = self.text("separate", "two.npy", "third.cf32", "-o", "parts")
        self.assertRegex(text, "(?s)output 2: no source.*last 5 samples are left out")
        np.testing.assert_array_equal(
            read_sigmf(self.folder / "parts").read_samples().T[:2], outputs
        )

    def test_refusals(self):
        np.save(self.folder / "noise.npy", gaussian(np.random.default_rng(0), 2, 8192))
        np.save(self.folder / "one.npy", np.ones(100, complex))
        self.assert_refused("nothing to separate", "separate", "noise.npy")
        self.assert_refused("2 to 16 antennas", "separate", "one.npy")


if __name__ == "__main__":
    gr_unittest.main()
