# SPDX-License-Identifier: GPL-3.0-or-later
"""Saving samples, and checking what is read back."""

import command_line
import numpy as np
from gnuradio.robust.recordings import open_recording

# Whole steps of an 8-bit converter, which every format holds exactly.
PARTS = np.random.default_rng(0).integers(-128, 128, (500, 4)) / 128
IQ = PARTS.view(complex).T


class Files(command_line.TestCase):
    def write(self, name, content):
        (self.folder / name).write_bytes(bytes(content))
        return self.folder / name

    def assert_holds(self, path, expected, *how):
        opened = open_recording(path, *how)
        np.testing.assert_array_equal(np.hstack(list(opened.chunks())), expected)
        np.testing.assert_array_equal(opened.read(7, 20), np.asarray(expected)[:, 7:20])
        return opened

    def assert_noticed(self, notice, path, expected):
        with self.assertLogs() as logged:
            self.assert_holds(path, expected)
        [line] = logged.output
        self.assertRegex(line, f"{path.name}: .*{notice}")

    def assert_error(self, cause, path, read=open_recording):
        self.assertRaisesRegex(ValueError, f"{path.name}: .*{cause}", read, path)
