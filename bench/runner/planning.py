"""From a suite and its datasets to its cells."""

from collections.abc import Callable
from functools import cache

from bench.data import with_links
from bench.data.dataset import Dataset
from bench.errors import DataUnavailable
from bench.plugins.prediction_folder import PredictionFolder
from bench.runner.cell import Cell
from bench.runner.preflight import Identified
from bench.suite.entries import ListedDataset, ListedModel
from bench.suite.loading import Suite
from bench.suite.settings import Settings, own_settings, tuned_settings
from bench.training.regime import GpuMemory


class Plan:
    """`cells` in the suite's order, with the `warnings` and `problems` met on the way."""

    def __init__(
        self,
        suite: Suite,
        datasets: dict[str, Dataset],
        identify: Callable[[ListedModel], Identified],
        memory_limit: int,
        gpu: GpuMemory | None = None,
    ) -> None:
        self._suite, self._datasets, self._limit = suite, datasets, memory_limit
        self._module_limit = min(memory_limit, gpu.total) if gpu else memory_limit
        self._identify, self._linked = identify, cache(with_links)
        self._models: dict[str, Identified] = {}
        self._made: dict[tuple[str, str], Cell] = {}
        self.cells: list[Cell] = []
        self.warnings: list[str] = []
        self.problems: list[str] = []
        for listed in (listed for listed in suite.datasets if listed.name in datasets):
            for model in suite.models:
                try:
                    self.cells.append(self._cell(listed, model))
                except DataUnavailable as error:
                    self.problems.append(f"{model.name} needs the direction of the edges. {error}")
        self._warn_of_variants()

    def _cell(self, listed: ListedDataset, model: ListedModel) -> Cell:
        if (listed.name, model.name) not in self._made:
            if model.name not in self._models:
                self._models[model.name] = self._identify(model)
                self.warnings += self._models[model.name].warnings
            identity, description, _ = self._models[model.name]
            dataset = self._datasets[listed.name]
            dataset = self._linked(dataset) if description.uses_links else dataset
            parent = self._cell(listed, model.parent) if model.inherit and model.parent else None
            limit = self._limit if description.plain else self._module_limit
            cell = Cell(self._suite, listed, dataset, model, identity, description, limit, parent)
            if isinstance(model.model, PredictionFolder):
                model.model.check(listed.name, dataset, cell.count)
            self._made[listed.name, model.name] = cell
        return self._made[listed.name, model.name]

    def _warn_of_variants(self) -> None:
        lost: dict[tuple[str, str], Settings] = {}
        for cell in self.cells:
            if cell.model.parent and (settings := _not_inherited(cell, cell.model.parent)):
                lost.setdefault((cell.model.name, cell.model.parent.name), {}).update(settings)
        self.warnings += [
            f"{name} does not take the settings of {parent}, so the two also differ in "
            f"{', '.join(settings)}. Add `inherit = true` to its entry to take them, or "
            "`inherit = false` if this is meant."
            for (name, parent), settings in lost.items()
        ]


def _not_inherited(cell: Cell, parent: ListedModel) -> Settings:
    """The parent's settings that a variant neither has nor sets, unless it has its own search."""
    if cell.model.inherit is not None or cell.trials or cell.choices[0].trials:
        return {}
    place = cell.suite, parent, cell.listed, cell.description
    theirs = tuned_settings(*place)[0].settings | own_settings(*place)[0].settings
    ours = cell.job(0, cell.choices[0].settings).settings
    return {
        key: value
        for key, value in cell.job(0, ours | theirs).settings.items()
        if key not in cell.own[0].settings and ours.get(key) != value
    }
