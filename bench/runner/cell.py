"""One model on one dataset: the runs that it needs, and the search that picks their settings."""

import itertools
import statistics
from collections.abc import Generator
from dataclasses import dataclass, field
from typing import Literal

from bench.data.dataset import Dataset, is_bag_of_words
from bench.errors import InputError
from bench.models.builtin import Builtin
from bench.models.description import Description
from bench.plugins.prediction_folder import PredictionFolder
from bench.plugins.user_code import UserCode
from bench.runner.keys import regime_of, run_key
from bench.store.manifest import Search, TrialEntry
from bench.store.records import Run, key_of
from bench.suite.entries import ListedDataset, ListedModel
from bench.suite.loading import Suite
from bench.suite.settings import (
    Choice,
    check_required,
    combined,
    like_default,
    own_settings,
    tuned_settings,
)
from bench.training.regime import Sampling
from bench.training.search import POOLED_SPLITS, Settings, search
from bench.workers import memory
from bench.workers.executors import shared_name
from bench.workers.jobs import Job

# Each yields jobs, and is sent their runs. A choosing ends in the settings of some of the runs.
Steps = Generator[list[Job], list[Run], None]
Choosing = Generator[list[Job], list[Run], dict[int, Choice]]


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
    # The cell whose settings this one takes, apart from its own.
    inherits: "Cell | None" = None
    # The runs to report, by index, once their settings are known.
    reported: dict[int, tuple[Job, Choice]] = field(default_factory=dict)
    # The trials so far, by the first run that they are for and their number.
    tried: dict[tuple[int, int], TrialEntry] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.count = run_count(self.suite, self.dataset)
        self.code = self.model.model if isinstance(self.model.model, UserCode) else None
        self.outside = isinstance(self.model.model, PredictionFolder)
        self.scope = key_of(model=self.identity, dataset=self.dataset.fingerprint)
        links = self.dataset.links if self.description.uses_links else None
        self.links = links.fingerprint if links else ""
        self._split_keys = [split.fingerprint for split in self.dataset.splits]
        self._shared_name = shared_name(self.dataset)
        # Then `normalize` changes nothing: it is not searched, and makes no new key.
        self._unscaled = (
            self.description.normalizes
            and "normalize" in self.description.defaults
            and not is_bag_of_words(self.dataset.features)
        )
        place = self.suite, self.model, self.listed, self.description
        self.own = self._for_each_run(own_settings(*place))
        self.trials = 0 if self.outside else self.suite.file.trials
        self.choices: list[Choice]
        if self.inherits:
            self.choices = [self._inherited(*pair) for pair in enumerate(self.inherits.choices)]
            self.trials = self.inherits.trials
        else:
            tuned = self._for_each_run(tuned_settings(*place))
            defaults = self.description.defaults
            self.choices = [combined(defaults, *pair) for pair in zip(tuned, self.own, strict=True)]
            done = (choice.search == self._search_for(i) for i, choice in enumerate(self.choices))
            if self.suite.candidate and all(done):
                self.trials = 0  # a baseline that has had this very search already
        for choice in self.own if self.trials and not self.inherits else self.choices:
            check_required(choice.settings, self.model, self.description)

    @property
    def place(self) -> str:
        return f"{self.model.name} on {self.listed.name}"

    def steps(self) -> list[Steps]:
        """Independent sequences of jobs that together fill the cell."""
        return [self._train(choosing) for choosing in self._choosings()]

    def of(self, job: Job) -> "Cell":
        """The cell that a job of these steps belongs to: a variant plays its parent's search."""
        return self.inherits.of(job) if self.inherits and job.name != self.model.name else self

    def most_runs(self) -> int:
        if self.inherits:
            return self.count
        tried_on = self.count if self.suite.file.select == "per-split" else POOLED_SPLITS
        more = max(self.trials - 1, 0) if self.description.space else 0
        return self.count + more * min(tried_on, self.count)

    def searched_on(self, index: int, choice: Choice) -> Literal["same", "other", "unknown"]:
        """Whether the search behind a run's settings had this data and these [training] values."""
        if choice.search is None:
            return "unknown" if choice.trials else "same"
        first = index if choice.search.select == "per-split" else 0
        here = self._data_key(first, choice.search.splits), self._training_key()
        return "same" if here == (choice.search.data, choice.search.training) else "other"

    def _choosings(self) -> list[Choosing]:
        runs = list(range(self.count))
        if self.inherits:
            return [self._inherit(choosing) for choosing in self.inherits._choosings()]
        if not self.trials:
            return [self._given()]
        if self.suite.file.select == "per-split":
            return [self._search([index]) for index in runs]
        return [self._search(runs)]

    def _train(self, choosing: Choosing) -> Steps:
        choices = yield from choosing
        for index, choice in choices.items():
            self.reported[index] = self.job(index, choice.settings), choice
        yield [self.reported[index][0] for index in choices]

    def _given(self) -> Choosing:
        yield from ()
        return dict(enumerate(self.choices))

    def _inherit(self, choosing: Choosing) -> Choosing:
        theirs = yield from choosing
        return {index: self._inherited(index, choice) for index, choice in theirs.items()}

    def _inherited(self, index: int, theirs: Choice) -> Choice:
        assert self.inherits
        defaults, alike = self.description.defaults, self.identity == self.inherits.identity
        known = {*defaults, *self.description.required}
        taken = {key: value for key, value in theirs.settings.items() if alike or key in known}
        return theirs._replace(settings=defaults | taken | self.own[index].settings)

    def _search_for(self, index: int) -> Search:
        """The search that this suite asks for behind a run."""
        file = self.suite.file
        first, splits = (
            (0, min(POOLED_SPLITS, self.count)) if file.select == "pooled" else (index, 1)
        )
        return Search(
            select=file.select,
            budget=file.trials,
            splits=splits,
            data=self._data_key(first, splits),
            training=self._training_key(),
        )

    def _data_key(self, first: int, count: int) -> str:
        keys = [self._split_keys[i % len(self._split_keys)] for i in range(first, first + count)]
        return key_of(graph=self.dataset.fingerprint, splits=keys)[:8]

    def _training_key(self) -> str:
        training, sampling = self.suite.file.training, self._sampling(self.description.defaults)
        drawn = sampling and [sampling.fanouts, sampling.batch_size, sampling.batches]
        return key_of(epochs=training.epochs, patience=training.patience, sampling=drawn)[:8]

    def _search(self, runs: list[int]) -> Choosing:
        first, asked = runs[0], self._search_for(runs[0])
        fixed = self.own[first].settings
        left_out = {*fixed, "normalize"} if self._unscaled else {*fixed}
        space = {k: values for k, values in self.description.space.items() if k not in left_out}
        seed = self.suite.file.seed + first
        trials = search(self.description.defaults | fixed, space, self.trials, seed)
        settings = next(trials)
        for number in itertools.count(1):
            jobs = [self.job(index, settings) for index in runs[: asked.splits]]
            done = yield jobs
            known = [run.val for run in done if run.val is not None]
            val = statistics.fmean(known) if len(known) == len(done) else None
            self.tried[first, number] = TrialEntry(
                dataset=self.listed.name,
                model=self.model.name,
                split=first if asked.select == "per-split" else None,
                trial=number,
                settings=jobs[0].settings,
                val=val,
                seconds=round(sum(run.seconds for run in done), 4),
            )
            try:
                settings = trials.send(val)
            except StopIteration as finished:
                settings = finished.value
                break
        best = self.job(first, settings).settings
        for (start, _), trial in self.tried.items():
            trial.chosen |= start == first and trial.settings == best
        # A small space gives fewer trials than asked for, and the report must say so.
        if space:
            return dict.fromkeys(runs, Choice(settings, number, asked))
        own = self.own[first]
        return dict.fromkeys(
            runs, Choice(settings, own.trials, own.search if own.trials else asked)
        )

    def job(self, index: int, settings: Settings) -> Job:
        defaults = self.description.defaults
        settings = {key: like_default(value, defaults.get(key)) for key, value in settings.items()}
        if self._unscaled:
            settings["normalize"] = "none"
        regime = regime_of(self.suite.file.training, self._sampling(settings) is not None)
        split, seed = index % len(self._split_keys), self.suite.file.seed + index
        graph, model = self.dataset.fingerprint, self.model.model
        return Job(
            run_key(
                graph, self._split_keys[split], self.identity, settings, seed, regime, self.links
            ),
            self.model.name,
            self._shared_name,
            model if isinstance(model, Builtin) else self.code.place if self.code else "",
            settings,
            index,
            split,
            seed,
            regime,
            all_nodes=self.suite.predicts and index == 0,
        )

    def bytes_needed(self, settings: Settings, sampling: Sampling | None) -> int:
        return memory.training_bytes(self.dataset, settings, self.description, sampling)

    def _sampling(self, settings: Settings) -> Sampling | None:
        training = self.suite.file.training
        if self.description.full_batch or training.sampling == "never":
            return None
        whole = self.bytes_needed(settings, None) - memory.WORKER_BYTES
        if training.sampling == "auto" and whole <= self.memory_limit // 2:
            return None
        return regime_of(training, sampled=True).sampling

    def refusal(self, job: Job) -> str:
        """Why this job can't be run here, or nothing."""
        needed = self.bytes_needed(job.settings, job.regime.sampling)
        if needed <= self.memory_limit or self.outside:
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
