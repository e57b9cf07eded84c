# SPDX-License-Identifier: GPL-3.0-or-later
"""The GRC descriptors: they validate, refuse bad values, and generate code that works."""

import os
import subprocess
from pathlib import Path

import companion
from gnuradio import digital, gr_unittest, robust

NEEDED = {
    "preamble": "[1, -1] * 32",
    "constellation": "qam",
    "training_sequence": "[1 + 1j, -1] * 32",
}
BAD = {
    "alpha": "0",
    "beta": "2",
    "block_size": "8",
    "num_inputs": "17",
    "num_outputs": "3",
    "rolloff": "2",
    "burst_length": "0",
    "carrier": "1",
    "decision_delay": "15",
    "effort": "0",
    "amplitude": "-1",
    "false_alarm_rate": "1",
    "max_length": "0",
    "max_offset": "1",
    "forgetting_factor": "2",
    "frequency_offset": "1",
    "kernel_width": "-1",
    "num_feedback_taps": "65",
    "num_taps": "-1",
    "scale": "-1",
    "sps": "9999",
    "step_size": "-1",
    "taps": "[0]",
    "threshold": "0.5",
}
BLOCK_IDS = sorted(path.name.split(".")[0] for path in companion.DESCRIPTORS.glob("robust_*.yml"))


def add(graph, block_id, **values):
    block = graph.new_block(block_id)
    for name, value in values.items():
        if name in block.params:
            block.params[name].set_value(value)
    graph.rewrite()
    return block


def place(block_id, **values):
    graph = companion.platform().make_flow_graph()
    add(graph, "variable_constellation", id="qam", type="16qam")
    block = add(graph, block_id, **{"id": "block"} | NEEDED | values)
    block.validate()
    return block


def cpp_flowgraph(block_ids):
    """The blocks between null sources and sinks, with a variable that calls their setters."""
    graph = companion.platform().make_flow_graph()
    options = {"id": "in_cpp", "output_language": "cpp", "generate_options": "no_gui"}
    for name, value in options.items():
        graph.options_block.params[name].set_value(value)
    add(graph, "variable", id="interval", value="500")
    source = add(graph, "blocks_null_source", id="source")
    for block_id in block_ids:
        if "constellation" in companion.platform().blocks[block_id](graph).params:
            add(graph, "variable_constellation", id="qam", type="16qam")
        block = add(graph, block_id, id=f"a_{block_id}", status_interval="interval", **NEEDED)
        for port in block.active_sinks:
            if port.domain == "stream":
                graph.connect(source.sources[0], port)
        for port in block.active_sources:
            if port.domain == "stream":
                sink = add(graph, "blocks_null_sink", id=f"{block_id}_{port.key}", type=port.dtype)
                graph.connect(port, sink.sinks[0])
    graph.rewrite()
    graph.validate()
    return graph


def complaints(block):
    return [text for _, text in block.iter_error_messages() if "not connected" not in text]


class Descriptors(gr_unittest.TestCase):
    def test_every_block_has_one(self):
        blocks = {
            name
            for name in robust.__all__
            if hasattr(getattr(robust, name), "to_basic_block")
            or hasattr(getattr(robust, name), "connect")
        }
        blocks.remove("impulse_blanker_f")
        self.assertEqual({f"robust_{name}" for name in blocks}, set(BLOCK_IDS))

    def test_the_blankers_type_chooses_the_float_block(self):
        block = place("robust_impulse_blanker", type="float")
        self.assertIsInstance(eval(block.templates.render("make")), robust.impulse_blanker_f)
        self.assertEqual([block.sinks[0].dtype, block.sources[0].dtype], ["float"] * 2)

    def test_python_templates_make_the_block_and_call_its_setters(self):
        for block_id in BLOCK_IDS:
            with self.subTest(block_id):
                block = place(block_id)
                self.assertEqual(complaints(block), [])
                self.assertEqual(block.category[0], "Robust")
                self.assertGreater(len(block.documentation[""]), 100)
                names = {"robust": robust, "qam": digital.constellation_16qam().base()}
                names["made"] = eval(block.templates.render("make"), names)
                for callback in (
                    block.templates.render("callbacks") if block.templates.get("callbacks") else []
                ):
                    eval(f"made.{callback}", names)

    def test_the_algorithm_variables_plug_into_the_stock_equalizer(self):
        for name in ("adaptive_algorithm_mccc", "adaptive_algorithm_rls"):
            variable = place(f"variable_robust_{name}")
            stock = variable.parent.new_block("digital_linear_equalizer")
            for key, value in {"id": "stock", "num_taps": "9", "sps": "1", "alg": "block"}.items():
                stock.params[key].set_value(value)
            variable.parent.rewrite()
            stock.validate()
            self.assertEqual(complaints(variable) + complaints(stock), [])
            names = {"robust": robust, "digital": digital, "self": self}
            names["qam"] = digital.constellation_16qam().base()
            exec(variable.templates.render("var_make"), names)
            self.assertEqual(len(eval(stock.templates.render("make"), names).taps()), 9)
            refused = place(f"variable_robust_{name}", forgetting_factor="2")
            self.assertIn("forgetting_factor", " ".join(complaints(refused)))

    def test_asserts_name_a_bad_value(self):
        for block_id in BLOCK_IDS:
            for name in BAD.keys() & place(block_id).params.keys():
                with self.subTest(block_id, name=name):
                    self.assertIn(name, " ".join(complaints(place(block_id, **{name: BAD[name]}))))

    def test_the_blocks_flagged_cpp_make_a_cpp_flowgraph_that_compiles(self):
        if "ROBUST_COMPILE" not in os.environ:
            self.skipTest("ctest supplies the compiler command")
        flagged = [block_id for block_id in BLOCK_IDS if "cpp" in place(block_id).flags]
        self.assertTrue(flagged)
        graph, folder = cpp_flowgraph(flagged), Path(companion.SCRATCH.name)
        self.assertEqual(graph.get_error_messages(), [])
        companion.platform().Generator(graph, str(folder)).write()
        [path] = folder.rglob("in_cpp.cpp")
        done = subprocess.run(
            [*os.environ["ROBUST_COMPILE"].split("|"), path],
            capture_output=True,
            text=True,
            check=False,
        )
        self.assertEqual(done.returncode, 0, done.stderr)


if __name__ == "__main__":
    gr_unittest.main()
