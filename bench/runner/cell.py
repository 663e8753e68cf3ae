"""One model on one dataset: the runs that it needs, and the search that picks their settings."""

from collections.abc import Generator
from dataclasses import dataclass, field, replace
from functools import cache, partial
from typing import Any, Literal

from bench.data.dataset import Dataset, row_scaling
from bench.errors import InputError
from bench.models.builtin import Builtin
from bench.models.description import Description, like_default
from bench.plugins.prediction_folder import PredictionFolder
from bench.plugins.user_code import UserCode
from bench.runner.keys import regime_of, run_key
from bench.search.proposals import Settings
from bench.search.stages import DESIGN, Answer, Stage, Trial, search, splits_used, stages
from bench.store.manifest import Search
from bench.store.records import Run, key_of
from bench.suite.entries import ListedDataset, ListedModel
from bench.suite.loading import Suite
from bench.suite.settings import (
    Choice,
    check_required,
    combined,
    own_settings,
    tuned_settings,
)
from bench.training.regime import Sampling
from bench.training.scoring import guess_score
from bench.workers import memory
from bench.workers.executors import shared_name
from bench.workers.jobs import Job

# Each yields jobs, and is sent their runs. A choosing ends in the settings of some of the runs.
Steps = Generator[list[Job], list[Run], None]
Choosing = Generator[list[Job], list[Run], dict[int, Choice]]


def run_count(suite: Suite, name: str, dataset: Dataset) -> int:
    """A single split is run with several seeds."""
    wanted = suite.file.splits_for(name)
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
    # The trials so far, by the first run that they are for.
    tried: dict[int, list[Trial]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self.count = run_count(self.suite, self.listed.name, self.dataset)
        self.code = self.model.model if isinstance(self.model.model, UserCode) else None
        self.outside = isinstance(self.model.model, PredictionFolder)
        self.scope = key_of(model=self.identity, dataset=self.dataset.fingerprint)
        links = self.dataset.links if self.description.uses_links else None
        self.links = links.fingerprint if links else ""
        self._split_keys = [split.fingerprint for split in self.dataset.splits]
        self._shared_name = shared_name(self.dataset)
        self._scaling = cache(partial(row_scaling, self.dataset.features))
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
            done = (self._has_equal_search(*pair) for pair in enumerate(self.choices))
            if self.suite.candidate and all(done):
                self.trials = 0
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
        if self.inherits or not self.trials:
            return self.count
        # The winner's full runs are among those reported.
        plans = [stage for runs in self._searched_together() for stage in self._stages(runs)]
        return self.count + sum((s.trials - (not s.screening)) * len(s.runs) for s in plans)

    def searched_on(self, index: int, choice: Choice) -> Literal["same", "other", "unknown"]:
        """Whether the search behind a run's settings had this data and these [training] values."""
        if choice.search is None:
            return "unknown" if choice.trials else "same"
        first = index if choice.search.select == "per-split" else 0
        here = self._data_key(first, choice.search.splits), self._training_key()
        return "same" if here == (choice.search.data, choice.search.training) else "other"

    def _choosings(self) -> list[Choosing]:
        if self.inherits:
            return [self._inherit(choosing) for choosing in self.inherits._choosings()]
        if not self.trials:
            return [self._given()]
        return [self._search(runs) for runs in self._searched_together()]

    def _searched_together(self) -> list[list[int]]:
        runs = list(range(self.count))
        return [runs] if self.suite.file.select == "pooled" else [[index] for index in runs]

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

    def _has_equal_search(self, index: int, choice: Choice) -> bool:
        """Whether a baseline's settings come from the search that this suite asks for."""
        file, had = self.suite.file, choice.search
        if had is None or (had.select, had.budget) != (file.select, file.trials):
            return False
        runs = next(runs for runs in self._searched_together() if index in runs)
        splits = splits_used(self._stages(runs), had.design)
        return had.splits == splits and self.searched_on(index, choice) == "same"

    def _data_key(self, first: int, count: int) -> str:
        keys = [self._split_keys[i % len(self._split_keys)] for i in range(first, first + count)]
        return key_of(graph=self.dataset.fingerprint, splits=keys)[:8]

    def _training_key(self) -> str:
        training, sampling = self.suite.file.training, self._sampling(self.description.defaults)
        drawn = sampling and [sampling.fanouts, sampling.batch_size, sampling.batches]
        return key_of(epochs=training.epochs, patience=training.patience, sampling=drawn)[:8]

    def _stages(self, runs: list[int]) -> list[Stage]:
        starts, space = self._search_space(runs[0])
        val_nodes = len(self.dataset.splits[0].val)
        trials = self.trials if space else min(self.trials, len(starts))
        return stages(trials, runs, val_nodes, not self.description.plain)

    def _search_space(self, index: int) -> tuple[list[Settings], dict[str, Any]]:
        """The starting points, of which the first is the defaults, and what else may be tried."""
        defaults, fixed = self.description.defaults, self.own[index].settings
        starts = [self.as_run(defaults | one | fixed) for one in ({}, *self.description.starts)]
        space = {k: values for k, values in self.description.space.items() if k not in fixed}
        if self.description.normalizes and self._scaling("l2") == "none":
            space.pop("normalize", None)
        return [one for at, one in enumerate(starts) if one not in starts[:at]], space

    def _search(self, runs: list[int]) -> Choosing:
        first, file, plan = runs[0], self.suite.file, self._stages(runs)
        starts, space = self._search_space(first)
        splits = splits_used(plan)
        asked = Search(
            select=file.select,
            budget=file.trials,
            splits=splits,
            data=self._data_key(first, splits),
            training=self._training_key(),
            design=DESIGN,
        )
        tried = self.tried[first] = []
        # With one seed for all datasets, an unlucky draw would hold a model back on every one.
        seed = file.seed + first + int(self.dataset.fingerprint[:8], 16)
        steps = search(starts, space, plan, seed, tried)
        asks = next(steps)
        while True:
            done = yield [self.job(ask.run, ask.settings, ask.screening) for ask in asks]
            try:
                asks = steps.send([Answer(run.val, run.seconds) for run in done])
            except StopIteration as finished:
                settings = finished.value.settings
                break
        # A small space gives fewer trials than asked for, and the report must say so.
        if space or len(starts) > 1:
            return dict.fromkeys(runs, Choice(settings, len(tried), asked))
        own = self.own[first]
        return dict.fromkeys(
            runs, Choice(settings, own.trials, own.search if own.trials else asked)
        )

    def as_run(self, settings: Settings) -> Settings:
        """Settings that train alike are written alike, and so make one key."""
        defaults = self.description.defaults
        settings = {key: like_default(value, defaults.get(key)) for key, value in settings.items()}
        if self.description.normalizes and "normalize" in defaults:
            settings["normalize"] = self._scaling(settings.get("normalize", "none"))
        return settings

    def job(self, index: int, settings: Settings, screening: bool = False) -> Job:
        settings = self.as_run(settings)
        regime = regime_of(self.suite.file.training, self._sampling(settings) is not None)
        regime = replace(regime, screening=screening)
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
            all_nodes=self.suite.predicts and index == 0 and not screening,
        )

    def may_be_cut_short(self, job: Job, run: Run) -> bool:
        """Whether an earlier release stopped this run where we would wait for it to start."""
        if run.waited or run.val is None or not 0 < run.epochs < job.regime.epochs:
            return False
        split = self.dataset.splits[job.split]
        return run.val <= guess_score(self.dataset, *split[:2])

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
