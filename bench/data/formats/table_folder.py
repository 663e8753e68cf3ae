"""A folder with a table of nodes and a table of edges."""

import re
from collections import Counter
from collections.abc import Collection, Sequence
from itertools import compress
from pathlib import Path

import numpy as np
import pandas as pd

from bench.data.dataset import UNLABELLED, Dataset, Split
from bench.data.formats.delimited import Table, read_table
from bench.data.formats.numerals import read_values
from bench.data.own.assemble import assemble, splits_of
from bench.data.own.columns import Columns, option
from bench.data.own.edge_arrays import Edges
from bench.data.own.feature_encoding import encode_columns
from bench.data.own.label_encoding import encode_labels
from bench.data.own.names import key, listed, natural_order, quoted, tidy
from bench.data.own.split_names import PART_NAMES
from bench.errors import InputError

SUFFIXES = (".csv", ".tsv", ".csv.gz", ".tsv.gz")
# The first name wins over the others.
USUAL_NAMES = {
    "id": ("id", "node_id", "node", "vertex_id", "vertex"),
    "label": ("label", "labels", "class", "class_label", "node_label", "target", "y"),
    "split": ("split", "splits"),
    "source": ("source", "source_id", "src", "src_id", "from", "from_id", "node1", "id1", "u"),
    "target": ("target", "target_id", "dst", "dst_id", "to", "to_id", "node2", "id2", "v"),
}
_IN_NO_PART = ("", "none", "na", "n/a", "-", "unused", "unlabelled", "unlabeled")
_TOTAL = re.compile(r"(grand |sub-?)?(totals?|sum|summe|gesamt|average|mean|count):?", re.I)


def read_folder(folder: Path, columns: Columns) -> Dataset:
    if columns.decimal not in (None, ".", ","):
        raise InputError(f'{option("decimal")} must be "." or ",", not {quoted(columns.decimal)}.')
    node_file, edge_file = _find_file(folder, "nodes"), _find_file(folder, "edges")
    nodes = read_table(node_file, [_names(role, columns) for role in ("id", "label")])
    ignored = {_named(nodes, name) for name in columns.ignore}
    id_column, label_column = _required(nodes, ("id", "label"), columns, ignored)
    if not nodes.lines:
        raise InputError(f"{node_file} has no rows below its header. Add one for each node.")
    ids = _ids(nodes, id_column)
    # Nodes are numbered by id, so that the order of rows changes nothing.
    order = natural_order(ids.tolist())
    ids = ids[order]

    # All that can be refused of the nodes comes before the edges, which take longest.
    classes = encode_labels(
        nodes.cells(label_column)[order],
        f"Column {quoted(nodes.header[label_column])} of {node_file}",
        f", or name another column with {option('label')}",
        columns.unlabelled,
    )
    taken = {id_column, label_column, *ignored}
    splits, split_columns = _splits(nodes, columns, taken, order)
    rest, notes = _feature_columns(nodes, taken | split_columns)
    categorical = {_named(nodes, name) for name in columns.categorical}
    values, warnings = read_values(nodes, rest, categorical, columns.decimal)
    features = encode_columns({name: values.pop(name)[order] for name in list(values)})

    edges = read_table(edge_file, [_names(role, columns) for role in ("source", "target")])
    ends = _required(edges, ("source", "target"), columns, ())
    sources, targets = (_node_numbers(edges, end, ids, node_file) for end in ends)
    if unused := [name for c, name in enumerate(edges.header) if name and c not in ends]:
        notes.append(f"Edges carry no weights or features, so {listed(unused)} went unused.")
    taking = listed([nodes.header[id_column], nodes.header[label_column]])
    dataset = assemble(
        folder.resolve().name,
        Edges(sources, targets),
        classes,
        features,
        splits,
        score=columns.score,
        directed=columns.directed,
        node_ids=ids,
        notes=[f"Ids and labels are the columns {taking}.", *nodes.notes, *edges.notes, *notes],
        warnings=warnings,
    )
    _check_footer(dataset, ids, nodes, order)
    return dataset


def _find_file(folder: Path, stem: str) -> Path:
    names = sorted(path.name for path in folder.iterdir())
    found = [name for name in names if name.lower() in [stem + suffix for suffix in SUFFIXES]]
    if len(found) > 1:
        raise InputError(f"{folder} holds {listed(found)}. Keep only one of them there.")
    if not found:
        raise InputError(
            f"{folder} has no {stem}.csv (or .tsv, or either with .gz); it holds "
            f"{listed(names) or 'nothing'}. Save the {stem} as CSV under that name."
        )
    return folder / found[0]


def _names(role: str, columns: Columns) -> Sequence[str]:
    given = getattr(columns, role)
    return USUAL_NAMES[role] if given is None else [given]


def _matches(table: Table, names: Sequence[str]) -> list[int]:
    keys = set(map(key, names))
    return [column for column, name in enumerate(table.header) if key(name) in keys]


def _named(table: Table, name: str) -> int:
    found = _matches(table, [name])
    found = [column for column in found if table.header[column] == name] or found
    if len(found) != 1:
        raise InputError(
            f"{table.path} has {'more than one' if found else 'no'} column {quoted(name)}. Its "
            f"columns are {listed(table.header, 20)}."
        )
    return found[0]


def _find(table: Table, role: str, columns: Columns, taken: Collection[int]) -> int | None:
    if (given := getattr(columns, role)) is not None:
        return _named(table, given)
    for names in (USUAL_NAMES[role][:1], USUAL_NAMES[role]):
        found = [column for column in _matches(table, names) if column not in taken]
        if len(found) > 1:
            raise InputError(
                f"{table.path} has several columns that could be the {role}: "
                f"{listed([table.header[c] for c in found])}. Rename one, or choose with "
                f"{option(role)}."
            )
        if found:
            return found[0]
    return None


def _required(
    table: Table, roles: tuple[str, str], columns: Columns, taken: Collection[int]
) -> list[int]:
    found = []
    for role in roles:
        if (column := _find(table, role, columns, taken)) is None:
            raise InputError(
                f"{table.path} has no {quoted(role)} column: its header reads "
                f"{listed(table.header, 20)}. Add or correct the header, or name the column with "
                f"{option(role)}."
            )
        found.append(column)
    if found[0] == found[1]:
        raise InputError(
            f"Column {quoted(table.header[found[0]])} of {table.path} cannot be both the "
            f"{roles[0]} and the {roles[1]}. Name two different columns."
        )
    return found


def _ids(nodes: Table, column: int) -> np.ndarray:
    ids = nodes.cells(column)
    if (empty := ids == "").any():
        raise nodes.error(empty.argmax(), "the id is empty. Fill it in, or delete the row.")
    if (repeated := pd.Index(ids, dtype=object).duplicated()).any():
        node = ids[repeated.argmax()]
        raise nodes.error(
            repeated.argmax(),
            f"the id {quoted(node)} is already on line {nodes.lines[(ids == node).argmax()]}. "
            "Give each node one row and an id of its own.",
        )
    return ids


def _splits(
    nodes: Table, columns: Columns, taken: set[int], order: np.ndarray
) -> tuple[list[Split], set[int]]:
    """The split that one column names or three masks mark, if any, and those columns."""
    masks = [
        [c for c in _matches(nodes, [f"{name}_mask" for name in names]) if c not in taken]
        for names in PART_NAMES.values()
    ]
    used = {column for found in masks for column in found}
    if (column := _find(nodes, "split", columns, taken)) is not None:
        used.add(column)
        cells = _words(nodes, column, sum(PART_NAMES.values(), ()), _IN_NO_PART, "train, val, test")
        parts = [cells.isin(names).to_numpy() for names in PART_NAMES.values()]
    else:
        parts = [np.zeros(len(order), bool) for _ in masks]
        yes, no = ("1", "1.0", "true", "yes"), ("0", "0.0", "false", "no", "")
        for part, found in zip(parts, masks, strict=True):
            for mask in found:
                part |= _words(nodes, mask, yes, no, "true, false").isin(yes).to_numpy()
    if not np.any(parts):
        return [], used
    return splits_of([part[order] for part in parts], len(order), "The splits"), used


def _words(
    nodes: Table, column: int, yes: Sequence[str], no: Sequence[str], choices: str
) -> pd.Series:
    cells = nodes.cells(column)
    words = pd.Series(cells, dtype=object).str.casefold()
    if (strange := ~words.isin([*yes, *no]).to_numpy()).any():
        raise nodes.error(
            strange.argmax(),
            f"column {quoted(nodes.header[column])} holds {quoted(cells[strange.argmax()])}. "
            f"Write {choices} or nothing, or leave the column out with {option('ignore')}.",
        )
    return words


def _feature_columns(nodes: Table, taken: set[int]) -> tuple[list[int], list[str]]:
    rest = [column for column in range(len(nodes.header)) if column not in taken]
    # pandas and R save row numbers under no name, and in a sorted table they give the label away.
    unnamed = [c for c in rest if re.fullmatch(r"(Unnamed: \d+)?", nodes.header[c])]
    rest = sorted(set(rest) - set(unnamed))
    for name, count in Counter(nodes.header[column] for column in rest).items():
        if count > 1:
            raise InputError(f"{nodes.path} has {count} columns called {quoted(name)}. Rename one.")
    places = ", ".join(str(column + 1) for column in unnamed)
    return rest, [f"Left out columns with no name (number {places})."] if unnamed else []


def _node_numbers(edges: Table, column: int, ids: np.ndarray, node_file: Path) -> np.ndarray:
    # Looking up 64-bit hashes is several times faster than a dict of texts. What they miss, or
    # cannot tell apart, is then looked up as text.
    known = pd.Series(np.arange(len(ids)), np.fromiter(map(hash, ids), np.int64, len(ids)))
    known = known[~known.index.duplicated(keep=False)]
    hashes = np.fromiter(map(hash, map(str.strip, edges.raw(column))), np.int64, len(edges.lines))
    numbers = np.append(known, -1)[known.index.get_indexer(hashes)]
    if (missed := numbers < 0).any():
        cells = [tidy(cell) for cell in compress(edges.raw(column), missed)]
        numbers[missed] = found = pd.Index(ids, dtype=object).get_indexer(cells)
        if (found < 0).any():
            node = cells[found.argmin()]
            problem = f"{quoted(node)} is not an id in {node_file.name}" if node else "is empty"
            raise edges.error(
                numbers.argmin(),
                f"the edge's {edges.header[column]} {problem}. Add the node, correct the id "
                "(ids are text, so 7, 07 and 7.0 differ), or delete the row.",
            )
    return numbers


def _check_footer(dataset: Dataset, ids: np.ndarray, nodes: Table, order: np.ndarray) -> None:
    """A total or a note under the table would pass for a node with no edge and no real class."""
    labels = dataset.labels
    classless = (labels == UNLABELLED) | (np.bincount(labels + 1)[labels + 1] == 1)
    loose = classless & (dataset.degrees == 0)
    if not loose.any():
        return
    spaced = any(" " in node for node in ids[~loose])
    for number in np.flatnonzero(loose):
        if _TOTAL.fullmatch(ids[number]) or (" " in ids[number] and not spaced):
            raise nodes.error(
                order[number],
                f"{quoted(ids[number])} has no edge and looks like a total or a note. Delete the "
                "row or, if it is a node, rename it.",
            )
