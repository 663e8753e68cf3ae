"""Running a user's code in the worker that is kept for it alone."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from types import FunctionType
from typing import Any

from bench.plugins.inputs import CHANGED, watching
from bench.plugins.local_code import module_files
from bench.plugins.ownership import is_local
from bench.plugins.user_code import UserCode
from bench.store.records import Inputs
from bench.workers import worker

# A patch to one of these would still be there in the next run, and be applied over itself.
_PATCHED = ("torch.nn", "torch.optim", "dgl.nn", "torch_geometric.nn", "bench.")
_PATCHED_TOPS = ("torch", "torch._tensor", "dgl", "numpy", "numpy.random", "random")
# What was read by libraries that stay imported, and that later runs therefore depend on too.
_lasting: dict[str, str] = {}


@dataclass
class Use:
    # The class or the function.
    value: Any = None
    # Once the block has ended: what it read, and those files that it opened but did not write.
    inputs: Inputs | None = None
    opened: tuple[str, ...] = ()
    # Set it if something made from what it read will serve later runs too.
    lasting: bool = False


@contextmanager
def isolated(code: UserCode, scratch: Path) -> Iterator[Use]:
    with suppress(OSError):  # a cluster's machine may lack it
        os.chdir(code.working_folder)
    use, before = Use(), set(sys.modules)
    try:
        with watching(code.roots, [scratch]) as watch, code.loaded() as use.value:
            yield use
    finally:
        if _has_patched({*code.snapshot, "__main__"}):
            worker.retire()
        stayed = module_files(set(sys.modules) - before)
        if use.lasting or any(is_local(name, path) for name, path in stayed.items()):
            _lasting.update({p: s for p, s in watch.seen.items() if p not in watch.written})
        watch.seen |= _lasting
        # Its modules ran from the snapshot, whatever their files hold by now.
        for module in code.snapshot.values():
            if module.path not in watch.read:
                watch.seen.pop(module.path, None)
        use.inputs, use.opened = watch.inputs(), tuple(watch.read - watch.written)
        if any(use.inputs.files.get(path) == CHANGED for path in _lasting):
            worker.retire()


def _has_patched(own: set[str]) -> bool:
    """Whether a library's module or class now holds something that the user's code defined."""

    def is_users(value: Any) -> bool:
        if isinstance(value, FunctionType):
            return value.__globals__.get("__name__") in own
        return isinstance(value, type) and value.__module__ in own

    for name, module in list(sys.modules.items()):
        if name in _PATCHED_TOPS or name.startswith(_PATCHED):
            for value in list(getattr(module, "__dict__", {}).values()):
                if not issubclass(type(value), FunctionType | type):
                    continue
                is_home = isinstance(value, type) and value.__module__ == name
                members = vars(value).values() if is_home else ()
                functions = (member for member in members if type(member) is FunctionType)
                if is_users(value) or any(map(is_users, functions)):
                    return True
    return False
