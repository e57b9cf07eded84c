# SPDX-License-Identifier: GPL-3.0-or-later
"""Times every block, array function and command on one core, beside its peers."""

import argparse
import os
import warnings

os.environ["OPENBLAS_NUM_THREADS"] = "1"  # Read when NumPy loads.
if hasattr(os, "sched_setaffinity"):
    os.sched_setaffinity(0, [max(os.sched_getaffinity(0))])

import array_functions
import blanker
import commands
import demodulator
import growth
import other_blocks
import receiver_blocks
from gnuradio import gr, robust

SECTIONS = {
    "taps": receiver_blocks.taps,
    "shapes": receiver_blocks.shapes,
    "conditions": receiver_blocks.conditions,
    "detector": receiver_blocks.detector,
    "recursions": receiver_blocks.recursions,
    "demodulator": demodulator.speed,
    "front-end": other_blocks.front_end,
    "blanker": blanker.quality,
    "separator": other_blocks.separator,
    "noise": other_blocks.noise,
    "packets": other_blocks.packet_link,
    "arrays": array_functions.large,
    "small-arrays": array_functions.small,
    "separate": array_functions.separation,
    "commands": commands.run_all,
    "quiet": growth.quiet_input,
    "growth": growth.tenfold_input,
}

parser = argparse.ArgumentParser(prog="./run bench", description=__doc__)
parser.add_argument("sections", nargs="*", help=f"default: all of {', '.join(SECTIONS)}")
parser.add_argument("--target", choices=robust.simd_targets(), default=robust.simd_targets()[0])
args = parser.parse_args()
if unknown := set(args.sections) - set(SECTIONS):
    parser.error(f"no such section: {', '.join(unknown)}")

robust.select_simd_target(args.target)
gr.logging().set_default_level(gr.log_levels.err)
warnings.simplefilter("ignore", robust.SeparationWarning)
print(f"GNU Radio {gr.version()}, SIMD target {args.target}. All inputs are simulated.")
for name in args.sections or SECTIONS:
    print(f"\n{name}: {SECTIONS[name].__doc__}")
    SECTIONS[name]()
