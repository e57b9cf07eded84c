# SPDX-License-Identifier: GPL-3.0-or-later
"""A sweep's CSV file, which may have been through a spreadsheet.

Its columns, rows, delimiter, decimal mark and encoding stay as they were. New points go at the end.
"""

import codecs
import csv
import io
import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, get_type_hints

from .._receivers import RECEIVERS
from ..experiments.receivers import STOCK
from ..experiments.sweep import Measurement, Setting
from .outputs import staged

Points = dict[Setting, Measurement]
TYPES = get_type_hints(Setting) | get_type_hints(Measurement)
TUNING_COLUMNS = ["tuned", "stock_tuning"]
FIRST_COLUMNS = [name for name in TYPES if name not in TUNING_COLUMNS]
OUTDATED = "step and clip"
"""What was tuned of a stock receiver in a table with only FIRST_COLUMNS."""
ENCODINGS = {
    codecs.BOM_UTF8: "utf-8-sig",
    codecs.BOM_UTF16_LE: "utf-16",
    codecs.BOM_UTF16_BE: "utf-16",
}
OTHER_BYTES = "surrogateescape"
"""Notes in a Windows code page pass through unchanged."""
NUMBER = re.compile(r"[+-]?(\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?\s*%?", re.IGNORECASE)
WHOLE_NUMBER = re.compile(r"(\d+)([.,]00?)?")
"""With three zeros, the mark might stand between thousands."""


def _value(name: str, cell: str) -> Any:
    text = cell.strip()
    if TYPES[name] is str:
        return text
    if TYPES[name] is int and (whole := WHOLE_NUMBER.fullmatch(text)):
        return int(whole[1])
    if TYPES[name] is float and NUMBER.fullmatch(text):
        return float(text.rstrip("%").replace(",", ".")) / (100 if text.endswith("%") else 1)
    raise ValueError(f"{name} must be a plain number, not {cell[:40]!r}")


def _as_text(cell: str) -> str:
    """A spreadsheet would take it for a formula without the apostrophe."""
    text = cell.strip()
    return f"'{cell}" if text.startswith(tuple("=+-@")) and not NUMBER.fullmatch(text) else cell


@dataclass
class Table:
    heading: list[str] = field(default_factory=lambda: FIRST_COLUMNS + TUNING_COLUMNS)
    rows: list[list[str]] = field(default_factory=list)
    points: Points = field(default_factory=dict)
    delimiter: str = ","
    decimal_mark: str = "."
    encoding: str = "utf-8"

    @classmethod
    def load(cls, path: Path) -> "Table":
        content = path.read_bytes()
        encoding = next((ENCODINGS[bom] for bom in ENCODINGS if content.startswith(bom)), "utf-8")
        try:
            text = re.sub(r"^sep=.\r?\n", "", content.decode(encoding, OTHER_BYTES))
            delimiter = max(",;\t", key=text.partition("\n")[0].count)
            heading, *rows = [*csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)] or [
                []
            ]
            table = cls(heading, delimiter=delimiter, encoding=encoding)
            table._adopt(rows)
        except (csv.Error, ValueError) as error:
            raise ValueError(f"cannot resume from {path}: {error}") from error
        return table

    def _adopt(self, rows: list[list[str]]) -> None:
        names = [name.strip() for name in self.heading]
        if wrong := [name for name in FIRST_COLUMNS if names.count(name) != 1]:
            raise ValueError(f"it must have a sweep's columns, each once; see {', '.join(wrong)}")
        width = max(map(len, [names, *rows]))
        added = [name for name in TUNING_COLUMNS if name not in names]
        self.heading += [""] * (width - len(names)) + added
        columns = self._columns()
        for number, cells in enumerate(rows, 2):
            self.rows.append(row := cells + [""] * (len(self.heading) - len(cells)))
            receiver = row[columns["receiver"]].strip()
            if receiver not in (*RECEIVERS, *STOCK):
                continue  # The user's own: a note, or a total.
            if "tuned" in added:
                row[columns["tuned"]] = OUTDATED if receiver in STOCK else "none"
            try:
                values = [_value(name, row[columns[name]]) for name in TYPES]
            except ValueError as error:
                raise ValueError(f"line {number}: {error}") from error
            split = len(Setting._fields)
            self.points[Setting(*values[:split])] = Measurement(*values[split:])
            if "," in row[columns["ber_high"]]:
                self.decimal_mark = ","

    def _columns(self) -> dict[str, int]:
        names = [name.strip() for name in self.heading]
        return {name: names.index(name) for name in TYPES}

    def add(self, setting: Setting, measurement: Measurement) -> None:
        self.points[setting] = measurement
        row, values = [""] * len(self.heading), setting._asdict() | measurement._asdict()
        for name, column in self._columns().items():
            mark = self.decimal_mark if TYPES[name] is float else "."
            row[column] = str(values[name]).replace(".", mark)
        self.rows.append(row)

    def save(self, path: Path) -> None:
        with (
            staged([path]) as [draft],
            draft.open("w", newline="", encoding=self.encoding, errors=OTHER_BYTES) as file,
        ):
            writer = csv.writer(file, delimiter=self.delimiter)
            writer.writerows(map(_as_text, row) for row in (self.heading, *self.rows))
