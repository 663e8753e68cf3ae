"""The last steps that a user's graph takes, whether it came from tables, an archive or memory."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from bench.data.build import build_dataset
from bench.data.dataset import Dataset, Split
from bench.data.own.audit import find_warnings
from bench.data.own.feature_encoding import Encoded
from bench.data.own.label_encoding import Classes, choose_score
from bench.data.splits import random_stream
from bench.errors import InputError

# Where a split has no validation nodes, one training node in this many becomes one.
HOLD_OUT_ONE_IN = 4
PART_NAMES = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation", "validate", "dev"),
    "test": ("test", "testing"),
}


def assemble(
    name: str,
    sources: np.ndarray,
    targets: np.ndarray,
    classes: Classes,
    features: Encoded,
    splits: Sequence[Split] = (),
    *,
    score: str | None = None,
    node_ids: np.ndarray | None = None,
    notes: Sequence[str] = (),
    warnings: Sequence[str] = (),
) -> Dataset:
    """Build the dataset, complete its splits, choose its score and gather what to tell the user."""
    dataset = build_dataset(
        name,
        sources,
        targets,
        classes.labels,
        features.matrix,
        splits,
        class_names=classes.names,
        node_ids=node_ids,
    )
    for split in dataset.splits if splits else ():
        if not (len(split.train) and len(split.test)):
            raise InputError(
                f"A split of {name} has no labelled {'test' if len(split.train) else 'training'} "
                "node. Add some, or leave the split out to have random ones drawn."
            )
    notes = [*dataset.notes, *notes, *classes.notes, *features.notes]
    if not splits:
        notes.append(f"No split was given, so {len(dataset.splits)} stratified ones were drawn.")
    elif any(not len(split.val) for split in dataset.splits):
        dataset = replace(
            dataset, splits=tuple(_with_validation(s, dataset.labels) for s in dataset.splits)
        )
        notes.append(
            f"No validation nodes were given, so one training node in {HOLD_OUT_ONE_IN} was held "
            "out."
        )
    chosen, why = choose_score(dataset, score)
    found = find_warnings(dataset, features.origins, features.categories)
    warnings = (*warnings, *classes.warnings, *features.warnings, *found)
    return replace(dataset, score=chosen, notes=(*notes, *why), warnings=warnings)


def splits_of(parts: Sequence[np.ndarray], nodes: int, subject: str) -> list[Split]:
    """Training, validation and test nodes as indices, masks, or stacks of masks either way up."""
    stacks = [_index_lists(part, nodes, subject) for part in parts]
    if len({len(stack) for stack in stacks}) > 1:
        counts = ", ".join(str(len(stack)) for stack in stacks)
        raise InputError(
            f"{subject} hold {counts} training, validation and test masks. Give as many of each."
        )
    return [Split(*three) for three in zip(*stacks, strict=True)]


def is_mask(part: np.ndarray, nodes: int) -> bool:
    """Masks are often stored as 0 and 1, which as indices would repeat."""
    return part.dtype == bool or (
        part.dtype.kind in "iuf"
        and nodes > 2
        and nodes in part.shape
        and bool(np.isin(part, (0, 1)).all())
    )


def _index_lists(part: np.ndarray, nodes: int, subject: str) -> list[np.ndarray]:
    if is_mask(part, nodes):
        if part.ndim in (1, 2) and nodes in part.shape:
            masks = np.atleast_2d(part if part.shape[-1] == nodes else part.T)
            return [np.flatnonzero(mask) for mask in masks]
    elif part.ndim == 1 and (part.dtype.kind in "iu" or not part.size):
        return [part.astype(np.int64)]
    raise InputError(
        f"{subject} include {part.dtype} values in shape {part.shape}. Give each part as node "
        f"indices, or as a true-or-false mask of length {nodes:,}."
    )


def _with_validation(split: Split, labels: np.ndarray) -> Split:
    if len(split.val):
        return split
    drawn = random_stream(0).permutation(split.train)
    drawn = drawn[np.argsort(labels[drawn], kind="stable")]
    held = np.arange(len(drawn)) % HOLD_OUT_ONE_IN == HOLD_OUT_ONE_IN - 1
    held[np.unique(labels[drawn], return_index=True)[1]] = False  # every class keeps a node
    return Split(np.sort(drawn[~held]), np.sort(drawn[held]), split.test)
