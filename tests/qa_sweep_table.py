# SPDX-License-Identifier: GPL-3.0-or-later
"""A sweep's CSV file, back from a spreadsheet."""

import csv
import io
from pathlib import Path

import command_line
from gnuradio import gr_unittest
from gnuradio.robust.cli.sweep_table import Table

STORED = Path(__file__).parent / "stored" / "sweep.csv"
ROWS = list(csv.reader(STORED.read_text().splitlines()))


class Spreadsheet(command_line.TestCase):
    def save(self, rows, delimiter=",", encoding="utf-8", first_line=""):
        text = io.StringIO()
        csv.writer(text, delimiter=delimiter).writerows(rows)
        (self.folder / "a.csv").write_bytes((first_line + text.getvalue()).encode(encoding))
        return self.folder / "a.csv"

    def test_it_gives_the_same_points_and_keeps_what_was_added(self):
        expected = Table.load(STORED).points
        setting, measurement = next(iter(expected.items()))
        for delimiter, mark, encoding, first_line in (
            (";", ",", "cp1252", ""),
            (";", ".", "utf-8-sig", "sep=;\r\n"),
            ("\t", ",", "utf-16", ""),
            (",", ",", "utf-8", ""),
        ):
            rows = [["été; 1,5", *(cell.replace(".", mark) for cell in row[::-1])] for row in ROWS]
            rows += [[""] * 15, ["total", "12", *[""] * 13]]
            table = Table.load(path := self.save(rows, delimiter, encoding, first_line))
            self.assertEqual(table.points, expected)

            table.add(setting._replace(gsnr_db=7.5), measurement)
            table.save(path)
            self.assertEqual(Table.load(path).points, table.points)
            *kept, new = csv.reader(path.read_text(encoding).splitlines(), delimiter=delimiter)
            self.assertEqual([row[:15] for row in kept], rows)
            self.assertEqual([new[0], new[13]], ["", f"7{mark}5"])

    def test_notes_stay_text(self):
        notes = ["=note", "-bad run", "-1.5", "'+kept"]
        path = self.save([[*row, note] for row, note in zip(ROWS, notes, strict=False)])
        Table.load(path).save(path)
        saved = [row[14] for row in csv.reader(path.read_text().splitlines())]
        self.assertEqual(saved, ["'=note", "'-bad run", "-1.5", "'+kept"])

    def test_what_is_ambiguous_is_named(self):
        for column, cell, cause in ((2, "01. Mai", "line 2: alpha"), (9, "7.000", "line 2: bits")):
            row = [*ROWS[1][:column], cell, *ROWS[1][column + 1 :]]
            self.assertRaisesRegex(ValueError, cause, Table.load, self.save([ROWS[0], row]))
        self.assertRaisesRegex(ValueError, "see receiver$", Table.load, self.save([ROWS[0][1:]]))


if __name__ == "__main__":
    gr_unittest.main()
