# SPDX-License-Identifier: GPL-3.0-or-later
"""Reading recordings and files of symbols as people save them."""

import gzip
import io
import json
import lzma
import tarfile
from functools import partial
from hashlib import sha512
from importlib.util import find_spec
from unittest import skipUnless

import numpy as np
import soundfile
from gnuradio import gr_unittest
from gnuradio.robust.experiments.constellations import POINTS
from gnuradio.robust.experiments.training import match_constellation
from gnuradio.robust.recordings import open_recording, sigmf_files
from gnuradio.robust.recordings.symbols import read_symbols
from hypothesis import given
from hypothesis import strategies as st
from saved_files import IQ, PARTS, Files
from scipy.io import wavfile
from signals import recording


class PlainFormats(Files):
    def test_raw(self):
        parts = PARTS[:, :2].copy()
        self.assert_holds(self.write("a.CF32", parts.astype("<f4")), IQ[:1])
        self.assert_holds(self.write("a.cs16", (parts * 32768).astype("<i2")), IQ[:1])
        self.assert_holds(self.write("a.bin", (parts * 128).astype("i1")), IQ[:1], "cs8")
        unsigned = self.write("a.cu8", (parts * 128 + 128).astype("u1"))
        self.assert_holds(unsigned, IQ[:1] + (0.5 + 0.5j) / 128)

    def test_wav(self):
        path = self.folder / "été 1.WAV"
        for subtype in ("PCM_U8", "PCM_16", "PCM_24", "FLOAT"):
            soundfile.write(path, PARTS[:, :2], 48000, subtype)
            self.assert_holds(path, IQ[:1])
        self.assert_holds(path, PARTS.T[:2], None, "real")
        self.assertEqual(open_recording(path).sample_rate, 48000)
        wavfile.write(path, 8000, PARTS)
        self.assert_holds(path, IQ, None, "iq")
        self.assert_error("4 real channels", path)
        wavfile.write(path, 8000, PARTS[:, [0, 0]])
        self.assert_error("channels are equal", path)

    def test_npy(self):
        path = self.folder / "a.npy"
        for array, expected in ((IQ, IQ), (IQ.T, IQ), (IQ[0].astype(">c8"), IQ[:1])):
            np.save(path, array)
            self.assert_holds(path, expected)
        np.save(path, PARTS[:, :2])
        self.assert_error("2 real channels", path)
        np.save(path, ["text"])
        self.assert_error("signed numbers", path)

    def test_empty_truncated_and_misnamed_files(self):
        wav, npy = io.BytesIO(), io.BytesIO()
        wavfile.write(wav, 8000, PARTS[:, :2].astype("f4"))
        np.save(npy, IQ)
        integers = np.random.default_rng(0).normal(0, 300, 4000).astype("<i2")
        for cause, name, content in (
            ("empty", "a.cf32", b""),
            ("truncated", "a.cf32", bytes(803)),
            ("truncated", "a.wav", wav.getvalue()[:20]),
            ("truncated", "a.npy", npy.getvalue()[:-16]),
            ("add --format", "a.iq", bytes(800)),
            ("--format wav", "a.cs16", wav.getvalue()),
            ("not look like float32", "a.cfile", integers),
        ):
            self.assert_error(cause, self.write(name, content))


@skipUnless(find_spec("sigmf"), "the sigmf package is not installed")
class SigMF(Files):
    DATA = PARTS.astype("<f4").tobytes()

    def pair(self, data=DATA, name="a.sigmf-{}", encoding="utf-8", **fields):
        fields = {"datatype": "cf32_le", "num_channels": 2, "description": "été"} | fields
        metadata = {key: fields.pop(key, []) for key in ("captures", "annotations")}
        metadata["global"] = {f"core:{key}": value for key, value in fields.items()}
        text = json.dumps(metadata, indent=2, ensure_ascii=False).replace("\n", "\r\n")
        case = str.upper if name.isupper() else str
        self.write(name.format(case("data")), data)
        return self.write(name.format(case("meta")), text.encode(encoding))

    def test_every_datatype(self):
        for kind in ("f32", "f64", "i32", "i16", "u32", "u16", "i8", "u8"):
            bits = int(kind[1:])
            values = PARTS if kind[0] == "f" else (PARTS + (kind[0] == "u")) * 2.0 ** (bits - 1)
            for ending, order in (
                {"": "|"}.items() if bits == 8 else {"_le": "<", "_be": ">"}.items()
            ):
                data = values.astype(f"{order}{kind[0]}{bits // 8}")
                self.assert_holds(self.pair(data, datatype=f"c{kind}{ending}"), IQ)
                self.assert_holds(
                    self.pair(data, datatype=f"r{kind}{ending}", num_channels=4), PARTS.T
                )

    def test_as_people_save_it(self):
        self.assert_holds(self.pair(name="mesure été v1.2.sigmf-{}", encoding="utf-8-sig"), IQ)
        self.assert_holds(
            self.pair(name="B.SIGMF-{}", encoding="utf-16").with_suffix(".SIGMF-DATA"), IQ
        )
        self.write("other.dat", self.DATA + b"end")
        self.assert_holds(self.pair(b"", dataset="other.dat", trailing_bytes=3), IQ)

    def test_archives(self):
        meta = self.pair(encoding="utf-8-sig")
        for name, mode in (("a.sigmf", "w"), ("A.SIGMF.GZ", "w:gz"), ("a.sigmf.xz", "w:xz")):
            with tarfile.open(self.folder / name, mode) as archive:
                archive.add(meta, "a/a.sigmf-meta")
                archive.add(meta, "a/._a.sigmf-meta")
                archive.add(meta.with_suffix(".sigmf-data"), "a/a.sigmf-data")
            self.assert_holds(self.folder / name, IQ)
            cut = (self.folder / name).read_bytes()
            self.assert_error("truncated", self.write(name, cut[: len(cut) // 2]))

    def test_archives_as_sigmf_writes_them_with_a_checksum(self):
        import sigmf

        for ending in ("", ".gz", ".xz", ".zip"):
            path = self.folder / f"b.sigmf{ending}"
            sigmf.fromarray(IQ[0].astype("c8")).tofile(path)
            self.assert_holds(path, IQ[:1])
            # A tar is changed before compression, as its time stamps move the compressed bytes.
            codec = {".gz": gzip, ".xz": lzma}.get(ending)
            content = bytearray(codec.decompress(path.read_bytes()) if codec else path.read_bytes())
            content[300 if ending == ".zip" else content.find(IQ[0].astype("c8").tobytes())] ^= 1
            damaged = codec.compress(content) if codec else content
            self.assert_error("damaged", self.write(path.name, damaged))

    def test_an_offset_and_headers_between_captures(self):
        data = b"head" + self.DATA[:1600] + b"more" + self.DATA[1600:] + b"end"
        first = {"core:datetime": "2024-05-06T07:08:09.123456789Z", "core:frequency": 1e8}
        captures = [
            {"core:sample_start": 1000, "core:header_bytes": 4} | first,
            {"core:sample_start": 1100, "core:header_bytes": 4.0, "core:frequency": 3e8},
        ]
        notes = [{"core:sample_start": 1400, "core:sample_count": 100}]
        fields = {"offset": 1000, "trailing_bytes": 3, "sha512": sha512(data).hexdigest().upper()}
        opened = self.assert_holds(
            self.pair(data, captures=captures, annotations=notes, **fields), IQ
        )
        self.assertIsNone(opened.notice)

        sigmf_files.write_metadata(self.folder / "out.sigmf-meta", opened, "")
        self.assertEqual(
            json.loads((self.folder / "out.sigmf-meta").read_text())["captures"],
            [{"core:sample_start": 0} | first, {"core:sample_start": 100, "core:frequency": 3e8}],
        )

    def test_a_collection_as_sigmf_writes_it(self):
        import sigmf

        for name, row in zip("ab", IQ, strict=True):
            sigmf.fromarray(row.astype("c8")).tofile(self.folder / name)
        both = sigmf.SigMFCollection(["a.sigmf-meta", "b.sigmf-meta"], base_path=self.folder)
        both.tofile(self.folder / "c")
        self.assert_holds(self.folder / "c.sigmf-collection", IQ)

    def test_faults(self):
        self.assert_noticed("within a sample", self.pair(self.DATA[:-4]), IQ[:, :-1])
        beyond = [{"core:sample_start": 400, "core:sample_count": 200}]
        self.assert_noticed("600 samples; the 500", self.pair(annotations=beyond), IQ)
        self.assert_error("only metadata", self.pair(metadata_only=True))
        self.assert_error("core:trailing_bytes", self.pair(trailing_bytes=-1))
        self.assert_error("not JSON", self.write("a.sigmf-meta", b"[" * 100_000))
        self.assert_error("empty", self.pair(b""))
        self.assert_error("does not fit", self.pair(sha512="0" * 128))
        self.assert_error("core:datatype", self.pair(datatype="complex64"))
        self.assert_error("core:sample_rate", self.pair(sample_rate="1 MHz"))
        self.assert_error("UTF-8", self.pair(encoding="cp1252"))
        self.assert_error("not SigMF", self.write("a.sigmf-meta", b"[]"))
        self.assert_error("b.sigmf-meta is missing", self.write("b.sigmf-data", self.DATA))

    def test_the_sigmf_projects_sample(self):
        path = recording("sigmf_logo.sigmf-meta")
        expected = np.fromfile(path.with_suffix(".sigmf-data"), "<i2").reshape(-1, 2).T / 32768
        self.assert_holds(path, expected)


class Symbols(Files):
    def test_text_as_people_save_it(self):
        for text in (
            "0.5+1j\n-1-0.5j\n1j\n",
            "[(0.5+1j), (-1-0.5j), 1j]",
            "0.5 + 1i, -1 - 0.5i, 0 + 1.0e0i\r\n",
            "\ufeffI,Q\r\n0.5,1\r\n\r\n-1,-0.5\r\n0,1\r\n,\r\n",
            "Q,I\n1,0.5\n-0.5,-1\n1,0",
            "# sent\n0,5;1\n-1;-0,5\n0;1",
            '"0.5"\t"1"\n\u22121\t-.5\n0\t1\n',
            " 5.0e-01  1.0e+00\n-1.0e+00 -5.0e-01\n 0 1",
        ):
            found = read_symbols(self.write("é 1.CSV", text.encode()))
            np.testing.assert_array_equal(found, [0.5 + 1j, -1 - 0.5j, 1j], text)
        for text in (b"1\n-1\n1\n", b"1, -1, 1"):
            np.testing.assert_array_equal(read_symbols(self.write("a.txt", text)), [1, -1, 1])

    def test_ambiguous_text_names_the_line(self):
        refused = partial(self.assert_error, read=read_symbols)
        refused("line 1 has 3", self.write("a.csv", b"0,1,1\n1,1,-1\n"))
        refused("line 2 has 1", self.write("a.csv", b"1,1\n1\n"))
        refused("line 2 has 1", self.write("a.csv", b"I,Q\n1,\n1,\n"))
        refused("line 1 is not numbers", self.write("a.csv", b"(1),1\n1,1\n"))
        refused("line 2 is not numbers", self.write("a.csv", b"1,1\n#DIV/0!,1\n"))
        refused("finite", self.write("a.csv", b"1\nnan\n"))
        refused("UTF-8", self.write("a.csv", "1\n-1\n".encode("utf-16")))

    @given(st.sampled_from(list(POINTS)), st.floats(1e-3, 1e3), st.integers(0, 2**32))
    def test_the_constellation_is_recognised_at_any_scale(self, name, scale, seed):
        sent = np.random.default_rng(seed).choice(POINTS[name], 128)
        found, _, symbols = match_constellation(sent * scale, POINTS)
        self.assertEqual(found, name)
        np.testing.assert_allclose(symbols, sent, atol=1e-6)

    def test_psk_may_be_turned_but_bits_are_no_symbols(self):
        sent = np.array([1, 1j, -1, -1j], np.complex64)
        np.testing.assert_allclose(match_constellation(sent, POINTS)[2], sent, atol=1e-6)
        for values in ([0, 1, 1, 0], [0, 1, 2, 3], [707j, -707j, 0.5]):
            self.assertIsNone(match_constellation(np.array(values, np.complex64), POINTS))


if __name__ == "__main__":
    gr_unittest.main()
