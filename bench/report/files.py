"""Writing a file so that a reader sees the old one or the new one, never half of either."""

import os
import shutil
from collections.abc import Callable, Iterable
from pathlib import Path

from bench.errors import InputError


def check_target(path: Path, inputs: Iterable[Path], is_ours: Callable[[Path], bool]) -> None:
    """Refuse, before any work, to write over an input or over a file that we did not write."""
    if path.is_dir():
        raise InputError(f"{path} is a folder. Name a file to write.")
    if not path.is_file():
        return
    if any(given.exists() and path.samefile(given) for given in inputs):
        raise InputError(f"{path} is one of the dataset's own files. Name another file to write.")
    if path.stat().st_size and not is_ours(path):
        raise InputError(
            f"{path} exists, and is not as this command would have left it. It was left untouched. "
            "Move it away, or name another file."
        )


def replace(path: Path, content: bytes) -> None:
    """Give `path` this content, making its folder. A file that has it already is left alone."""
    real = path.resolve()  # write through a link instead of replacing it
    partial = real.with_name(f".{real.name}.{os.getpid()}.partial")
    try:
        if real.exists() and not real.is_file():  # a pipe or a device can't be swapped
            path.write_bytes(content)
            return
        if real.exists() and real.read_bytes() == content:
            return
        real.parent.mkdir(parents=True, exist_ok=True)
        try:
            partial.write_bytes(content)
            if real.exists():
                shutil.copymode(real, partial)
            partial.replace(real)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(
            f"Cannot write {path}: {error.strerror or error}. Name a place you can write to."
        ) from error
