# SPDX-License-Identifier: GPL-3.0-or-later
"""The Python samples in the manual run."""

import re
from pathlib import Path

from gnuradio import gr_unittest


class Manual(gr_unittest.TestCase):
    def test_every_python_sample_runs(self):
        pages = (Path(__file__).parent.parent / "docs").glob("*.md")
        text = "\n".join(page.read_text(encoding="utf-8") for page in pages)
        samples = re.findall(r"```python\n(.*?)```", text, re.DOTALL)
        self.assertTrue(samples)
        for sample in samples:
            with self.subTest(sample):
                exec(sample, {})


if __name__ == "__main__":
    gr_unittest.main()
