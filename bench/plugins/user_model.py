"""A user's model, from FILE.py:Class or from a class in memory. Nothing here imports it."""

import hashlib
import pickle
import sys
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path

from bench.errors import InputError, unknown
from bench.plugins.live_code import Outline, Unidentifiable, is_importable
from bench.plugins.local_code import Snapshot, add_import, add_module, importable, is_local


@dataclass(frozen=True)
class UserModel:
    name: str
    # A hash of its code. Paths stay out of it, so a copy elsewhere is the same model.
    identity: str
    snapshot: Snapshot
    # The module that holds the class, or else the class by cloudpickle.
    module: str = ""
    pickled: bytes = b""
    folders: tuple[str, ...] = ()
    # Why its runs can't be reused, if so.
    warning: str = ""

    @contextmanager
    def loaded(self) -> Iterator[type]:
        with importable(self.snapshot, self.folders):
            if self.pickled:
                yield pickle.loads(self.pickled)
                return
            members = vars(import_module(self.module))
            if self.name not in members:
                file = Path(self.snapshot[self.module].path).name
                classes = [key for key, value in members.items() if isinstance(value, type)]
                if not classes:
                    raise InputError(f"{file} defines no class. Define `{self.name}` in it.")
                raise unknown(f"class in {file}:", self.name, classes)
            yield members[self.name]


def from_file(spec: str, base: Path) -> UserModel:
    file, _, name = spec.rpartition(":")
    if not (file.endswith(".py") and name.isidentifier()):
        raise InputError(f"'{spec}' must name a file and a class in it, like my_model.py:Net.")
    path = (base / Path(file).expanduser()).resolve()
    if not path.is_file():
        raise InputError(f"There is no file {path}. Check the path in '{spec}'.")
    root = path.parent
    while (root / "__init__.py").exists():  # inside a package, so that relative imports work
        root = root.parent
    parts = path.relative_to(root).with_suffix("").parts
    # A lone file gets a name that shadows nothing, even if it is called random.py.
    module = ".".join(parts).removesuffix(".__init__") if len(parts) > 1 else "_bench_model"
    return _from_module(module, name, path, (str(path.parent), str(root), str(Path.cwd())))


def from_class(model_class: type) -> UserModel:
    name, module = model_class.__name__, model_class.__module__
    file = getattr(sys.modules.get(module), "__file__", None)
    if is_importable(model_class) and file and is_local(module, file):
        return _from_module(module, name, Path(file), ())

    import cloudpickle

    try:
        pickled = cloudpickle.dumps(model_class)
    except Exception as error:
        raise InputError(
            f"{name} can't be sent to a worker: {error}. Put it in a file and pass FILE.py:{name}."
        ) from None
    outline, warning = Outline(), ""
    try:
        outline.add(model_class)
    except (Unidentifiable, RecursionError) as error:
        outline.parts.append(uuid.uuid4().hex)
        warning = (
            f"{name} uses an outside object ({error}) whose changes can't be followed, so its "
            "runs are never reused. Put the model in a file to have them reused."
        )
    snapshot: Snapshot = {}
    for imported in sorted(outline.modules):
        add_import(snapshot, imported, sys.path)
    identity = _identity(snapshot, *outline.parts)
    return UserModel(name, identity, snapshot, pickled=pickled, warning=warning)


def _from_module(module: str, name: str, path: Path, folders: tuple[str, ...]) -> UserModel:
    snapshot: Snapshot = {}
    try:
        add_module(snapshot, module, path, [*folders, *sys.path])
    except OSError as error:
        raise InputError(f"Cannot read {error.filename}: {error.strerror}.") from None
    return UserModel(name, _identity(snapshot, name), snapshot, module, folders=folders)


def _identity(snapshot: Snapshot, *parts: str) -> str:
    sources = sorted((name, module.source) for name, module in snapshot.items())
    return hashlib.sha256(repr((sources, parts)).encode()).hexdigest()[:32]
