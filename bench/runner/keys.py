"""The keys under which runs are stored. A change here would orphan every stored run."""

from dataclasses import asdict

from bench.store.manifest import TrainingEntry
from bench.store.records import Json, key_of
from bench.suite.suite_file import Training
from bench.training.regime import TRAINING_REVISION, Regime, Sampling


def regime_of(training: Training | TrainingEntry, sampled: bool) -> Regime:
    sampling = Sampling(tuple(training.fanouts), training.batch_size, training.batches)
    return Regime(training.epochs, training.patience, sampling if sampled else None)


def run_key(
    graph: str, split: str, model: str, settings: Json, seed: int, regime: Regime, links: str
) -> str:
    """From fingerprints. `links` is empty unless the model takes direction or weights."""
    protocol = asdict(regime)
    if not regime.screening:
        del protocol["screening"]
    return key_of(
        dataset=graph,
        split=split,
        model=model,
        settings=settings,
        seed=seed,
        protocol=protocol,
        revision=TRAINING_REVISION,
        **({"links": links} if links else {}),
    )
