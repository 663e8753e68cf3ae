"""The graph that a model gets where DGL cannot make one."""

from typing import Any, NoReturn

from torch import Tensor

from bench.backends import advice_for_a_dgl_model


class TorchGraph:
    """A list of edges, which answers the simplest of a `DGLGraph`'s questions as it would."""

    def __init__(self, sources: Tensor, targets: Tensor, nodes: int) -> None:
        self._ends, self._nodes = (sources, targets), nodes
        self.device, self.idtype = sources.device, sources.dtype
        self.memory: dict[Any, Any] = {}

    def num_nodes(self) -> int:
        return self._nodes

    def num_edges(self) -> int:
        return len(self._ends[0])

    def edges(self) -> tuple[Tensor, Tensor]:
        return self._ends

    def in_degrees(self, nodes: Any = slice(None)) -> Tensor:
        return self._ends[1].bincount(minlength=self._nodes).to(self.idtype)[nodes]

    def out_degrees(self, nodes: Any = slice(None)) -> Tensor:
        return self.reverse().in_degrees(nodes)

    def reverse(self, copy_ndata: bool = True) -> "TorchGraph":
        return TorchGraph(self._ends[1], self._ends[0], self._nodes)

    def __getattr__(self, name: str) -> NoReturn:
        device = vars(self).get("device")  # a copy is asked before it has any attribute
        advice = advice_for_a_dgl_model(device.type if device else "cpu")
        raise AttributeError(f"without DGL, the graph has no `{name}`. {advice}")
