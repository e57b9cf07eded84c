# SPDX-License-Identifier: GPL-3.0-or-later
"""Runs each block through random faults, setter calls and restarts, and compares its error rate
and memory at the end with those at the start."""

import argparse
import multiprocessing
import sys
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parent.parent))

from soak.ordeal import soak
from soak.subjects import SUBJECTS

parser = argparse.ArgumentParser(prog="./run soak", description=__doc__)
parser.add_argument("blocks", nargs="*", help=f"default: all of {', '.join(SUBJECTS)}")
parser.add_argument("--samples", type=float, default=1e9, help="default: 1e9; 4.4e9 passes 2^32")
parser.add_argument("--seed", type=int, default=0, help="of the faults; default: 0")
parser.add_argument("--workers", type=int, default=1, help="default: 1")
args = parser.parse_args()
if unknown := set(args.blocks) - set(SUBJECTS):
    parser.error(f"no such block: {', '.join(unknown)}")

print(f"{'':32}{'samples':>9}{'faults':>9}{'calls':>9}{'restarts':>9}  errors: start, end   memory")
failed = False
with ProcessPoolExecutor(args.workers, multiprocessing.get_context("spawn")) as pool:
    names = args.blocks or list(SUBJECTS)
    results = pool.map(partial(soak, samples=int(args.samples), seed=args.seed), names)
    for name, result in zip(names, results, strict=True):
        failed |= bool(result.problems)
        print(
            f"{name:32}{result.samples:9.2g}{result.faults:9}{result.calls:9}{result.restarts:9}"
            f"{result.first_error:11.2%}{result.last_error:9.2%}{result.growth_mb:+7.1f} MB"
            f"  {', '.join(result.problems) or 'ok'}",
            flush=True,
        )
sys.exit(failed)
