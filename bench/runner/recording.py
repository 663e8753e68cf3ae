"""Writing down what a suite's report is made of."""

import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict

from bench.data.dataset import Dataset
from bench.metrics import METRICS
from bench.plugins.user_code import UserCode
from bench.runner.backlog import Backlog
from bench.runner.cell import Cell, run_count
from bench.runner.measuring import Measuring
from bench.store.manifest import (
    CellEntry,
    DatasetEntry,
    Manifest,
    ModelEntry,
    RunEntry,
    TrainingEntry,
    TrialEntry,
)
from bench.suite.entries import ListedDataset
from bench.suite.loading import Suite
from bench.workers.assessment import majority_score

# A manifest grows with the suite, so writing one after every run would take quadratic time.
RECORDING_SHARE = 0.01


class Recorder:
    """Keeps the stored manifest up with the runs, for a report on a command that is killed."""

    def __init__(self, backlog: Backlog, write: Callable[[], None]) -> None:
        self._backlog, self._write, self._due = backlog, write, 0.0

    def now(self) -> None:
        start = time.process_time()
        self._write()
        self._backlog.outgrown = False
        self._due = time.monotonic() + (time.process_time() - start) / RECORDING_SHARE

    def if_due(self) -> None:
        if self._backlog.outgrown and time.monotonic() >= self._due:
            self.now()


def dataset_entries(suite: Suite, datasets: dict[str, Dataset]) -> list[DatasetEntry]:
    return [
        _dataset(listed, datasets[listed.name], suite)
        if listed.name in datasets
        else DatasetEntry(dataset=listed.name, error="its files could not be had")
        for listed in suite.datasets
    ]


def own_titles(metrics: Sequence[UserCode]) -> dict[str, str]:
    return {code.name: f"Not built in: {code.label}, code {code.identity[:12]}" for code in metrics}


def build_manifest(
    suite: Suite,
    datasets: list[DatasetEntry],
    cells: list[Cell],
    backlog: Backlog,
    measuring: Measuring,
) -> Manifest:
    models = {cell.model.name: cell for cell in cells}
    # For the settings that do not say how they were searched, only their form tells.
    unsaid = [
        {
            repr(job.settings)
            for job, choice in c.reported.values()
            if choice.trials and not choice.search
        }
        for c in cells
    ]
    most = max(map(len, unsaid), default=0)
    return Manifest(
        suite=suite.name,
        description=suite.file.description,
        select="per-split" if most > 1 else "pooled" if most else suite.file.select,
        training=TrainingEntry(**suite.file.training.model_dump()),
        candidate=suite.candidate,
        against=suite.against,
        metric_titles={key: metric.title for key, metric in METRICS.items()}
        | own_titles(suite.metrics),
        own_metrics=[code.name for code in suite.metrics],
        datasets=datasets,
        models=[_model(cell) for cell in models.values()],
        cells=[entry for cell in cells for entry in _cell(cell, backlog)],
        trials=[trial for cell in cells for trial in _trials(cell)],
        metrics=measuring.entries,
    )


def _dataset(listed: ListedDataset, dataset: Dataset, suite: Suite) -> DatasetEntry:
    runs = run_count(suite, listed.name, dataset)
    splits = dataset.splits[:runs]
    return DatasetEntry(
        dataset=listed.name,
        nodes=dataset.num_nodes,
        edges=dataset.num_edges,
        features=dataset.num_features,
        classes=dataset.num_classes,
        score=dataset.score,
        splits=runs,
        shared_test=dataset.shares_test_set,
        test_ratio=statistics.fmean(len(s.test) / (len(s.train) + len(s.val)) for s in splits),
        graph=dataset.fingerprint,
        split_keys=[split.fingerprint for split in splits],
        generator=dataset.generator or "",
        family=dataset.family or "",
        warnings=list(dataset.warnings),
        majority=majority_score(dataset, runs),
        source={"path": listed.source, "columns": asdict(listed.columns)} if listed.path else None,
    )


def _model(cell: Cell) -> ModelEntry:
    listed, code = cell.model, cell.code
    return ModelEntry(
        model=listed.name,
        base=listed.model.name,
        identity=cell.identity,
        kind="self-reported" if cell.outside else "user" if code else "built-in",
        code=code.label if code else "",
        files=code.digests if code else {},
        parent=listed.parent.name if listed.parent else "",
    )


def _cell(cell: Cell, backlog: Backlog) -> list[CellEntry]:
    """One entry for each distinct setting among the cell's runs."""
    entries: dict[str, CellEntry] = {}
    for index, (job, choice) in sorted(cell.reported.items()):
        if backlog.is_shadowed(job):
            continue
        run = RunEntry(split=index, seed=job.seed, key=job.key)
        if known := backlog.known.get(job.identity):
            run.key, run.published = known.key or job.key, known.borrowed
            run.result = None if known.key else known.run
        if (setting := repr((job.settings, choice[1:]))) not in entries:
            entries[setting] = CellEntry(
                dataset=cell.listed.name,
                model=cell.model.name,
                settings=job.settings,
                trials=choice.trials,
                sampled=job.regime.sampling is not None,
                search=choice.search,
                searched_on=cell.searched_on(index, choice),
                links=cell.links,
                runs=[],
            )
        entries[setting].runs.append(run)
    return list(entries.values())


def _trials(cell: Cell) -> list[TrialEntry]:
    return [
        TrialEntry(
            dataset=cell.listed.name,
            model=cell.model.name,
            split=first if cell.suite.file.select == "per-split" else None,
            trial=number,
            settings=cell.as_run(trial.settings),
            val=trial.val,
            splits=len(trial.scores),
            seconds=round(trial.seconds, 4),
            chosen=trial.chosen,
        )
        for first, trials in sorted(cell.tried.items())
        for number, trial in enumerate(trials, start=1)
    ]
