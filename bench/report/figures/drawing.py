"""Turning a plot into small PNG and PDF files that are the same every time."""

import io
import warnings

import numpy as np
import pandas as pd
from matplotlib import style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from PIL import Image, PngImagePlugin

from bench.report.escaping import one_line
from bench.report.figures import comparison_plots, plots

_STYLE = {
    "figure.dpi": 130,
    "font.size": 8,
    "axes.titlesize": 9,
    "figure.labelsize": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "text.parse_math": False,  # a name may hold dollar signs
    "pdf.fonttype": 42,  # publishers refuse the default, Type 3
}


def render(plot: str, data: pd.DataFrame, labels: dict[str, str], stamp: str) -> list[bytes]:
    """The PNG and the PDF, each with `stamp` in its metadata."""
    png, pdf = io.BytesIO(), io.BytesIO()
    with style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")  # drawn as a box
        figure = Figure(layout="constrained")
        canvas = FigureCanvasAgg(figure)
        draw = getattr(comparison_plots, plot, None) or getattr(plots, plot)
        draw(figure, data, **{key: one_line(text) for key, text in labels.items()})
        canvas.draw()
        pixels = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        figure.set_layout_engine("none")  # laying out again is most of the cost
        figure.savefig(pdf, format="pdf", metadata={"CreationDate": None, "Keywords": stamp})
    info = PngImagePlugin.PngInfo()
    info.add_text("Comment", stamp)
    # A palette makes the file a third of the size.
    pixels.quantize(256, Image.Quantize.MAXCOVERAGE).save(png, "png", pnginfo=info)
    return [png.getvalue(), pdf.getvalue()]
