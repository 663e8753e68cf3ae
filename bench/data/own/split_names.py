"""The names under which people keep a split: `train_mask`, `idx_val`, `is_test`, `test_3`."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable

from bench.data.own.names import key, listed, natural_order
from bench.errors import InputError

PART_NAMES = {
    "train": ("train", "training"),
    "val": ("val", "valid", "validation", "validate", "dev"),
    "test": ("test", "testing"),
}
PART_OF = {name: part for part, names in PART_NAMES.items() for name in names}
_KIND = "masks?|idx|index|indices|ids?|nodes|set|split|fold"
_NAME = re.compile(
    rf"(?P<before>is|in|{_KIND})?(?P<first>\d*)(?P<part>{'|'.join(PART_OF)})"
    rf"(?P<middle>\d*)(?P<after>{_KIND})?(?P<last>\d*)"
)


def split_groups(names: Iterable[str], fits: Callable[[str], bool]) -> list[dict[str, str]]:
    """For each split, the name that holds each of its parts.

    A mask is always a part. A name such as `test` or `is_valid` could also be a feature, so it
    counts only beside another part, and where it `fits`: its values could mark nodes.
    """
    found: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for name in names:
        if (match := _NAME.fullmatch(key(name))) and ("mask" in match[0] or fits(name)):
            number = match["first"] + match["middle"] + match["last"]
            found[number].append((PART_OF[match["part"]], name))
    groups = []
    for index in natural_order(numbers := list(found)):
        members = found[numbers[index]]
        masks = [(part, name) for part, name in members if "mask" in key(name)]
        if {"train", "test"} <= dict(masks).keys():
            members = masks
        group = dict(members)
        alone = next(iter(group)) != "val" and key(members[0][1]).startswith("is")
        if not (masks or len(group) > 1 or alone):
            continue
        if len(group) < len(members):
            raise InputError(
                f"{listed([name for _, name in members], 8)} name a part of one split twice. "
                "Keep one for each of training, validation and test."
            )
        groups.append(group)
    # `train_mask_0` and `train_mask_1` may share one `test_mask`.
    if len(groups) > 1 and "train" not in groups[-1]:
        shared = groups.pop()
        groups = [shared | group for group in groups]
    return groups


def names_a_part(name: str) -> bool:
    return bool(_NAME.fullmatch(key(name)))
