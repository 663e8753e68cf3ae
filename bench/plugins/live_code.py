"""Identifying a class that has no importable file: one from a notebook, a script or a function."""

import dis
import sys
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

# Python adds these to a class, and they change no behaviour.
_BOOKKEEPING = {
    *("__dict__", "__weakref__", "__module__", "__doc__", "__annotations__", "__slotnames__"),
    *("__firstlineno__", "__static_attributes__"),
    "_abc_impl",
}


class Unidentifiable(Exception):
    """The class depends on an object whose content can't be written down."""


class Outline:
    """`parts` spell out a class and all that it reaches. Importable things go by name."""

    def __init__(self) -> None:
        self.parts: list[str] = []
        self.modules: set[str] = set()
        self._seen: dict[int, int] = {}

    def add(self, value: Any) -> None:
        if value is None or isinstance(value, bool | int | float | str | bytes | type(...)):
            self.parts.append(repr(value))
        elif isinstance(value, ModuleType):
            self._name(value.__name__, "")
        elif isinstance(value, tuple | list | dict | set | frozenset):
            items = sorted(value, key=repr) if isinstance(value, set | frozenset) else value
            self._all(
                type(value).__name__, list(value.items() if isinstance(value, dict) else items)
            )
        elif isinstance(value, staticmethod | classmethod):
            self._all(type(value).__name__, [value.__func__])
        elif isinstance(value, property):
            self._all("property", [value.fget, value.fset])
        elif isinstance(value, CodeType):
            self.modules |= {
                i.argval for i in dis.get_instructions(value) if i.opname == "IMPORT_NAME"
            }
            self._all("code", [value.co_code, value.co_consts, value.co_names, value.co_varnames])
        elif is_importable(value):
            self._name(value.__module__, value.__name__)
        elif id(value) in self._seen:
            self.parts.append(f"#{self._seen[id(value)]}")
        else:
            self._seen[id(value)] = len(self._seen)
            self._definition(value)

    def _definition(self, value: Any) -> None:
        if isinstance(value, type):
            members = {k: v for k, v in vars(value).items() if k not in _BOOKKEEPING}
            self._all("class", [value.__bases__, members])
        elif isinstance(value, FunctionType):
            names = sorted(set(global_names(value.__code__)) & set(value.__globals__))
            reached = {name: value.__globals__[name] for name in names}
            cells = [cell.cell_contents for cell in value.__closure__ or ()]
            defaults = value.__defaults__, value.__kwdefaults__
            self._all("function", [value.__code__, defaults, cells, reached])
        else:
            raise Unidentifiable(type(value).__name__)

    def _name(self, module: str, name: str) -> None:
        self.modules.add(module)
        self.parts.append(f"{module}:{name}")

    def _all(self, kind: str, values: list[Any]) -> None:
        self.parts.append(f"{kind} {len(values)}")
        for value in values:
            self.add(value)


def is_importable(value: Any) -> bool:
    module = getattr(value, "__module__", None)
    if module in (None, "__main__") or module not in sys.modules:
        return False
    return getattr(sys.modules[module], str(getattr(value, "__name__", "")), None) is value


def global_names(code: CodeType) -> Iterator[str]:
    for instruction in dis.get_instructions(code):
        if instruction.opname in ("LOAD_GLOBAL", "LOAD_NAME"):
            yield instruction.argval
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from global_names(constant)
