# SPDX-License-Identifier: GPL-3.0-or-later
"""The example flowgraphs, run as users run them but with no screen."""

import json
import re
import shutil
from pathlib import Path

import companion
import numpy as np
from gnuradio import digital, gr_unittest
from gnuradio.robust.experiments import packets
from signals import recording

FOLDER = Path(companion.SCRATCH.name)
DRIVER = """
import json, os, time
from PyQt5 import Qt
from {name} import {name}

app = Qt.QApplication([])
top = {name}()

def run_until(done):
    deadline = time.monotonic() + 60
    while not done():
        assert time.monotonic() < deadline, "the flowgraph stalled"
        app.processEvents()
        time.sleep(0.01)

top.start()
if hasattr(top, "flowgraph_started"):  # Function Probes wait for it in 3.10.12.
    top.flowgraph_started.set()
top.show()
{script}
top.stop()
top.wait()
print("RESULT", json.dumps(result), flush=True)
os._exit(0)  # A Function Probe's thread never ends.
"""


def compile_example(name):
    example = companion.ROOT / "examples" / f"{name}.grc"
    companion.run_python(shutil.which("grcc"), "-o", FOLDER, example, folder=FOLDER)


def drive(name, script):
    """Runs a GUI example, and returns the `result` that the script leaves."""
    compile_example(name)
    output = companion.run_python("-c", DRIVER.format(name=name, script=script), folder=FOLDER)
    return json.loads(re.search("RESULT (.*)", output)[1])


class Examples(gr_unittest.TestCase):
    def test_equalizer_comparison_follows_its_sliders(self):
        script = """
result = []
for alpha, gsnr_db in ((1.5, 26), (1.2, 20)):
    top.set_alpha(alpha)
    top.set_gsnr_db(gsnr_db)
    goal = top.mccc.status()["symbols"] + 150000
    run_until(lambda: top.mccc.status()["symbols"] > goal)
    result.append(top.error_rate.percent.tolist())
"""
        mild, harsh = drive("equalizer_comparison", script)
        *ours, stock, detector = mild
        self.assertLess(detector, 0.3 * min(ours))
        self.assertLess(max(ours), 1.6)
        self.assertLess(stock, 6)
        self.assertGreater(min(harsh[:5]), 2 * max(ours))

    def test_blind_separation_holds_both_sources_while_the_channel_drifts(self):
        script = """
run_until(lambda: top.separator.status()["samples"] > 20000)
first = top.separator.status()
run_until(lambda: top.separator.status()["samples"] > 150000)
last = top.separator.status()
result = [last["separated"], last["restarts"] - first["restarts"], last["snr_db"],
          max(abs(a - b) for a, b in zip(first["matrix"], last["matrix"]))]
"""
        separated, restarts, snr_db, drift = drive("blind_separation", script)
        self.assertTrue(separated)
        self.assertLessEqual(restarts, 2)
        self.assertGreater(min(snr_db), 15)
        self.assertGreater(drift, 0.1)

    def test_the_radio_examples_compile(self):
        """They are never run: opening a radio searches the network."""
        for name in (
            "usrp_transmitter",
            "usrp_receiver",
            "usrp_recorder",
            "usrp_separator",
            "rtl_sdr_receiver",
        ):
            compile_example(name)
            code = (FOLDER / f"{name}.py").read_text(encoding="utf-8")
            compile(code, name, "exec")
            self.assertIn("robust.burst_", code)

    def test_packet_loopback_shows_its_packets_and_passes_a_lone_one(self):
        script = """
run_until(lambda: top.receiver.status()["packets"] >= 30 and "packets" in top.summary[:12])
top.strobe.set_period(2000)
quiet = time.monotonic() + 0.8
run_until(lambda: time.monotonic() > quiet)
before, start = top.receiver.status()["packets"], time.monotonic()
top.transmitter.send(b"alone")
run_until(lambda: top.receiver.status()["packets"] > before)
result = [top.receiver.status()["packet_error_rate"], time.monotonic() - start]
"""
        error_rate, seconds = drive("packet_loopback", script)
        self.assertLess(error_rate, 0.1)
        self.assertLess(seconds, 1)

    def test_the_satellite_examples_print_the_recorded_frames(self):
        for name, wav, frames in (("bpsk", "picsat_9k6", 57), ("fsk", "tigrisat", 4)):
            path = recording(f"{wav}.wav")
            compile_example(f"satellite_{name}")
            printed = companion.run_python(f"satellite_{name}.py", "--path", path, folder=FOLDER)
            self.assertEqual(len(re.findall(r"pdu.length", printed)), frames)

    def test_packet_replay_reads_a_recording(self):
        bursts = packets.transmit(
            [bytes([n]) * 50 for n in range(9)], digital.constellation_qpsk().base(), 4
        )
        np.concatenate(bursts).tofile(FOLDER / "packets.cf32")
        script = """
run_until(lambda: top.summary.startswith("9 packets"))
result = top.summary
"""
        self.assertIn("error rate 0.0%", drive("packet_replay", script))


if __name__ == "__main__":
    gr_unittest.main()
