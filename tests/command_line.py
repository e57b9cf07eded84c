# SPDX-License-Identifier: GPL-3.0-or-later
"""Running gr-robust as users do, in a folder of the test's own."""

import json
import subprocess
import sys
import tempfile
from pathlib import Path

from gnuradio import gr_unittest

COMMAND = [sys.executable, "-m", "gnuradio.robust"]


class TestCase(gr_unittest.TestCase):
    def setUp(self):
        scratch = tempfile.TemporaryDirectory()
        self.addCleanup(scratch.cleanup)
        self.folder = Path(scratch.name)

    def files(self):
        return {path.name: path.is_file() and path.read_bytes() for path in self.folder.iterdir()}

    def start(self, *words, **options):
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([*COMMAND, *map(str, words)], cwd=self.folder, **pipes, **options)

    def text(self, *words):
        process = self.start(*words)
        output, errors = process.communicate(timeout=500)
        self.assertEqual(process.returncode, 0, errors)
        return output

    def result(self, *words):
        return json.loads(self.text(*words, "--json"))

    def peak_megabytes(self, *words):
        # A child inherits its parent's peak, so a small parent stands between.
        script = (
            "import resource, subprocess, sys; subprocess.run(sys.argv[1:], check=True);"
            "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
        )
        command = [sys.executable, "-c", script, *COMMAND, *map(str, words)]
        peak = int(subprocess.check_output(command, cwd=self.folder).split()[-1])
        return peak / (1e6 if sys.platform == "darwin" else 1e3)

    def assert_refused(self, cause, *words, **options):
        """One line names the cause, and no file changes."""
        before, process = self.files(), self.start(*words, **options)
        output, errors = process.communicate(timeout=100)
        self.assertEqual((process.returncode, output, errors.count("\n")), (1, "", 1), errors)
        self.assertRegex(errors, cause)
        self.assertEqual(self.files(), before)
