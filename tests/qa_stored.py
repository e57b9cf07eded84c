# SPDX-License-Identifier: GPL-3.0-or-later
"""What users have stored keeps working. The first release made stored/, so never remake it."""

import ast
import csv
import json
import shutil
from pathlib import Path

import command_line
import companion
import numpy as np
from gnuradio import digital, gr_unittest, robust
from gnuradio.robust.experiments import packets
from harness import data_of, run, source_of
from scipy import signal
from signals import QAM16, as_constellation, decibels, gaussian, power

STORED = Path(__file__).parent / "stored"
GRC_OWN = {"affinity", "alias", "comment", "maxoutbuf", "minoutbuf"}
NOT_ARGUMENTS = {*GRC_OWN, "extra_outputs", "soft_bits"}  # These two only show ports.


def rows_of(path):
    return list(csv.DictReader(path.read_text().splitlines()))


class Bursts(gr_unittest.TestCase):
    """Two bursts with each constellation, at unit power."""

    def cases(self):
        with np.load(STORED / "bursts.npz") as stored:
            payloads = [stored["short_payload"].tobytes(), stored["long_payload"].tobytes()]
            for name, sps in (("bpsk", 2), ("qpsk", 4), ("8psk", 3), ("16qam", 2)):
                yield (
                    getattr(digital, f"constellation_{name}")().base(),
                    sps,
                    payloads,
                    stored[name],
                )

    def test_the_receivers_decode_them(self):
        for constellation, sps, payloads, samples in self.cases():
            for name in ("mccc", "detector"):
                receiver = robust.burst_receiver(constellation, sps, receiver=name)
                self.assertEqual(packets.receive(samples, receiver), payloads, (name, sps))
                self.assertEqual(receiver.status()["missed"], 0)

    def test_the_transmitter_still_makes_them(self):
        for constellation, sps, payloads, samples in self.cases():
            made = np.concatenate(packets.transmit(payloads, constellation, sps))
            np.testing.assert_allclose(made, samples, atol=1e-4)


class Taps(gr_unittest.TestCase):
    """No tag comes, so only the taps can give the right symbols in the right places."""

    def cases(self):
        rng = np.random.default_rng(0)
        for case in json.loads((STORED / "taps.json").read_text()):
            response, taps = (
                np.array(case[key]).view(complex)[:, 0] for key in ("response", "taps")
            )
            sent = rng.choice(QAM16, 2000)
            samples = signal.upfirdn(response, sent, case["design"]["sps"])[
                abs(response).argmax() :
            ]
            noise = 0.01 * np.sqrt(power(samples)) * gaussian(rng, len(samples))
            yield case["design"], case["decision_delay"], taps, samples + noise, sent

    def assert_equalized(self, symbols, sent):
        """The noise is at -40 dB. With a delay that is one sample off, the error exceeds -10 dB."""
        self.assertLess(decibels(power((symbols[: len(sent)] - sent)[30:-30])), -22)

    def test_in_each_block(self):
        known = {"constellation": as_constellation(QAM16), "training_sequence": [*QAM16] * 4}
        for design, delay, taps, samples, sent in self.cases():
            for name in ("mccc", "crls", "clms", "lad"):
                for adapt in (False, True):
                    with self.subTest(name, adapt=adapt, **design):
                        make = getattr(robust, f"{name}_equalizer")
                        block = make(**design, **known, adapt_after_training=adapt)
                        block.set_decision_delay(delay)
                        block.set_taps(taps)
                        self.assert_equalized(data_of(run(source_of(samples), block)), sent)

    def test_in_the_array_function(self):
        for design, delay, taps, samples, sent in self.cases():
            with self.subTest(**design):
                result = robust.equalize(
                    samples,
                    QAM16,
                    **design,
                    taps=taps,
                    decision_delay=delay,
                    adapt_after_training=False,
                )
                self.assert_equalized(result.symbols, sent)


class Sweep(command_line.TestCase):
    def resume(self, *receivers):
        table = Path(shutil.copy(STORED / "sweep.csv", self.folder))
        words = ["--gsnr-db", 18, 26.5, "--trials", 2, "--frames", 1, "--workers", 1]
        result = self.result("sweep", "--receivers", *receivers, *words, "--resume", "-o", table)
        return result, rows_of(table)

    def assert_holds(self, rows, stored):
        self.assertEqual([{key: str(row[key]) for key in stored[0]} for row in rows], stored)

    def test_every_row_is_kept_and_ours_are_not_measured_again(self):
        stored = rows_of(STORED / "sweep.csv")
        result, rows = self.resume("detector", "mccc", "lad")
        self.assert_holds(result["points"][:4], stored[:4])
        self.assert_holds(rows[:-2], stored)
        self.assertEqual([row["receiver"] for row in rows[-2:]], ["lad"] * 2)

    def test_stock_points_with_fewer_settings_tuned_are_kept_apart(self):
        stored = rows_of(STORED / "sweep.csv")
        result, rows = self.resume("stock-dfe")
        self.assert_holds(rows[:-2], stored)
        self.assertEqual([row["tuned"] for row in rows[-4:]], ["step and clip"] * 2 + ["all"] * 2)
        self.assertEqual([point["tuned"] for point in result["points"]], ["all"] * 2)
        self.assertEqual(result["outdated_points"], 2)


class Flowgraph(gr_unittest.TestCase):
    """It has every block, with no parameter at its default."""

    def setUp(self):
        platform = companion.platform()
        stored = platform.parse_flow_graph(str(STORED / "every_block.grc"))
        self.blocks = [block for block in stored["blocks"] if "robust" in block["id"]]
        self.connections = stored["connections"]
        self.graph = platform.make_flow_graph(str(STORED / "every_block.grc"))
        self.graph.rewrite()
        self.graph.validate()

    def test_it_loads_whole(self):
        self.assertEqual(self.graph.get_error_messages(), [])
        self.assertEqual(len(self.graph.connections), len(self.connections))
        self.assertEqual(len(self.blocks), 16)
        for stored in self.blocks:
            loaded = self.graph.get_block(stored["name"]).params
            values = {key: loaded[key].get_value() for key in stored["parameters"]}
            self.assertEqual(values, stored["parameters"])

    def test_the_generated_program_passes_every_value_on(self):
        folder = Path(companion.SCRATCH.name)
        companion.platform().Generator(self.graph, str(folder)).write()
        program = ast.parse((folder / "every_block.py").read_text())
        assignments = (node for node in ast.walk(program) if isinstance(node, ast.Assign))
        calls = {
            ast.unparse(node.targets[0]): node.value
            for node in assignments
            if isinstance(node.value, ast.Call)
        }
        for stored in self.blocks:
            call = calls[f"self.{stored['name']}"]
            by_name = {keyword.arg: keyword.value for keyword in call.keywords}
            for key in stored["parameters"].keys() - NOT_ARGUMENTS:
                value = ast.unparse(ast.parse(stored["parameters"][key]))
                passed = [by_name[key]] if key in by_name else call.args
                self.assertIn(value, [ast.unparse(node).strip("'") for node in passed], key)
        companion.run_python("-c", "from every_block import *; every_block()", folder=folder)


if __name__ == "__main__":
    gr_unittest.main()
