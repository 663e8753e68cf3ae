"""A delimited text file as columns of text, each row with its line number."""

import csv
import gzip
import zlib
from array import array
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import chain, islice
from pathlib import Path

import numpy as np

from bench.data.own.names import key, listed, quoted, tidy
from bench.errors import InputError

MAX_BYTES = 4_000_000_000
MAX_COLUMNS = 100_000
# The header is looked for in this many lines.
HEADER_WITHIN = 100
SEPARATORS = ",;\t|"
# More full rows than this above the header are data, not a title.
_MAX_TITLE_ROWS = 2
_BATCH = 512


@dataclass
class Table:
    path: Path
    separator: str
    header: list[str]
    notes: list[str]
    lines: "array[int]" = field(default_factory=lambda: array("q"))
    # For each batch of rows, each column's cells joined by NUL: a tenth of the memory of lists.
    packed: list[list[str]] = field(default_factory=list)

    def raw(self, column: int) -> Iterator[str]:
        return chain.from_iterable(batch[column].split("\0") for batch in self.packed)

    def cells(self, column: int) -> np.ndarray:
        """The column's cells, trimmed."""
        plain = all(batch[column].isascii() for batch in self.packed)
        cells = map(str.strip if plain else tidy, self.raw(column))
        return np.fromiter(cells, dtype=object, count=len(self.lines))

    def error(self, row: int | np.integer, problem: str) -> InputError:
        return InputError(f"{self.path}, line {self.lines[row]}: {problem}")


def read_table(path: Path, wanted: Sequence[Sequence[str]]) -> Table:
    """Its header is the first row that holds a name from as many of `wanted` as any row does."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    try:
        _check_size(path, path.stat().st_size)
        with opener(path, "rt", encoding="utf-8-sig", newline="") as file:
            head = list(islice(file, HEADER_WITHIN))
            if any("\0" in line for line in head):
                raise _not_text(path)
            table, start = _find_header(path, head, wanted)
            _fill(table, _rows(table, chain(head[start:], file), start))
    except UnicodeDecodeError:
        raise _not_text(path) from None
    except (OSError, EOFError, zlib.error) as error:
        raise InputError(f"{path} cannot be read: {error}. Save or copy it again.") from None
    return table


def _not_text(path: Path) -> InputError:
    return InputError(
        f'{path} is not UTF-8 text. Save it again in that encoding (in Excel: Save As, "CSV '
        'UTF-8").'
    )


def _check_size(path: Path, size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"{path} holds more than the limit of {MAX_BYTES / 1e9:g} GB of text. Use a subgraph, "
            "or save the graph as an .npz file."
        )


def _find_header(path: Path, head: list[str], wanted: Sequence[Sequence[str]]) -> tuple[Table, int]:
    """An empty table, and the number of lines up to the end of its header."""
    groups = [set(map(key, names)) for names in wanted]
    candidates = []
    for separator in SEPARATORS:
        reader = csv.reader(head, delimiter=separator, skipinitialspace=True)
        widths: list[int] = []
        try:
            for row in reader:
                if names := {key(cell) for cell in row if cell.strip()}:
                    found = sum(bool(group & names) for group in groups) if len(names) > 1 else 0
                    rank = found, len(names) > 1, -reader.line_num, len(names)
                    candidates.append((rank, separator, row, reader.line_num, widths.copy()))
                    widths.append(sum(bool(cell.strip()) for cell in row))
                    if found == len(groups):
                        break
        except csv.Error:
            continue  # a wide row is one overlong cell to the wrong separator
    if not candidates:
        raise InputError(f"{path} holds no table. Start it with a header that names its columns.")
    (found, *_), separator, row, line, above = max(candidates)
    header = [tidy(cell) for cell in row]
    while not header[-1]:
        header.pop()
    if len(header) > MAX_COLUMNS:
        raise InputError(
            f"{path} has {len(header):,} columns; the limit is {MAX_COLUMNS:,}. Keep fewer."
        )
    if not found and len(header) == 1:
        raise InputError(
            f"{path} has only one column, {quoted(header[0])}. Separate the columns with commas, "
            f"semicolons or tabs, under a header that holds {listed([w[0] for w in wanted])}."
        )
    if sum(width >= len(header) for width in above) > _MAX_TITLE_ROWS:
        raise InputError(
            f"{path}, line {line}: the header comes after rows that look like data. Move it to "
            "the top, or delete those rows."
        )
    notes = [f"Skipped the text above the header of {path.name} (line {line})."] if above else []
    return Table(path, separator, header, notes), line


def _rows(table: Table, lines: Iterable[str], start: int) -> Iterator[list[str]]:
    """Rows as wide as the header. pandas would pad short ones unseen, and it counts no lines."""
    reader = csv.reader(lines, delimiter=table.separator, skipinitialspace=True, strict=True)
    header, width = table.header, len(table.header)
    line = start + 1
    try:
        for row in reader:
            first = row[0].strip("\ufeff").strip() if row else ""
            if len(row) == width and first and first != header[0]:
                keep = True
            else:
                # Files that were joined end to end repeat their header.
                cells = [tidy(cell) for cell in row]
                keep = any(cells) and cells[:width] != header
                if keep and (len(row) < width or any(cells[width:])):
                    raise _ragged(table, line, row)
                del row[width:]
            if keep:
                table.lines.append(line)
                yield row
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"{table.path}, line {line}: a quoted cell is not closed properly, or a cell is too "
            f'long ({error}). Put quotes around whole cells, and write a quote inside one as "".'
        ) from None


def _ragged(table: Table, line: int, row: list[str]) -> InputError:
    way_out = (
        "Keep the separators of empty cells, and delete any notes or totals"
        if len(row) < len(table.header)
        else f"Name every column, and put quotes around cells that hold {table.separator!r}"
    )
    return InputError(
        f"{table.path}, line {line}: the header has {len(table.header):,} columns, but this row "
        f"has {len(row):,} ({quoted(table.separator.join(row))}). {way_out}."
    )


def _fill(table: Table, rows: Iterator[list[str]]) -> None:
    size = 0
    while batch := list(islice(rows, _BATCH)):
        packed = ["\0".join(cells) for cells in zip(*batch, strict=True)]
        if any(column.count("\0") >= len(batch) for column in packed):
            raise _not_text(table.path)
        size += sum(map(len, packed))
        _check_size(table.path, size)  # a compressed file's size is known only now
        table.packed.append(packed)
