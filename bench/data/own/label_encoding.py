"""A user's labels as classes, and the score that suits them."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple, cast, get_args

import numpy as np
import pandas as pd
import scipy.sparse as sp

from bench.data.dataset import UNLABELLED, Dataset, Score
from bench.data.own.columns import option
from bench.data.own.names import listed, natural_order, quoted, tidy
from bench.errors import InputError, unknown

MAX_CLASSES = 1000
# More values than this, with fractions among them, are a measurement.
MAX_FRACTIONAL_CLASSES = 20
# More whole numbers than this may be a quantity too, unless they just count the classes.
MAX_NUMBERED_CLASSES = 20
# With a smaller class than this, always answering the larger one is hard to beat on accuracy.
ROC_AUC_BELOW_SHARE = 0.3

_WHOLE = re.compile(r"([-+]?\d+)(?:[.,]0+)?")
_FRACTION = re.compile(r"[-+]?\d*[.,]\d+(?:[eE][-+]?\d+)?")
_NUMBER = re.compile(r"[-+]?((0|[1-9][0-9]*)([.,][0-9]+)?|\.[0-9]+)([eE][-+]?[0-9]{1,3})?")
_LOOKS_MISSING = {
    *("na", "n/a", "#n/a", "<na>", "nan", "null", "\\n", "none", "?", "-", "--", "unknown"),
    *("unlabelled", "unlabeled", "missing", "-99", "-100", "-999"),
}


class Classes(NamedTuple):
    labels: np.ndarray
    names: tuple[str, ...]
    notes: list[str]
    warnings: list[str]


def encode_labels(
    values: np.ndarray | sp.sparray,
    subject: str,
    way_out: str = "",
    unlabelled: Iterable[object] | None = None,
) -> Classes:
    """Number the classes in the order of their names. `subject` names `values` in messages.

    `unlabelled` holds the labels that mean none, in place of -1.
    """
    notes: list[str] = []
    if values.ndim == 2 and values.shape[1] > 1:
        values = _from_one_hot(values, subject)
        notes.append("The labels are one-hot rows; a row of zeros is unlabelled.")
    values = values if isinstance(values, np.ndarray) else values.toarray()
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.ndim != 1 or (len(values) and np.ndim(values[0])):
        raise _multi_label(subject, f"has shape {values.shape}, not one value a node")
    # As objects, so that arrays of bytes, half floats or the other byte order are no special case.
    try:
        codes, distinct = pd.factorize(values.astype(object))
    except TypeError:
        raise _multi_label(subject, "holds collections, not one value a node") from None
    written = [_text(value) for value in distinct]
    asked = [_text(value) for value in (["-1"] if unlabelled is None else unlabelled)]
    numeric = all(
        _WHOLE.fullmatch(text) or _FRACTION.fullmatch(text) or text.casefold() in _LOOKS_MISSING
        for text in set(written) - {"", *asked}
    )
    texts = _one_spelling(written, numeric)
    present = set(written)
    if merged := [p for p in zip(written, texts, strict=True) if p[0] != p[1] and p[1] in present]:
        notes.append(f"Labels that are equal numbers are one class: {listed(merged[0])}.")
    meant = set(map(_value, asked))
    none = {"", *(text for text in texts if _value(text) in meant)}

    found = set(texts) - {""}
    signs = unlabelled is None and found in ({"-1", "1"}, {"-1", "+1"})
    names = list(found if signs else found - none)
    _check_count(names, subject, way_out)
    names = sorted(names, key=int) if signs else [names[i] for i in natural_order(names)]
    if unlabelled is not None and all(re.fullmatch(r"-?\d{1,18}", name) for name in names):
        names.sort(key=int)
    number = {name: index for index, name in enumerate(names)}
    # The extra entry serves the code -1, which pandas gives to None and NaN.
    table = np.array([*(number.get(text, UNLABELLED) for text in texts), UNLABELLED], np.int64)

    warnings = _doubts(names)
    if signs:
        notes.append("The labels are just -1 and 1, so they are two classes.")
    elif unlabelled is None and "-1" in found:
        # Beside 0 and 1, or other negative numbers, -1 is as likely a step of a scale.
        scale = names == ["0", "1"] or any(re.fullmatch(r"-\d+", name) for name in names)
        (warnings if scale else notes).append(
            "The label -1 was taken to mean unlabelled. If it is a class, keep it with "
            "--unlabelled none (`unlabelled = []` in a suite entry or in from_graph); if not, "
            "--unlabelled -1 says so."
        )
    seen = set(map(_value, ["", "none", "nan", "-1", *found]))
    if strange := [text for text in asked if _value(text) not in seen]:
        warnings.append(
            f"No node has the label {listed(strange)}, given as unlabelled. The labels are "
            f"{listed(names)}."
        )
    return Classes(table[codes], tuple(names), notes, warnings)


def _multi_label(subject: str, fault: str) -> InputError:
    return InputError(
        f"{subject} {fault}. Multi-label data is not supported: give each node one class, as a "
        "value or as a one-hot row."
    )


def _from_one_hot(rows: np.ndarray | sp.sparray, subject: str) -> np.ndarray:
    if rows.dtype.kind not in "biuf":
        raise _multi_label(subject, f"has shape {rows.shape}, not one value a node")
    # A row of NaN is how an attribute that a node lacks arrives here.
    ones = sp.coo_array(np.nan_to_num(rows.astype(float)) if isinstance(rows, np.ndarray) else rows)
    ones.eliminate_zeros()
    if (ones.data != 1).any() or len(np.unique(ones.row)) < ones.nnz:
        raise _multi_label(subject, f"has shape {rows.shape}, and its rows are not one-hot")
    labels = np.full(rows.shape[0], np.nan)
    labels[ones.row] = ones.col
    return labels


def _text(value: object) -> str:
    text = tidy(value.decode(errors="backslashreplace") if isinstance(value, bytes) else str(value))
    return "-1" if re.fullmatch(r"[-−–]1([.,]0+)?", text) else text


def _value(text: str) -> Decimal | str:
    """What equal labels share. Zeros in front make a code, such as 01, and not a number."""
    if text.isdecimal():  # full-width digits, too
        text = unicodedata.normalize("NFKC", text)
    match = _NUMBER.fullmatch(text.replace("−", "-"))
    return Decimal(match[0].replace(",", ".")) if match else text


def _one_spelling(texts: list[str], numeric: bool) -> list[str]:
    """Equal numbers under their shortest spelling: 1, 1.0 and 1e0 are one class."""
    if numeric and not any(_FRACTION.fullmatch(t) and not _WHOLE.fullmatch(t) for t in texts):
        # A column of integers with gaps is saved as 0.0, 1.0, ... by pandas.
        texts = [match[1] if (match := _WHOLE.fullmatch(text)) else text for text in texts]
    shortest: dict[Decimal | str, str] = {}
    for text in sorted(texts, key=lambda text: (len(text), text)):
        shortest.setdefault(_value(text), text)
    return [shortest[_value(text)] for text in texts]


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


def _doubts(names: list[str]) -> list[str]:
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
            f"leave their label empty, or name it with {option('unlabelled')}."
        )
    numbers = sorted(v for v in map(_value, names) if isinstance(v, Decimal))
    counting = bool(numbers) and numbers[0] in (0, 1) and numbers[-1] < 1.2 * len(numbers)
    fractions = sum(value != value.to_integral_value() for value in numbers)
    if fractions > 2 or (len(numbers) > MAX_NUMBERED_CLASSES and not counting):
        doubts.append(
            f"The labels look like a quantity: {len(numbers):,} numbers from {numbers[0]} to "
            f"{numbers[-1]}. Each counts as a class, and a near miss as wrong. Regression is not "
            "supported, so consider binning them."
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
