"""Choosing among settings on validation scores, with few runs spent on the poor ones."""

import math
import statistics
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from bench.search.proposals import Settings, Space, proposals

# Raise it when the same budget would buy other runs. 1 scored every trial in full on three splits.
# 2 drew the same random trials on every dataset, and could leave a listed value untried.
DESIGN = 3
# With fewer validation nodes, one split's score is off by two points or so, and stages take two.
FEW_NODES = 500


class Stage(NamedTuple):
    trials: int
    # Which of the cell's runs score them.
    runs: list[int]
    # The runs end as soon as they stall.
    screening: bool


class Ask(NamedTuple):
    settings: Settings
    run: int
    screening: bool


class Answer(NamedTuple):
    # None if the run gave no score.
    val: float | None
    seconds: float


@dataclass(eq=False)
class Trial:
    settings: Settings
    # By run. A full run takes the place of a screening one.
    scores: dict[int, float | None] = field(default_factory=dict)
    seconds: float = 0.0
    chosen: bool = False

    @property
    def val(self) -> float | None:
        known = [score for score in self.scores.values() if score is not None]
        return statistics.fmean(known) if len(known) == len(self.scores) else None


def stages(trials: int, runs: list[int], val_nodes: int, has_epochs: bool) -> list[Stage]:
    """All trials are screened. The best quarter go on to other splits, and the best two to more."""
    step = 2 if val_nodes < FEW_NODES and len(runs) > 3 else 1
    screening = has_epochs and trials > 2
    # Where splits run out, the screening ones are run again in full.
    later = runs[step:] + runs[:step] * screening
    kept = min(trials, max(math.ceil(trials / 4), 2)), min(trials, max(trials // 8, 2))
    planned = [
        Stage(trials, runs[:step], screening),
        Stage(kept[0], later[:step], False),
        Stage(kept[1], later[step : 2 * step], False),
    ]
    return [stage for stage in planned if stage.runs]


def splits_used(plan: list[Stage], design: int = DESIGN) -> int:
    used = len({run for stage in plan for run in stage.runs})
    return min(used, 3) if design == 1 else used


def search(
    starts: Sequence[Settings], space: Space, plan: list[Stage], seed: int, tried: list[Trial]
) -> Generator[list[Ask], list[Answer], Trial]:
    """Returns the best trial, and adds each to `tried` once it has a score."""
    proposed = proposals(starts, space, plan[0].trials, seed)
    batch = next(proposed)
    while batch:
        fresh = list(map(Trial, batch))
        yield from _score(fresh, plan[0])
        tried += fresh
        try:
            batch = proposed.send([trial.val or 0.0 for trial in fresh])
        except StopIteration:
            break

    def best(among: list[Trial], count: int) -> list[Trial]:
        """A tie goes to the earlier trial, so the defaults keep theirs."""
        return sorted(among, key=lambda t: (-round(t.val or 0.0, 12), tried.index(t)))[:count]

    left = tried
    for stage in plan[1:]:
        left = best(left, stage.trials)
        yield from _score(left, stage)
    (winner,) = best(left, 1)
    winner.chosen = True
    return winner


def _score(trials: list[Trial], stage: Stage) -> Generator[list[Ask], list[Answer], None]:
    pairs = [(trial, run) for trial in trials for run in stage.runs]
    answers = yield [Ask(trial.settings, run, stage.screening) for trial, run in pairs]
    for (trial, run), answer in zip(pairs, answers, strict=True):
        trial.scores[run] = answer.val
        trial.seconds += answer.seconds
