"""Following the files that a user's code reads, so that a result lasts only while they do."""

import hashlib
import os
import stat
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from functools import cache, wraps
from importlib.util import source_from_cache
from pathlib import Path
from types import FrameType
from typing import Any

from bench.models.builtin import MODELS
from bench.plugins.ownership import is_installed
from bench.store.records import Inputs

MISSING, FOLDER, CHANGED = "missing", "folder", "changed while it ran"
LISTING = "listing "
# No part of a project, unless the project itself lies there.
_SYSTEM = ("/bin", "/dev", "/etc", "/lib", "/lib64", "/proc", "/run", "/sbin", "/sys", "/usr")


class Watch:
    """The paths that were opened, listed or looked for, each with its state at that moment."""

    def __init__(self, roots: Sequence[str], ignored: Sequence[Path]) -> None:
        self.roots, self.ignored = list(roots), ignored
        self.seen: dict[str, str] = {}
        # Files that were opened for reading, and paths that the code itself made or changed.
        self.read: set[str] = set()
        self.written: set[str] = set()

    def look(self, path: str, reading: bool = False, listing: bool = False) -> None:
        if path in self.written:
            return
        known = self.seen.get(path)
        if (known is None or (listing and known == FOLDER)) and self._counts(path, listing):
            self.seen[path] = state_of(path, listing)
        if reading and path in self.seen:
            self.read.add(path)

    def inputs(self) -> Inputs:
        """Call it once the watch has ended."""
        files = {
            path: state if state_of(path, state.startswith(LISTING)) == state else CHANGED
            for path, state in sorted(self.seen.items())
            # A log or a checkpoint is no input, even if the code first asked whether it exists.
            if path not in self.written or (path in self.read and state != MISSING)
        }
        used = [m.identity for m in MODELS.values() if m.module in sys.modules]
        return Inputs(roots=self.roots if files else [], files=files, builtins=used)

    def _counts(self, path: str, listing: bool) -> bool:
        place = Path(path)
        if is_installed(path) or any(map(place.is_relative_to, self.ignored)):
            return False
        homes = [Path(root) for root in self.roots]
        if any(Path(folder).absolute().is_relative_to(place) for folder in self.roots + sys.path):
            return listing  # resolving a path, or looking for a package, touches these
        if any(place.is_relative_to(home) for home in homes if home.parent != home):
            return True
        return not any(map(place.is_relative_to, _SYSTEM))


_watches: list[Watch] = []
_inside = threading.local()


@contextmanager
def watching(roots: Sequence[str], ignored: Sequence[Path] = ()) -> Iterator[Watch]:
    """For a worker only: it leaves its hooks in the process."""
    _install_hooks()
    _watches.append(Watch(roots, ignored))
    try:
        yield _watches[-1]
    finally:
        _watches.pop()


def are_current(inputs: Inputs | None, roots: Sequence[str]) -> bool:
    """Whether code that now runs from `roots` would read what it read then."""
    if inputs is None or not set(inputs.builtins) <= {m.identity for m in MODELS.values()}:
        return False
    if inputs.files and len(inputs.roots) != len(roots):
        return False
    for path, state in inputs.files.items():
        # A moved project may have built the path from any of its roots, or have spelt it out.
        places = {path} if all(Path(root).exists() for root in inputs.roots) else set()
        for old, new in zip(inputs.roots, roots, strict=True):
            with suppress(ValueError):  # it is on another drive
                places.add(os.path.normpath(Path(new, os.path.relpath(path, old))))
        if any(state_of(place, state.startswith(LISTING)) != state for place in places or {path}):
            return False
    return True


def state_of(path: str, listing: bool = False) -> str:
    try:
        status = Path(path).stat()
        if stat.S_ISREG(status.st_mode):
            return _digest(path, status.st_ino, status.st_size, status.st_ctime_ns)
        if not listing:
            return FOLDER if stat.S_ISDIR(status.st_mode) else "special"
        names = sorted(entry.name for entry in Path(path).iterdir() if entry.name != "__pycache__")
        return LISTING + hashlib.sha256(repr(names).encode()).hexdigest()[:32]
    except (OSError, ValueError):
        return MISSING


def _digest(path: str, inode: int, size: int, changed: int) -> str:
    """Only a large file's is remembered: two quick edits of a small one can share a time."""
    return _remembered(path, inode, size, changed) if size > 1 << 20 else _hashed(path)


@cache
def _remembered(path: str, *_: int) -> str:
    return _hashed(path)


def _hashed(path: str) -> str:
    digest = hashlib.sha256()
    with Path(path).open("rb") as file:
        while chunk := file.read(1 << 20):
            digest.update(chunk)
    return digest.hexdigest()[:32]


def _notice(event: str, arguments: tuple[Any, ...]) -> None:
    if not _watches or event not in _EVENTS or getattr(_inside, "hook", False):
        return
    given = arguments[1 if event == "os.rename" else 0]
    given = "." if given is None else given
    if not isinstance(given, str | bytes | os.PathLike):
        return
    _inside.hook = True
    try:
        path = os.path.abspath(os.fsdecode(given))  # noqa: PTH100 (a link may be pointed elsewhere)
        _EVENTS[event](_watches[-1], path, arguments)
    finally:
        _inside.hook = False


def _opened(watch: Watch, path: str, arguments: tuple[Any, ...]) -> None:
    flags = arguments[2]
    if not flags & (os.O_WRONLY | os.O_TRUNC | os.O_EXCL):
        if path.endswith(".pyc") and not is_installed(path):
            with suppress(ValueError):
                # Python then reads the source, whose edit the cached form may be too old to show.
                raise FileNotFoundError(source_from_cache(path))
        watch.look(path, reading=True)
    if flags & (os.O_WRONLY | os.O_RDWR):
        watch.written.add(path)


def _asked(watch: Watch, path: str, listing: bool = False) -> None:
    """Imports search every folder on sys.path, and so do we: neither is the code's own doing."""
    frame: FrameType | None = sys._getframe()
    while frame is not None:
        package = str(frame.f_globals.get("__name__")).partition(".")[0]
        if frame.f_globals is not globals():
            if package in ("bench", "pkgutil", "linecache", "inspect") or "importlib" in package:
                return
            if package not in sys.stdlib_module_names:
                break
        frame = frame.f_back
    watch.look(path, listing=listing)


_EVENTS: dict[str, Callable[[Watch, str, Any], None]] = {
    "open": _opened,
    "os.listdir": lambda watch, path, _: _asked(watch, path, listing=True),
    "os.scandir": lambda watch, path, _: _asked(watch, path, listing=True),
    "os.mkdir": lambda watch, path, _: watch.written.add(path),
    "os.rename": lambda watch, path, _: watch.written.add(path),
    "sqlite3.connect": lambda watch, path, _: watch.look(path),
    "ctypes.dlopen": lambda watch, path, _: watch.look(path),
    "stat": lambda watch, path, _: _asked(watch, path),
}


@cache
def _install_hooks() -> None:
    def noticed(function: Callable[..., Any]) -> Callable[..., Any]:
        @wraps(function)
        def looking(path: Any, *arguments: Any, **keywords: Any) -> Any:
            _notice("stat", (path,))
            return function(path, *arguments, **keywords)

        return looking

    sys.addaudithook(_notice)
    # Python raises no event when code asks whether a file exists.
    os.stat, os.access = noticed(os.stat), noticed(os.access)
    Path.stat = noticed(Path.stat)  # type: ignore[method-assign]
