"""A user's labels as classes, and the score that suits them."""

import re
from collections import defaultdict
from typing import NamedTuple, cast, get_args

import numpy as np
import pandas as pd

from bench.data.dataset import UNLABELLED, Dataset, Score
from bench.data.own.columns import option
from bench.data.own.names import listed, natural_order, quoted, tidy
from bench.errors import InputError, unknown

MAX_CLASSES = 1000
# More values than this, with fractions among them, are a measurement.
MAX_FRACTIONAL_CLASSES = 20
# With a smaller class than this, always answering the larger one is hard to beat on accuracy.
ROC_AUC_BELOW_SHARE = 0.3

_WHOLE = re.compile(r"([-+]?\d+)(?:[.,]0+)?")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?")
_LOOKS_MISSING = {"na", "n/a", "#n/a", "nan", "null", "none", "?", "-", "unknown", "-100"}


class Classes(NamedTuple):
    labels: np.ndarray
    names: tuple[str, ...]
    notes: list[str]
    warnings: list[str]


def encode_labels(values: np.ndarray, subject: str, way_out: str = "") -> Classes:
    """Number the classes in the order of their names. `subject` names `values` in messages."""
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 or (len(values) and np.ndim(values[0])):
        raise InputError(
            f"{subject} has shape {values.shape}, not one value a node. Multi-label data is not "
            "supported: give each node one class (for one-hot rows, their argmax)."
        )
    # As objects, so that arrays of bytes, half floats or the other byte order are no special case.
    codes, distinct = pd.factorize(values.astype(object))
    distinct = [
        v.decode(errors="backslashreplace") if isinstance(v, bytes) else v for v in distinct
    ]
    texts = [tidy(str(value)) for value in distinct]
    texts = ["-1" if re.fullmatch(r"[-−–]1([.,]0+)?", text) else text for text in texts]
    # A column of integers with gaps is saved as 0.0, 1.0, ... by pandas.
    if all(_WHOLE.fullmatch(text) for text in texts if text):
        texts = [_WHOLE.sub(r"\1", text) for text in texts]

    found = set(texts) - {""}
    signs = found in ({"-1", "1"}, {"-1", "+1"})
    names = list(found if signs else found - {"-1"})
    _check_count(names, subject, way_out)
    names = sorted(names, key=int) if signs else [names[i] for i in natural_order(names)]
    number = {name: index for index, name in enumerate(names)}
    # The extra entry serves the code -1, which pandas gives to None and NaN.
    table = np.array([*(number.get(text, UNLABELLED) for text in texts), UNLABELLED], np.int64)
    notes = ["The labels are just -1 and 1, so they are two classes."] if signs else []
    return Classes(table[codes], tuple(names), notes, _doubts(names, "-1" in found and not signs))


def choose_score(dataset: Dataset, asked: str | None) -> tuple[Score, list[str]]:
    """ROC AUC for two unbalanced classes, wherever it is defined; otherwise accuracy."""
    if asked not in (None, *get_args(Score)):
        raise unknown("score", str(asked), get_args(Score))
    labels = dataset.labels
    defined = dataset.num_classes == 2 and all(
        0 < labels[part].sum() < len(part)
        for split in dataset.splits
        for part in (split.val, split.test)
    )
    if asked == "roc_auc" and not defined:
        raise InputError(
            f"{dataset.name} cannot be scored by ROC AUC, which needs exactly two classes, both "
            "in every validation and test set. Score it by accuracy."
        )
    if asked or not defined:
        return cast(Score, asked or "accuracy"), []
    sizes = np.bincount(labels[labels != UNLABELLED])
    share = sizes.min() / sizes.sum()
    if share >= ROC_AUC_BELOW_SHARE:
        return "accuracy", []
    return "roc_auc", [
        f"Scored by ROC AUC, since the smaller of two classes holds {share:.1%} of the labels. "
        f"Change that with {option('score')}."
    ]


def _check_count(names: list[str], subject: str, way_out: str) -> None:
    if not names:
        raise InputError(f"{subject} labels no node. Give some nodes a class{way_out}.")
    if len(names) > MAX_CLASSES:
        raise InputError(
            f"{subject} has {len(names):,} different values; the limit is {MAX_CLASSES:,} classes. "
            f"Group them into fewer classes{way_out}."
        )
    fractions = sorted(name for name in names if _FRACTION.fullmatch(name))
    if len(fractions) > MAX_FRACTIONAL_CLASSES:
        raise InputError(
            f"{subject} holds measurements ({listed(fractions, 3)}), and regression is not "
            f"supported. Bin them into classes{way_out}."
        )


def _doubts(names: list[str], has_minus_one: bool) -> list[str]:
    """Classes that were kept as written but were probably not meant as classes."""
    doubts = []
    spellings = defaultdict(list)
    for name in names:
        spellings[" ".join(name.casefold().split())].append(name)
    if alike := [group for group in spellings.values() if len(group) > 1]:
        doubts.append(
            f"The labels {listed(alike[0])} differ only in case or spacing but count as separate "
            "classes. If they are one class, spell them alike."
        )
    if missing := [name for name in names if name.casefold() in _LOOKS_MISSING]:
        doubts.append(
            f"The label {quoted(missing[0])} counts as a class. If those nodes are unlabelled, "
            "leave their label empty."
        )
    if has_minus_one and any(re.fullmatch(r"-\d+", name) for name in names):
        doubts.append(
            "The label -1 means unlabelled, although other negative labels are classes. If it is "
            "a class too, rename it."
        )
    known = set(names)
    for name in names:
        parts = {part.strip() for part in re.split(r"[;|,]", name)}
        if len(parts) > 1 and parts <= known:
            doubts.append(
                f"The label {quoted(name)} looks like several labels, but counts as one class of "
                "its own: multi-label data is not supported."
            )
            break
    return doubts
