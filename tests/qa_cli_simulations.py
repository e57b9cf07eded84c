# SPDX-License-Identifier: GPL-3.0-or-later
"""gr-robust demo, reproduce and sweep."""

import csv
import signal
from importlib.util import find_spec
from unittest import skipUnless

import command_line
import harness
import mixtures
import numpy as np
from gnuradio import gr_unittest
from gnuradio.robust.experiments import baselines, sweep, tuning
from matplotlib.image import imread

# Mean bit error rate and its deviation over 2,000 trials at 10, 16 and 20 dB, and NMSE over
# Wiener's in 200 runs at 30 and 60 dB. Both are from a separate implementation of the papers.
BIT_ERROR_RATES = {
    "MCCC 1": [(0.3159, 0.028), (0.1804, 0.019), (0.1188, 0.018)],
    "MCCC 10": [(0.3656, 0.019), (0.2328, 0.030), (0.1420, 0.027)],
    "MCCC 100": [(0.3691, 0.019), (0.2677, 0.045), (0.1693, 0.057)],
    "MCCC auto": [(0.3389, 0.021), (0.1855, 0.018), (0.1198, 0.016)],
    "CRLS": [(0.3691, 0.019), (0.2679, 0.045), (0.1695, 0.057)],
    "CLMS": [(0.4576, 0.077), (0.2867, 0.112), (0.2005, 0.105)],
    "LAD": [(0.3959, 0.077), (0.2401, 0.085), (0.1631, 0.065)],
    "ZF": [(0.3266, 0.011), (0.1932, 0.009), (0.1383, 0.008)],
}
GAPS_DB = {"BCA": (1.52, 1.83), "BCA + DD": (0.44, 0), "ZF": (0.91, 0.14)}
SWEEP = ["sweep", "--receivers", "mccc", "stock-dfe", "--gsnr-db", 18, 26, "--trials", 7]
SWEEP += ["--frames", 1]


class Demo(command_line.TestCase):
    def test_error_rates_and_plot(self):
        long, bursts = self.result("demo")["symbol_error_rate"].values()
        long_stock, burst_stock = (min(r["stock-nlms"], r["stock-lms"]) for r in (long, bursts))
        self.assertLess(long["mccc"], 1.15 * long_stock)
        self.assertLess(long["detector"], 0.5 * long_stock)
        self.assertLess(bursts["mccc"], 1.25 * burst_stock)  # On some seeds they tie.
        # A stock equalizer that must train 21 taps on each burst gets half of the symbols wrong.
        self.assertLess(max(bursts["stock-nlms"], bursts["stock-lms"]), 0.1)
        self.assertGreater(imread(self.folder / "demo.png").std(), 0.05)
        self.assertIn("demo-2.png", self.text("demo"))

    def test_every_command_has_help(self):
        for command in ("demo", "analyze", "equalize", "separate", "reproduce", "sweep"):
            self.assertIn(command, self.text("--help"))
            self.assertIn("--json", self.text(command, "--help"))


class Reproduce(command_line.TestCase):
    def test_correntropy_paper(self):
        result = self.result("reproduce", "correntropy", "--trials", 200)
        for method, expected in BIT_ERROR_RATES.items():
            found = np.array(result["correntropy"]["table"][method])[[0, 3, 5]]
            means, deviations = np.transpose(expected)
            np.testing.assert_array_less(
                abs(found - means), 3.5 * deviations / np.sqrt(200), method
            )
        verdicts = [claim["holds"] for claim in result["correntropy"]["claims"]]
        self.assertEqual(verdicts, [True] * 4 + [False] * 3)
        self.assertEqual(set(self.files()), {f"figure-correntropy-{n}.png" for n in "2345"})

    def test_bca_paper(self):
        table = self.result("reproduce", "bca", "--trials", 12)["bca"]["table"]
        for method, expected in GAPS_DB.items():
            gaps = np.subtract(table[method], table["Wiener"])[[3, 6]]
            np.testing.assert_allclose(gaps, expected, atol=0.5, rtol=0.1, err_msg=method)
        # With the eigenmatrices of the largest magnitude, it would stay near -1 dB.
        self.assertLess(table["JADE"][6], -9)

    def test_the_baselines_separate_an_easy_mixture(self):
        rng = np.random.default_rng(0)
        sources = mixtures.symbols(rng, 4, 5000)
        mixed = mixtures.mix(rng, sources, 25)
        for method in (baselines.jade, baselines.fastica):
            self.assertLess(mixtures.gap_db(method(mixed), mixed, sources), 0.5)


class Tuning(gr_unittest.TestCase):
    def test_it_follows_a_valley_and_crosses_a_plateau(self):
        def errors(x, y):
            return 1 + (x - 7) ** 2 + (x - y) ** 2 / 2

        choices = {"x": range(10), "y": range(10)}
        self.assertLess(tuning.tune(errors, choices, {"x": 0, "y": 0}).errors, 2)
        found = tuning.tune(lambda x: 5 - (x == 1), {"x": range(10)}, {"x": 8})
        self.assertEqual(found, (4, {"x": 1}))


class Sweep(command_line.TestCase):
    def test_the_workers_change_nothing(self):
        one, three = (self.result(*SWEEP, "--workers", n)["points"] for n in (1, 3))
        self.assertEqual(one, three)
        self.assertEqual(self.files()["sweep.csv"], self.files()["sweep-2.csv"])
        self.assertGreater(one[0]["ber_low"], one[1]["ber_high"])

    @skipUnless(find_spec("distributed"), "Dask is not installed")
    def test_a_dask_cluster_gives_the_same(self):
        from distributed import LocalCluster

        local = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
        with LocalCluster(n_workers=2, **local) as cluster:
            remote = self.result(*SWEEP, "--dask", cluster.scheduler_address)
        self.assertEqual(remote["points"], self.result(*SWEEP)["points"])

    def test_an_interrupted_sweep_keeps_its_points(self):
        words = ["sweep", "--receivers", "mccc", "--gsnr-db", *range(10, 40), "--trials", 50]
        process, table = self.start(*words), self.folder / "sweep.csv"
        self.assertTrue(harness.wait_until(table.exists, 60))
        process.send_signal(signal.SIGINT)
        self.assertIn("--resume -o sweep.csv", process.communicate(timeout=60)[1])
        kept = table.read_text().splitlines()
        self.assertTrue(1 < len(kept) < 31)

        marked = next(csv.DictReader(kept)) | {"errors": 123456789}
        table.write_text("\n".join([kept[0], ",".join(map(str, marked.values())), *kept[2:]]))
        resumed = self.result(*words, "--resume", "-o", "sweep.csv")["points"]
        self.assertEqual(resumed[0]["errors"], 123456789)
        self.assertEqual(resumed[1:], self.result(*words)["points"][1:])

    def test_intervals_cover_the_rate_when_errors_cluster(self):
        rng = np.random.default_rng(0)
        errors = rng.binomial(10_000, rng.gamma(2, 0.005, (400, 30)))
        intervals = [sweep.summarise(row, 10_000) for row in errors]
        covered = np.mean([found.ber_low < 0.01 < found.ber_high for found in intervals])
        self.assertAlmostEqual(covered, 0.95, delta=0.04)
        self.assertAlmostEqual(sweep.summarise(np.zeros(10, int), 1000).ber_high, 3.69e-4, 5)


if __name__ == "__main__":
    gr_unittest.main()
