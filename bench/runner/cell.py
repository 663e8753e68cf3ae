"""One model on one dataset: the runs that it needs, and the search that picks their settings."""

import itertools
import statistics
from collections.abc import Generator
from dataclasses import asdict, dataclass, field

from bench.data.dataset import Dataset, is_bag_of_words
from bench.errors import InputError
from bench.models.builtin import Builtin
from bench.models.description import Description
from bench.store.records import Run, key_of
from bench.suite.entries import ListedDataset, ListedModel
from bench.suite.loading import Suite
from bench.suite.settings import Choice, combined, like_default, own_settings, tuned_settings
from bench.training.regime import TRAINING_REVISION, Regime, Sampling
from bench.training.search import POOLED_SPLITS, Settings, search
from bench.workers import memory
from bench.workers.executors import shared_name
from bench.workers.jobs import Job

# Yields jobs, and is sent their runs.
Steps = Generator[list[Job], list[Run], None]


def run_count(suite: Suite, dataset: Dataset) -> int:
    """A single split is run with several seeds."""
    wanted = suite.file.splits
    return wanted if len(dataset.splits) == 1 else min(wanted, len(dataset.splits))


@dataclass(eq=False)
class Cell:
    suite: Suite
    listed: ListedDataset
    dataset: Dataset
    model: ListedModel
    identity: str
    description: Description
    # Bytes that one run may take.
    memory_limit: int
    # The runs to report, by index, once their settings are known.
    reported: dict[int, tuple[Job, int]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.count = run_count(self.suite, self.dataset)
        self._split_keys = [split.fingerprint for split in self.dataset.splits[: self.count]]
        self._shared_name = shared_name(self.dataset)
        # Then `normalize` changes nothing: it is not searched, and makes no new key.
        self._unscaled = self.description.normalizes and not is_bag_of_words(self.dataset.features)
        place = self.suite, self.model, self.listed, self.description
        self.own = self._for_each_run(own_settings(*place))
        tuned = self._for_each_run(tuned_settings(*place))
        defaults = self.description.defaults
        self.choices = [combined(defaults, *pair) for pair in zip(tuned, self.own, strict=True)]
        self.trials = self.suite.file.trials
        if self.suite.candidate and all(choice.trials == self.trials for choice in self.choices):
            self.trials = 0  # a baseline that was searched with this very budget already

    def steps(self) -> list[Steps]:
        """Independent sequences of jobs that together fill the cell."""
        runs = list(range(self.count))
        if not self.trials:
            return [self._train(runs, self.choices)]
        if self.suite.file.select == "per-split":
            return [self._search([index], [index]) for index in runs]
        return [self._search(runs[:POOLED_SPLITS], runs)]

    def most_runs(self) -> int:
        tried_on = self.count if self.suite.file.select == "per-split" else POOLED_SPLITS
        return self.count + max(self.trials - 1, 0) * min(tried_on, self.count)

    def _train(self, runs: list[int], choices: list[Choice]) -> Steps:
        for index, (settings, trials) in zip(runs, choices, strict=True):
            self.reported[index] = self.job(index, settings), trials
        yield [self.reported[index][0] for index in runs]

    def _search(self, tried_on: list[int], runs: list[int]) -> Steps:
        fixed = self.own[runs[0]].settings
        left_out = {*fixed, "normalize"} if self._unscaled else {*fixed}
        space = {k: values for k, values in self.description.space.items() if k not in left_out}
        seed = self.suite.file.seed + runs[0]
        trials = search(self.description.defaults | fixed, space, self.trials, seed)
        settings = next(trials)
        for tried in itertools.count(1):
            scores = [run.val for run in (yield [self.job(i, settings) for i in tried_on])]
            known = [score for score in scores if score is not None]
            try:
                settings = trials.send(statistics.fmean(known) if known == scores else None)
            except StopIteration as finished:
                # A small space gives fewer trials than asked for, and the report must say so.
                spent = tried if space else self.own[runs[0]].trials
                yield from self._train(runs, [Choice(finished.value, spent)] * len(runs))
                return

    def job(self, index: int, settings: Settings) -> Job:
        defaults = self.description.defaults
        settings = {key: like_default(value, defaults[key]) for key, value in settings.items()}
        if self._unscaled:
            settings["normalize"] = "none"
        training, model = self.suite.file.training, self.model.model
        regime = Regime(training.epochs, training.patience, self._sampling(settings))
        split, seed = index % len(self._split_keys), self.suite.file.seed + index
        key = key_of(
            dataset=self.dataset.fingerprint,
            split=self._split_keys[split],
            model=self.identity,
            settings=settings,
            seed=seed,
            protocol=asdict(regime),
            revision=TRAINING_REVISION,
        )
        shared = model if isinstance(model, Builtin) else model.identity
        return Job(key, self._shared_name, shared, settings, split, seed, regime, gates=index == 0)

    def bytes_needed(self, settings: Settings, sampling: Sampling | None) -> int:
        sparse = self.description.sparse_features
        return memory.training_bytes(self.dataset, settings, sparse, sampling)

    def _sampling(self, settings: Settings) -> Sampling | None:
        training = self.suite.file.training
        if self.description.full_batch or training.sampling == "never":
            return None
        whole = self.bytes_needed(settings, None) - memory.WORKER_BYTES
        if training.sampling == "auto" and whole <= self.memory_limit // 2:
            return None
        return Sampling(tuple(training.fanouts), training.batch_size, training.batches)

    def refusal(self, job: Job) -> str:
        """Why this job can't be run here, or nothing."""
        needed = self.bytes_needed(job.settings, job.regime.sampling)
        if needed <= self.memory_limit:
            return ""
        if job.regime.sampling:
            way_out = "Lower its width, or `batch_size` or `fanouts` under [training]."
        elif self.description.full_batch:
            way_out = "The model rules out sampled training, so use a larger machine."
        else:
            way_out = 'Set sampling = "auto" under [training].'
        return (
            f"It needs about {needed / memory.GB:,.1f} GB of memory, and there is "
            f"{self.memory_limit / memory.GB:,.1f} GB. {way_out}"
        )

    def _for_each_run(self, choices: list[Choice]) -> list[Choice]:
        if 1 < len(choices) < self.count:
            raise InputError(
                f"{self.model.name} has settings for {len(choices)} splits of {self.listed.name}, "
                f"but {self.count} are to be run. Give --splits {len(choices)}, or search again."
            )
        return (choices * self.count)[: self.count]
