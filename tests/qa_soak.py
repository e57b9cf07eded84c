# SPDX-License-Identifier: GPL-3.0-or-later
"""A short soak of every block."""

import subprocess
import sys
from pathlib import Path

from gnuradio import gr_unittest
from harness import SANITIZED


class Soak(gr_unittest.TestCase):
    def test_every_block_ends_as_it_began(self):
        samples = "5e5" if SANITIZED else "3e6"
        command = [sys.executable, Path(__file__).parent / "soak", "--samples", samples]
        done = subprocess.run(command, capture_output=True, text=True, check=False)
        self.assertEqual(done.returncode, 0, done.stdout + done.stderr)
        self.assertEqual(done.stdout.count(" ok\n"), 18)


if __name__ == "__main__":
    gr_unittest.main()
