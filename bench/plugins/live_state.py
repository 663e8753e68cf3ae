"""What a class uses of its modules, to notice where memory and the files no longer agree."""

import hashlib
from collections.abc import Collection, Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from bench.models.description import is_plain
from bench.plugins.live_code import global_names

# How far into nested settings objects a change is noticed.
DEPTH = 4


def module_state(start: Any, modules: Collection[str]) -> dict[str, str]:
    """A hash of each variable, function and class of `modules` that `start` reaches, by name."""
    state: dict[str, str] = {}
    pending, seen = [start], set()

    def reach(module: str, name: str, value: Any) -> None:
        pending.append(value)
        if module in modules and not name.startswith("__"):
            state[f"{module}.{name}"] = hashlib.sha256(_spelt(value).encode()).hexdigest()[:16]

    while pending:
        value = pending.pop()
        if id(value) in seen or not isinstance(value, type | FunctionType):
            continue
        seen.add(id(value))
        if value.__module__ not in modules and value.__module__ != start.__module__:
            continue
        if isinstance(value, type):
            pending += value.__bases__
            for name, member in vars(value).items():
                reach(value.__module__, f"{value.__name__}.{name}", member)
            continue
        for name in set(global_names(value.__code__)) & set(value.__globals__):
            used = value.__globals__[name]
            reach(value.__module__, name, used)
            if isinstance(used, ModuleType) and used.__name__ in modules:
                for attribute in set(_names(value.__code__)) & set(vars(used)):
                    reach(used.__name__, attribute, vars(used)[attribute])
    return state


def _names(code: CodeType) -> Iterator[str]:
    yield from code.co_names
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _names(constant)


def _spelt(value: Any, depth: int = DEPTH) -> str:
    """The same text in any process. What can't be written down goes by its type."""
    if is_plain(value):
        return repr(value)
    parts: list[Any] = []
    if isinstance(value, FunctionType):
        parts = [value.__code__, value.__defaults__, value.__kwdefaults__]
    elif isinstance(value, CodeType):
        parts = [value.co_code.hex(), value.co_names, value.co_consts]
    elif isinstance(value, dict):
        parts = [item for item in value.items() if not str(item[0]).startswith("_")]
    elif isinstance(value, list | tuple):
        parts = list(value)
    elif not isinstance(value, type | ModuleType):
        parts = [getattr(value, "__dict__", None)]
    return f"{type(value).__name__}{[_spelt(part, depth - 1) for part in parts if depth]}"
