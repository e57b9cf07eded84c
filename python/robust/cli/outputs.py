# SPDX-License-Identifier: GPL-3.0-or-later
"""What a command leaves behind: a report, and files that are whole or absent."""

import itertools
import json
import tempfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple


class Report(NamedTuple):
    values: dict[str, Any]
    """For --json."""
    text: str


def output_paths(given: Path | None, default: str, suffixes: list[str], force: bool) -> list[Path]:
    """One path for each suffix. A default name that is taken gets a number, unless forced."""
    if given is None:
        stems = itertools.chain([default], (f"{default}-{n}" for n in itertools.count(2)))
        choices = ([Path(stem + suffix) for suffix in suffixes] for stem in stems)
        return next(paths for paths in choices if force or not any(map(Path.exists, paths)))
    stem = given.with_suffix("") if given.suffix.lower() in suffixes else given
    paths = [Path(f"{stem}{suffix}") for suffix in suffixes]
    if not paths[0].parent.is_dir():
        raise FileNotFoundError(f"cannot write {given}: there is no folder {paths[0].parent}")
    for path in paths:
        if path.is_dir():
            raise IsADirectoryError(f"cannot write {path}: it is a folder")
        if path.exists() and not force:
            raise FileExistsError(f"{path} exists. Choose another name, or add --force.")
    return paths


@contextmanager
def staged(paths: list[Path]) -> Iterator[list[Path]]:
    """Drafts to write to. They take the place of `paths`, in one folder, only on success."""
    with tempfile.TemporaryDirectory(prefix=".gr-robust-", dir=paths[0].parent) as folder:
        drafts = [Path(folder) / path.name for path in paths]
        yield drafts
        for draft, path in zip(drafts, paths, strict=True):
            draft.replace(path)


def format_table(columns: Mapping[str, Sequence[Any]]) -> str:
    def cell(value: Any) -> str:
        return f"{value:>12.4g}" if isinstance(value, float) else f"{value:>12}"

    rows = [list(columns), *zip(*columns.values(), strict=True)]
    return "\n".join("".join(map(cell, row)) for row in rows)


def to_json(values: Mapping[str, Any]) -> str:
    def plain(value: Any) -> Any:
        return value.tolist() if hasattr(value, "tolist") else str(value)

    return json.dumps(values, indent=2, default=plain)
