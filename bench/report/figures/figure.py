"""A figure's numbers, and its files."""

import hashlib
from dataclasses import dataclass, field
from pathlib import Path

import pandas as pd

from bench.report.escaping import one_line

FORMATS = ("png", "pdf")
_DRAWING_CODE = ("drawing.py", "plots.py", "comparison_plots.py")


@dataclass(frozen=True)
class Figure:
    """`plot` names the function that draws `data`, given `labels` as keywords."""

    name: str
    plot: str
    data: pd.DataFrame
    caption: str
    labels: dict[str, str] = field(default_factory=dict)

    def files(self, folder: Path) -> dict[str, bytes]:
        """Each format's content: what `folder` has, if the same code drew the same numbers."""
        drawn_from = [self.plot, repr(self.labels), self.data.to_csv(float_format="%.6f")]
        drawn_from += [Path(__file__).with_name(name).read_text("utf-8") for name in _DRAWING_CODE]
        stamp = hashlib.sha256("".join(drawn_from).encode()).hexdigest()[:32]
        paths = [f"figures/{self.name}.{extension}" for extension in FORMATS]
        contents = [(folder / path).read_bytes() for path in paths if (folder / path).is_file()]
        if sum(stamp.encode() in content for content in contents) < len(paths):
            from bench.report.figures.drawing import render  # matplotlib is slow to import

            data = self.data.map(lambda cell: one_line(cell) if isinstance(cell, str) else cell)
            contents = render(self.plot, data, self.labels, stamp)
        return dict(zip(paths, contents, strict=True))
