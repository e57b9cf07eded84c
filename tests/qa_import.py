# SPDX-License-Identifier: GPL-3.0-or-later
"""A build that does not fit its Python or its GNU Radio says what to do."""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from gnuradio import gr_unittest, robust


class Import(gr_unittest.TestCase):
    def setUp(self) -> None:
        folder = tempfile.TemporaryDirectory()
        self.addCleanup(folder.cleanup)
        self.package = Path(folder.name) / "robust"
        shutil.copytree(Path(robust.__file__).parent, self.package)
        self.record = self.package / "built_for.json"

    def pretend_built_for(self, **versions: str) -> None:
        self.record.write_text(json.dumps(json.loads(self.record.read_text()) | versions))

    def complaint(self, before: str = "") -> str:
        command = [sys.executable, "-c", f"{before}\nimport robust"]
        done = subprocess.run(command, cwd=self.package.parent, capture_output=True, text=True)
        return done.stderr

    def test_another_python(self) -> None:
        self.pretend_built_for(python="3.6")
        self.assertRegex(self.complaint(), "built for Python 3.6, but this is .* Run .*python")

    def test_another_gnu_radio(self) -> None:
        self.pretend_built_for(gnuradio="3.9.8")
        self.assertRegex(self.complaint(), "built for GNU Radio 3.9.8, but this is .* rebuild")

    def test_no_gnu_radio(self) -> None:
        hide = "import sys; sys.modules['gnuradio'] = None"
        self.assertRegex(self.complaint(hide), "cannot import .* --system-site-packages")

    def test_an_extension_that_does_not_load(self) -> None:
        next(self.package.glob("_robust.*.*")).write_bytes(b"")
        self.assertRegex(self.complaint(), "does not load .* rebuild")

    def test_the_source_folder(self) -> None:
        self.record.unlink()
        self.assertIn("not a built gr-robust", self.complaint())


if __name__ == "__main__":
    gr_unittest.main()
