"""The settings that a search tries."""

import random
from collections.abc import Generator, Mapping, Sequence
from typing import Any

Settings = dict[str, Any]
Space = Mapping[str, Any]

# The starting points are filled up to this many with random settings.
FIRST_TRIALS = 6
# Later trials come this many at a time, so that one model on one dataset keeps several cores busy.
BATCH = 3
# A starting point's greater width or depth is drawn again only while it is among these best trials.
LEADERS = 3
# Draws in a row that repeat a tried setting before the space counts as used up.
MAX_REPEATS = 200


def proposals(
    starts: Sequence[Settings], space: Space, trials: int, seed: int
) -> Generator[list[Settings], list[float], None]:
    """Yields settings a few at a time, and is sent their validation scores.

    `starts` are whole, different settings, and come first. None is tried twice. Later trials depend
    only on the seed and earlier scores, so a search resumes, or grows, by being played again.
    """
    batch = list(starts)
    tried: list[tuple[Settings, float]] = []
    while len(tried) < trials:
        leaders = [one for one, _ in sorted(tried, key=lambda pair: -pair[1])[:LEADERS]]
        reach = _affordable(widened(space, starts), [*leaders, starts[0]], space)
        wanted = min(BATCH if tried else FIRST_TRIALS, trials - len(tried))
        batch = _filled(batch, wanted, starts[0], reach, tried, seed)[: trials - len(tried)]
        if not batch:
            return
        tried += zip(batch, (yield batch), strict=True)
        batch = []


def widened(space: Space, starts: Sequence[Settings]) -> dict[str, Any]:
    """With every value that sets a starting point apart from the first."""
    wide = dict(space)
    for start in starts:
        for name, value in start.items():
            if value != starts[0][name]:
                wide[name] = _with(wide.get(name, [starts[0][name]]), value)
    return wide


def _with(values: list[Any] | dict[str, Any], value: Any) -> list[Any] | dict[str, Any]:
    if isinstance(values, list):
        return values if value in values else [*values, value]
    if type(value) is not type(values["low"]):
        return values
    return {"low": min(values["low"], value), "high": max(values["high"], value)}


def _affordable(wide: Space, proven: list[Settings], space: Space) -> dict[str, Any]:
    """Whole numbers are sizes, and one above the model's own space can cost ten times as much."""
    reach = dict(wide)
    for name, values in wide.items():
        if isinstance(values, list) and all(type(value) is int for value in values):
            most = max([*space.get(name, []), *(one[name] for one in proven)])
            reach[name] = [value for value in values if value <= most]
    return reach


def _filled(
    batch: list[Settings],
    size: int,
    base: Settings,
    space: Space,
    tried: list[tuple[Settings, float]],
    seed: int,
) -> list[Settings]:
    """With new settings from Optuna's TPE, which draws at random while nothing has been tried."""
    import optuna
    from optuna.samplers import RandomSampler, TPESampler

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    dimensions = {name: _distribution(values) for name, values in space.items()}
    seed = (seed + 1_000_003 * len(tried)) % 2**32
    guided, blind = TPESampler(seed=seed, n_startup_trials=1), RandomSampler(seed)
    study = optuna.create_study(direction="maximize", sampler=guided)
    for settings, score in tried:
        drawn = {name: _drawn(values, settings[name]) for name, values in space.items()}
        known = {name: value for name, value in drawn.items() if value is not None}
        among = {name: dimensions[name] for name in known}
        study.add_trial(optuna.trial.create_trial(params=known, distributions=among, value=score))
    batch, repeats, rng = list(batch), 0, random.Random(seed)
    while len(batch) < size and repeats < MAX_REPEATS:
        study.sampler = guided if tried and repeats < 3 else blind
        trial = study.ask(dimensions)
        study.tell(trial, state=optuna.trial.TrialState.FAIL)  # so that it guides no other
        settings = base | {name: _value(space[name], v) for name, v in trial.params.items()}
        if not tried:
            settings |= _untried(space, batch, rng)
        is_new = settings not in batch and all(settings != earlier for earlier, _ in tried)
        batch += [settings] * is_new
        repeats = 0 if is_new else repeats + 1
    return batch


def _untried(space: Space, batch: list[Settings], rng: random.Random) -> Settings:
    """A listed value that the batch lacks, for each setting. A few blind draws often miss one."""
    lacking = {
        name: [value for value in values if all(one[name] != value for one in batch)]
        for name, values in space.items()
        if isinstance(values, list)
    }
    return {name: rng.choice(values) for name, values in lacking.items() if values}


def _distribution(values: list[Any] | dict[str, Any]) -> Any:
    from optuna import distributions

    if isinstance(values, list):
        return distributions.CategoricalDistribution(range(len(values)))
    low, high = values["low"], values["high"]
    if isinstance(low, int) and isinstance(high, int):
        return distributions.IntDistribution(low, high)
    return distributions.FloatDistribution(low, high, log=low > 0 and high >= 100 * low)


def _value(values: list[Any] | dict[str, Any], drawn: Any) -> Any:
    if isinstance(values, list):
        return values[drawn]
    if isinstance(drawn, int):
        return drawn
    return min(max(float(f"{drawn:.3g}"), values["low"]), values["high"]) * 1.0


def _drawn(values: list[Any] | dict[str, Any], value: Any) -> Any:
    """The draw that gives this value. None if the space lacks it."""
    if isinstance(values, list):
        return values.index(value) if value in values else None
    inside = type(value) is type(values["low"]) and values["low"] <= value <= values["high"]
    return value if inside else None
