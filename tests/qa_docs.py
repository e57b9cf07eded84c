# SPDX-License-Identifier: GPL-3.0-or-later
"""The manual: its Python samples run, its links lead somewhere, and it misses no public name."""

import os
import re
import tempfile
from pathlib import Path

from gnuradio import gr_unittest, robust

ROOT = Path(__file__).resolve().parent.parent
PAGES = {
    path: path.read_text(encoding="utf-8") for path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]
}


def anchors(text):
    headings = re.findall(r"^#+ (.*)", text, re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


class Manual(gr_unittest.TestCase):
    def test_every_python_sample_runs(self):
        samples = re.findall(r"```python\n(.*?)```", "\n".join(PAGES.values()), re.DOTALL)
        self.assertTrue(samples)
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            for sample in samples:
                with self.subTest(sample):
                    exec(sample, {})
            os.chdir(ROOT)

    def test_every_link_leads_somewhere(self):
        for page, text in PAGES.items():
            for file, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", text):
                target = (page.parent / file).resolve() if file else page
                self.assertTrue(target.exists(), (page.name, file))
                self.assertTrue(not anchor or anchor in anchors(PAGES[target]), (page.name, anchor))

    def test_the_reference_has_every_public_name(self):
        listed = re.findall(r"`(\w+)`", PAGES[ROOT / "docs/reference.md"])
        self.assertEqual(set(robust.__all__) - set(listed), set())


if __name__ == "__main__":
    gr_unittest.main()
