"""A snapshot of a user's own modules, which identifies a model and travels with it."""

import ast
import importlib.abc
import importlib.util
import linecache
import site
import sys
import sysconfig
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import cache
from importlib.machinery import ModuleSpec, PathFinder
from pathlib import Path
from typing import Any, NamedTuple


class Module(NamedTuple):
    path: str  # for a package with no __init__.py, where that file would be
    source: bytes


Snapshot = dict[str, Module]


def is_local(name: str, path: str | None) -> bool:
    """Whether this is the user's own code, as against an installed package's or ours."""
    if not path or name.partition(".")[0] in ("bench", "__main__") or not Path(path).is_absolute():
        return False
    return not any(Path(path).resolve().is_relative_to(folder) for folder in _installed())


@cache
def _installed() -> set[Path]:
    folders = [sysconfig.get_path(name) for name in ("stdlib", "platstdlib", "purelib", "platlib")]
    return {Path(f).resolve() for f in (*folders, *site.getsitepackages(), site.USER_SITE) if f}


def add_module(snapshot: Snapshot, name: str, path: Path, search: Sequence[str]) -> None:
    """Add this file and, wherever in it they are imported, the local modules on `search`."""
    source = path.read_bytes() if path.exists() else b""
    snapshot[name] = Module(str(path), source)
    package = name if path.name == "__init__.py" else name.rpartition(".")[0]
    for imported in (package, *_imports(source, package)):
        add_import(snapshot, imported, search)


def add_import(snapshot: Snapshot, name: str, search: Sequence[str]) -> None:
    """Add the local modules that `import name` runs."""
    folders, parts = list(search), name.split(".")
    for depth, part in enumerate(parts if name else (), start=1):
        module, spec = ".".join(parts[:depth]), PathFinder.find_spec(part, folders)
        if spec is None or parts[0] in sys.stdlib_module_names:
            return
        if spec.origin is None:  # a package with no __init__.py
            found = [Path(folder, part) for folder in folders if Path(folder, part).is_dir()]
            path = found[0].absolute() / "__init__.py"
        else:
            path = Path(spec.origin).absolute()
        if path.suffix != ".py" or not is_local(module, str(path)):
            return
        if module not in snapshot:
            add_module(snapshot, module, path, search)
        folders = [str(path.parent)] if path.name == "__init__.py" else []


def _imports(source: bytes, package: str) -> Iterator[str]:
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return  # importing it reports the line
    for node in nodes:
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            parents = package.split(".") if node.level and package else []
            base = parents[: len(parents) + 1 - node.level] + ([node.module] if node.module else [])
            yield from (".".join([*base, alias.name]) for alias in node.names)


class _Importer(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> ModuleSpec | None:
        if name not in self.snapshot:
            return None
        file = Path(self.snapshot[name].path)
        inside = [str(file.parent)] if file.name == "__init__.py" else None
        return importlib.util.spec_from_file_location(
            name, file, loader=self, submodule_search_locations=inside
        )

    def exec_module(self, module: Any) -> None:
        path, source = self.snapshot[module.__spec__.name]
        code = compile(source, path, "exec", dont_inherit=True)
        # Error messages quote these lines, also on a machine that lacks the file.
        lines = importlib.util.decode_source(source).splitlines(keepends=True)
        linecache.cache[path] = (len(source), None, lines, path)
        exec(code, module.__dict__)


def loaded_files(names: set[str]) -> dict[str, str]:
    """The files of those of these loaded modules that are local."""
    files = {name: getattr(sys.modules[name], "__dict__", {}).get("__file__") for name in names}
    return {name: path for name, path in files.items() if path and is_local(name, path)}


@contextmanager
def importable(snapshot: Snapshot, folders: Sequence[str]) -> Iterator[None]:
    """Import from the snapshot, then forget it: two models may each have their own `layers`."""
    importer, search = _Importer(snapshot), list(sys.path)
    hidden = {name: sys.modules.pop(name) for name in snapshot if name in sys.modules}
    before = set(sys.modules)
    sys.meta_path.insert(0, importer)
    sys.path.extend(folders)
    try:
        yield
    finally:
        sys.meta_path.remove(importer)
        sys.path[:] = search
        for name in {*snapshot, *loaded_files(set(sys.modules) - before)}:
            sys.modules.pop(name, None)
        sys.modules.update(hidden)


_openings: list[set[str]] = []


@contextmanager
def files_read(folders: Sequence[str]) -> Iterator[set[str]]:
    """Collects the data files under `folders` that are opened for reading, such as a config."""
    _watch_openings()
    opened: set[str] = set()
    found: set[str] = set()
    _openings.append(opened)
    try:
        yield found
    finally:
        _openings.pop()
    for path in (Path(name).resolve() for name in opened):
        inside = any(path.is_relative_to(folder) for folder in folders) and path.is_file()
        if inside and path.suffix not in (".py", ".pyc") and is_local("", str(path)):
            found.add(str(path))


@cache
def _watch_openings() -> None:
    def hook(event: str, arguments: tuple[Any, ...]) -> None:
        if (
            event == "open"
            and _openings
            and arguments[1] == "r"
            and isinstance(arguments[0], str | Path)
        ):
            _openings[-1].add(str(arguments[0]))

    sys.addaudithook(hook)
