"""Sentences that say how the numbers were obtained. Plain text: each format escapes it."""

from collections.abc import Iterable
from string import ascii_uppercase
from textwrap import shorten
from typing import Any

import pandas as pd

from bench.analysis import cautions
from bench.analysis.cost import timed_runs
from bench.analysis.pairs import Pairs
from bench.analysis.results import Results
from bench.analysis.scores import finished
from bench.report.tables.table import count

SCORE_NAMES = {
    "accuracy": "accuracy",
    "roc_auc": "ROC AUC",
    "macro_f1": "macro-F1",
    "balanced_accuracy": "balanced accuracy",
    "average_precision": "average precision",
    "r2": "R²",
}
MOST_NAMED = 5


def sentences(*parts: str) -> str:
    return " ".join(part for part in parts if part)


def _grouped(pairs: Iterable[tuple[str, str]]) -> dict[str, list[str]]:
    """For each phrase, the names that it was paired with."""
    groups: dict[str, list[str]] = {}
    for phrase, name in pairs:
        groups.setdefault(phrase, []).append(name)
    return groups


def _mostly(pairs: Iterable[tuple[str, str]]) -> str:
    """The commonest phrase, then the exceptions: "10 splits (5 splits on pubmed)"."""
    groups = _grouped(pairs)
    usual = max(groups, key=lambda phrase: len(groups[phrase]))
    rest = [f"{text} on {', '.join(names)}" for text, names in groups.items() if text != usual]
    return f"{usual} ({'; '.join(rest)})" if rest else usual


def _scored(results: Results) -> pd.DataFrame:
    return results.datasets[results.datasets["dataset"].isin(finished(results)["dataset"])]


def cells(results: Results) -> str:
    """What a cell of the main table is."""
    rows = list(_scored(results).itertuples())
    if not rows:
        return "No run has finished."
    score = _mostly((SCORE_NAMES.get(row.score, row.score), row.dataset) for row in rows)
    runs = _mostly(
        (count(int(row.splits), "run" if row.shared_test else "split"), row.dataset) for row in rows
    )
    return f"Test {score} in percent: mean ± sample deviation over {runs}."


def tests(results: Results) -> str:
    """Says which test compares two models, and how far it reaches."""
    runs, pairs = finished(results), Pairs(results)
    older = runs.loc[[not pairs.has_outcomes(run) for run in runs.itertuples()]]
    test = "The test counts both the test nodes and the splits."
    if older.empty:
        return test
    lacking = "so they get the older paired t-test over splits alone"
    lacking += " (Nadeau and Bengio's where splits overlap)."
    if len(older) == len(runs):
        return f"These runs do not record each test node's outcome, {lacking}"
    return f"{test} The runs of {_which(runs, older)} lack the nodes' outcomes, {lacking}"


def _budget(cells: pd.DataFrame) -> str:
    """Of one dataset. The commonest budget's models are named only if they are few."""
    groups = _grouped((count(row.trials, "trial"), row.model) for row in cells.itertuples())
    usual = max(groups, key=lambda trials: len(groups[trials]))
    if len(groups) == 1:
        return f"{usual} for every model"
    if len(groups[usual]) > MOST_NAMED:
        del groups[usual]
        groups[usual] = ["every other model"]
    return " and ".join(f"{trials} for {', '.join(models)}" for trials, models in groups.items())


def search(results: Results, board: pd.DataFrame) -> str:
    """Each model's search budget, and what the way of choosing implies."""
    scored, runs = board[(board["n"] > 0) & ~board["self_reported"]], finished(results)
    if scored.empty:
        return ""
    if not (scored["trials"].any() or runs["budget"].any()):
        return "Settings were not searched (0 trials for every model)."
    budgets = [(_budget(rows), dataset) for dataset, rows in scored.groupby("dataset", sort=False)]
    searched = runs[(runs["trials"] > 0) | (runs["budget"] > 1)]
    kinds = {
        "per-split": "for each split on its own validation nodes",
        "pooled": "by mean validation score over runs"
        if _scored(results)["shared_test"].all()
        else "by mean validation score over splits, which leaks test labels: one split's "
        "validation nodes are another's test nodes",
    }
    notes = [f"Search budget: {_mostly(budgets)}."]
    heirs = results.models[results.models["inherits"].eq(True)]
    for parent, names in _grouped(zip(heirs["parent"], heirs["model"], strict=True)).items():
        notes.append(f"The search of {parent} also gave the settings of {', '.join(names)}.")
    for kind, rows in searched.groupby("select"):
        who = f" of {_which(runs, rows)}" * (len(rows) < len(searched))
        notes.append(f"Settings{who} were chosen {kinds[kind]}.")
    if which := _which(runs, searched[searched["searched_on"] == "other"]):
        notes.append(f"Searched on other data or with other training values than here: {which}.")
    return sentences(*notes)


def tried_values(results: Results) -> dict[str, dict[str, list[Any]]]:
    """Returns, for each searched model, the settings that differ among its trials, with values."""
    found: dict[str, dict[str, list[Any]]] = {}
    for (model, _), trials in results.trials.groupby(["model", "dataset"], sort=False):
        for key in sorted({key for settings in trials["settings"] for key in settings}):
            values = {repr(one[key]): one[key] for one in trials["settings"] if key in one}
            if len(values) > 1:
                known = found.setdefault(model, {}).setdefault(key, [])
                known += [value for value in values.values() if value not in known]
    return found


def varied(results: Results) -> list[str]:
    return [
        f"The search of {model} varied {', '.join(sorted(space))}."
        for model, space in tried_values(results).items()
    ]


def machines(results: Results) -> str:
    names = timed_runs(results)["machine"].unique()
    kinds = [f"CPU times on {n}" if n else "wall times on an unnamed machine" for n in names]
    if len(kinds) < 2:
        return f"These are {kinds[0]}." if kinds else ""
    listed = "; ".join(
        f"{letter}, {kind}" for letter, kind in zip(ascii_uppercase, kinds, strict=False)
    )
    return f"The times are from {len(kinds)} machines, and only those of one compare: {listed}."


def machine_letters(results: Results) -> dict[str, str]:
    """As `machines` lists them."""
    return dict(zip(timed_runs(results)["machine"].unique(), ascii_uppercase, strict=False))


def stopping(results: Results) -> str:
    if results.stopping is None:
        return ""
    epochs, patience = results.stopping
    rule = f"Training stops after {count(epochs, 'epoch')}, or after {patience} with no better one."
    runs = finished(results)
    trained = runs[runs["epochs"] > 0]
    if patience >= epochs or trained.empty:
        return rule
    stopped = trained["model"][trained["epochs"] >= epochs].value_counts()
    who = ", ".join(f"{model} {number}" for model, number in stopped.items())
    limit = f"{stopped.sum():,} of {count(len(trained), 'run')} reached the limit"
    return f"{rule} {limit}{f' ({who})' * bool(who)}."


def _which(runs: pd.DataFrame, flagged: pd.DataFrame) -> str:
    """The models and datasets of some of the runs."""
    found = _grouped(dict.fromkeys(zip(flagged["dataset"], flagged["model"], strict=True)))
    groups = _grouped((", ".join(models), dataset) for dataset, models in found.items())
    everyone, everywhere = ", ".join(runs["model"].unique()), runs["dataset"].nunique()
    return "; ".join(
        f"{'every model' if models == everyone else models} on "
        f"{'every dataset' if len(datasets) == everywhere else ', '.join(datasets)}"
        for models, datasets in groups.items()
    )


def sampling(results: Results) -> str:
    runs = finished(results)
    which = _which(runs, runs[runs["sampled"].astype(bool)])
    return which and f"Trained on sampled subgraphs, not the whole graph: {which}."


def published(results: Results) -> str:
    runs = finished(results)
    which = _which(runs, runs[runs["published"].astype(bool)])
    share = f"{runs['published'].astype(bool).sum()} of {len(runs)} runs"
    return which and f"{share} are published results, not trained here: {which}."


def problems(results: Results) -> list[str]:
    """Datasets that were not run and runs that have no score, with the reasons."""
    lines = [
        f"{row.dataset} was not run: {shorten(row.error, 400)}"
        for row in results.datasets.itertuples()
        if row.error
    ]
    broken = results.runs[results.runs["status"] != "ok"]
    for (model, status), runs in broken.groupby(["model", "status"], sort=False):
        reasons = [error for error in runs["error"].dropna() if error]
        lines.append(
            f"{model}: {count(len(runs), 'run')} {status} on {', '.join(runs['dataset'].unique())}."
            + (f" First reason: {shorten(reasons[0], 400)}" if reasons else "")
        )
    return lines


def untrained(model: str, names: list[str]) -> str:
    return (
        f"These parameters of {model} never got a gradient: {', '.join(names)}. Part of the model "
        "may be switched off: look for a flag or a loss that its authors' training script sets."
    )


def of_users_models(results: Results, board: pd.DataFrame) -> list[str]:
    """Says where part of a model was never trained, or a score is too good to be true."""
    runs = finished(results).dropna(subset="untrained")
    idle = {run.model: run.untrained for run in runs.itertuples() if run.untrained}
    all_blind = " Or the graph helps, which none of those sees: add one that does, such as stack."
    return [untrained(*pair) for pair in idle.items()] + [
        f"{row.model} scores {100 * row.mean:.1f} on {row.dataset}, far above every built-in "
        f"model here (at most {100 * row.baseline:.1f}). Labels may have leaked: check that it "
        "reads none beyond the training nodes'." + (all_blind if row.all_blind else "")
        for row in cautions.possible_leaks(results, board).itertuples()
    ]


def doubts(results: Results, board: pd.DataFrame) -> list[str]:
    """Scores that are too good to be true, or no better than a guess."""
    lines = of_users_models(results, board)
    for dataset, rows in cautions.one_class(results).groupby("dataset", sort=False):
        which = (
            f"{r.model} in {count(r.runs, 'run')} (macro-F1 {r.macro_f1:.3f})"
            for r in rows.itertuples()
        )
        lines.append(f"Predicts one class for every test node of {dataset}: {', '.join(which)}.")
    poor = cautions.no_better_than_guessing(results, board)
    for (dataset, score), rows in poor.groupby(["dataset", "majority"], sort=False):
        guess = "the mean" if (board["score"] == "r2").any() else "the majority class"
        lines.append(
            f"No better on {dataset} than {guess}, which scores {100 * score:.1f}: "
            f"{', '.join(rows['model'])}."
        )
    for dataset, rows in cautions.stalled(results).groupby("dataset", sort=False):
        which = (
            f"{model} (split {', '.join(map(str, sorted(splits)))})"
            for model, splits in rows.groupby("model", sort=False)["split"]
        )
        lines.append(f"At chance on some splits of {dataset} only: {', '.join(which)}.")
    return lines


def recipes(results: Results) -> list[str]:
    rows = results.models[results.models["model"].isin(results.rivals)].dropna(subset="recipe")
    return [f"{row.model}, {line}" for row in rows.itertuples() for line in row.recipe]


def outside_code(results: Results) -> list[str]:
    """Where each row that is not a built-in model's own came from."""
    lines = []
    for row in results.models.itertuples():
        files = ", ".join(f"{name} {digest[:12]}" for name, digest in row.files.items())
        what = {
            "built-in": f"the built-in {row.identity}",
            "user": f"{row.code or row.base}, code {row.identity[:12]}"
            + (f" (SHA-256 of its files: {files})" if files else ""),
            "self-reported": f"predictions made elsewhere, hash {row.identity[:12]}; only their "
            "scoring was done by bench",
        }[row.kind]
        if row.kind != "built-in" or row.origin:
            lines.append(f"{row.model}: {what}{f'; {row.origin}' * bool(row.origin)}.")
    return lines


def dataset_warnings(results: Results) -> list[str]:
    groups = _grouped(
        (warning, row.dataset)
        for row in results.datasets.itertuples()
        if isinstance(row.warnings, list | tuple)
        for warning in row.warnings
    )
    return [f"{', '.join(names)}: {warning}" for warning, names in groups.items()]
