# SPDX-License-Identifier: GPL-3.0-or-later
"""Files as SDR programs leave them, whole or not."""

import io
import logging
import struct
import subprocess
import tempfile
import zlib
from pathlib import Path

import harness  # noqa: F401 (for its Hypothesis settings)
import numpy as np
import pmt
import soundfile
from command_line import COMMAND
from gnuradio import blocks, gr, gr_unittest
from gnuradio.robust.recordings import open_recording
from gnuradio.robust.recordings.captures import Capture
from hypothesis import given, settings
from hypothesis import strategies as st
from saved_files import IQ, PARTS, Files

PAIRS = PARTS[:, :2].copy()
PCM = (PAIRS * 32768).astype("<i2").tobytes()
START = np.datetime64("2024-05-06T07:08:09", "ns")
START_SECONDS = 1714979289


def chunk(name, content, size=None):
    return name + struct.pack("<I", len(content) if size is None else size) + content


def wav(body, size=None):
    coding = chunk(b"fmt ", struct.pack("<HHIIHH", 1, 2, 12_000, 48_000, 4, 16))
    return chunk(b"RIFF", b"WAVE" + coding + body, size)


def kiwi():
    blocks = (chunk(b"data", PCM[at : at + 400]) for at in range(0, len(PCM), 400))
    return wav(b"".join(chunk(b"kiwi", bytes(10)) + block for block in blocks))


def encoded(kind, subtype=None, frames=PAIRS):
    file = io.BytesIO()
    soundfile.write(file, frames, 48_000, subtype, format=kind)
    return file.getvalue()


def sdriq(bits, stamp):
    header = struct.pack("<IQQII", 96_000, 435_000_000, stamp, bits, 0)
    samples = (PAIRS * 2 ** (bits - 1)).astype("<i2" if bits == 16 else "<i4")
    return header + struct.pack("<I", zlib.crc32(header)) + samples.tobytes()


def write_file_meta(path, detached=False):
    """Retuned at sample 150, and 10 s are lost at 400."""

    def time(seconds):
        return pmt.make_tuple(pmt.from_uint64(START_SECONDS + seconds), pmt.from_double(0))

    tags = [
        gr.python_to_tag((offset, pmt.intern(key), value, pmt.PMT_F))
        for offset, key, value in (
            (0, "rx_freq", pmt.from_double(1e8)),
            (0, "rx_time", time(0)),
            (150, "rx_freq", pmt.from_double(2e8)),
            (400, "rx_time", time(14)),
        )
    ]
    graph, layout = gr.top_block(), (blocks.GR_FILE_FLOAT, True, 120, pmt.make_dict(), detached)
    sink = blocks.file_meta_sink(8, str(path), 100, 1, *layout)
    graph.connect(blocks.vector_source_c(IQ[0], False, 1, tags), sink)
    graph.run()
    sink.close()
    return path


class Wav(Files):
    def test_other_chunks_and_tags_are_no_samples(self):
        data, info = chunk(b"data", PCM), chunk(b"LIST", b"INFO" + bytes(400))
        for content in (
            kiwi(),
            wav(info + data + info),
            wav(data + info)[:-100],
            wav(data + info, size=0),
            wav(data) + b"TAG" + bytes(125),
        ):
            self.assertIsNone(self.assert_holds(self.write("a.wav", content), IQ[:1]).notice)

    def test_wrong_sizes(self):
        for size in (0, 800, len(PCM) + 16, 2**31 - 1, 2**32 - 1):
            for outer in (0, min(size + 36, 2**32 - 1)):
                path = self.write("a.wav", wav(chunk(b"data", PCM, size), outer))
                self.assert_noticed(f"gives {size // 4:,} samples; the 500", path, IQ[:1])

    def test_sizes_that_wrapped_before_a_trailer(self):
        content = wav(chunk(b"data", PCM) + chunk(b"auxi", bytes(40)))
        path = self.write("a.wav", content[:44])
        with path.open("r+b") as file:
            file.seek(44 + 2**32)  # sparse
            file.write(content[44:])
        with self.assertLogs():
            opened = open_recording(path, channels="iq")
        self.assertEqual(opened.length, 2**30 + 500)
        np.testing.assert_array_equal(opened.read(2**30, opened.length), IQ[:1])

    def test_cut_and_unfinished_files_of_each_dialect(self):
        for kind in ("WAV", "WAVEX", "RF64", "W64"):
            whole = encoded(kind, "PCM_24")
            self.assertIsNone(self.assert_holds(self.write("a.wav", whole), IQ[:1]).notice)
            self.assert_noticed(
                "500 samples; the 399", self.write("a.wav", whole[:-601]), IQ[:1, :399]
            )
            unfinished = encoded(kind, "PCM_24", PAIRS[:0]) + whole[-3000:]
            self.assert_noticed("0 samples; the 500", self.write("a.wav", unfinished), IQ[:1])
        self.assert_noticed("last 12 bytes", self.write("a.wav", kiwi()[:-414]), IQ[:1, :400])


class Compressed(Files):
    NOISE = np.random.default_rng(0).integers(-3000, 3000, (40_000, 2)) / 32768

    def test_every_sample_is_as_libsndfile_decodes_it(self):
        for name, *coding in (("a.flac", "FLAC"), ("a.ogg", "OGG"), ("a.wav", "WAV", "IMA_ADPCM")):
            path = self.write(name, encoded(*coding, frames=self.NOISE))
            expected = soundfile.read(path, dtype="float32")[0].view("c8").T
            opened = self.assert_holds(path, expected)
            self.assertEqual((opened.sample_rate, opened.notice), (48_000, None))

    def test_a_cut_file_gives_its_beginning(self):
        for kind in ("FLAC", "OGG"):
            whole = encoded(kind, frames=self.NOISE)
            expected = soundfile.read(io.BytesIO(whole), dtype="float32")[0].view("c8")
            opened = open_recording(self.write(f"a.{kind}", whole[: len(whole) * 3 // 4]))
            self.assertGreater(opened.length, 10_000)
            np.testing.assert_array_equal(
                opened.read(0, opened.length).T, expected[: opened.length]
            )
            if kind == "FLAC":  # Ogg has no length to disagree with.
                self.assertIn(f"the {opened.length:,} ", opened.notice)


class OtherPrograms(Files):
    def test_urh(self):
        for ending, values in (
            ("", PAIRS.astype("<f4")),
            ("16s", (PAIRS * 128).astype("i1")),
            ("32s", PCM),
            ("32u", (PAIRS * 32768 + 32768).astype("<u2")),
        ):
            self.assert_holds(self.write(f"a.complex{ending}", values), IQ[:1])

    def test_gqrx_and_sdrangel_tell_rate_frequency_and_time(self):
        for name, content, milliseconds in (
            ("gqrx_20240506_070809_435000000_96000_fc.raw", PAIRS.astype("<f4"), 0),
            ("a.sdriq", sdriq(16, START_SECONDS), 0),
            ("a.sdriq", sdriq(24, 1000 * START_SECONDS + 250), 250),
        ):
            opened = self.assert_holds(self.write(name, content), IQ[:1])
            self.assertEqual((opened.sample_rate, opened.frequency), (96_000, 435e6))
            self.assertEqual(opened.captures[0].time, START + np.timedelta64(milliseconds, "ms"))
        self.assert_error("CRC", self.write("a.sdriq", b"\1" + sdriq(16, 0)[1:]))

    def test_file_meta_sink(self):
        expected = tuple(
            Capture(start, retuning, START + np.timedelta64(milliseconds, "ms"))
            for start, retuning, milliseconds in ((0, 0, 0), (150, 1e8, 1500), (400, 1e8, 14_000))
        )
        for name, detached in (("a.cfile", False), ("b.dat", True)):
            opened = self.assert_holds(write_file_meta(self.folder / name, detached), IQ[:1])
            self.assertEqual((opened.sample_rate, opened.frequency), (100, 1e8))
            self.assertEqual((opened.captures, opened.notice), (expected, None))

    def test_file_meta_sink_that_was_cut_or_killed(self):
        whole = write_file_meta(self.folder / "a.dat").read_bytes()
        self.assert_noticed("500 samples; the 490", self.write("a.dat", whole[:-80]), IQ[:1, :490])
        before, size, after = whole.rpartition(b"bytes\x0b")
        killed = self.write("a.dat", before + size + bytes(8) + after[8:])
        self.assert_noticed("400 samples; the 500", killed, IQ[:1])
        # A tuple of 2**28 items, for which PMT would take minutes.
        hostile = whole.replace(b"rx_time\x0c\0", b"rx_time\x0c\x10")
        with self.assertRaisesRegex(ValueError, "sound File Meta Sink header"):
            open_recording(self.write("a.dat", hostile), "file-meta")

    def test_standard_input_and_the_notice(self):
        noise = np.random.default_rng(0).normal(0, 1000, 4000).astype("<i2").tobytes()
        done = subprocess.run(
            [*COMMAND, "analyze", "-"],
            input=wav(chunk(b"data", noise, 0), 0),
            cwd=self.folder,
            capture_output=True,
            check=True,
        )
        self.assertRegex(done.stdout, b"(?s)^2,000 complex samples.*stdin-noise.png")
        self.assertRegex(done.stderr, b"^gr-robust analyze: /dev/stdin: .* 2,000 that .*\n$")


class Damage(Files):
    @classmethod
    def setUpClass(cls):
        with tempfile.TemporaryDirectory() as folder:
            file_meta = write_file_meta(Path(folder) / "a").read_bytes()
        kinds = ("RF64", "W64", "FLAC", "OGG")
        cls.sound = {f"a.{kind}": encoded(kind) for kind in kinds}
        cls.sound |= {"a.wav": kiwi(), "a.sdriq": sdriq(24, 0), "a.dat": file_meta}
        logging.disable()
        cls.addClassCleanup(logging.disable, logging.NOTSET)

    @settings(max_examples=300)
    @given(st.data(), st.integers(0, 200), st.binary(max_size=8), st.integers(1, 6000))
    def test_a_file_is_read_or_refused_by_name(self, data, at, garbage, size):
        name = data.draw(st.sampled_from(sorted(self.sound)))
        content = bytearray(self.sound[name])
        content[at : at + len(garbage)] = garbage
        try:
            opened = open_recording(self.write(name, content[:size]))
        except ValueError as error:
            self.assertIn(name, str(error))
        else:
            self.assertEqual(sum(piece.shape[1] for piece in opened.chunks()), opened.length)


if __name__ == "__main__":
    gr_unittest.main()
