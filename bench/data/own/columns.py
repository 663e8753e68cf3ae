"""How to read a user's files, where their headers and values leave it open."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Columns:
    """Column names, matched whatever their case. One left as None is found by its usual names."""

    id: str | None = None
    label: str | None = None
    source: str | None = None
    target: str | None = None
    split: str | None = None
    # Columns of the node table that are not features.
    ignore: tuple[str, ...] = ()
    # Columns to one-hot encode although they hold numbers, such as postcodes.
    categorical: tuple[str, ...] = ()
    # "." or ",". Needed only where the numbers can be read both ways, as 1,234 can.
    decimal: str | None = None
    # One of `Score`. None picks accuracy or ROC AUC by the class sizes.
    score: str | None = None


def option(field: str) -> str:
    """How a message names the way to set one field of `Columns`."""
    flag = f"--{field}" if field in ("decimal", "score") else f"--{field}-column"
    return f"{flag} (`{field}` in a suite entry)"
