"""What each model costs on each dataset."""

import pandas as pd

from bench.analysis.results import Results
from bench.analysis.scores import finished

FIGURES = ["parameters", "epoch_seconds", "train_seconds", "predict_seconds", "peak_bytes"]


def timed_runs(results: Results) -> pd.DataFrame:
    """Adds `machine`, which is empty for runs with no prediction time: they hold wall times."""
    runs = finished(results).query("origin != 'self-reported'")
    named = runs["environment"].map(lambda text: str(text).rpartition("; ")[2])
    return runs.assign(machine=named.where(runs["predict_seconds"].notna(), ""))


def cost(results: Results) -> pd.DataFrame:
    """Medians over the reported runs, since a worker's first run also pays for imports."""
    runs = timed_runs(results)
    seconds, epochs = runs["seconds"].astype(float), runs["epochs"].astype(float)
    runs = runs.assign(train_seconds=seconds, epoch_seconds=seconds / epochs.where(epochs > 0))
    cells = runs.astype(dict.fromkeys(FIGURES, float)).groupby(["dataset", "model"], sort=False)
    counts = ["parameters", "peak_bytes"]
    table = cells[FIGURES].median().round(dict.fromkeys(counts, 0))
    table["machine"] = cells["machine"].agg(lambda names: "; ".join(sorted(set(names))))
    return table.astype(dict.fromkeys(counts, "Int64")).reset_index()
