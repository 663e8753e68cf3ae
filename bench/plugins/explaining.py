"""Saying what went wrong in a user's code, at their own line."""

import traceback
from collections.abc import Iterator
from contextlib import contextmanager

from bench.backends import advice_for_a_dgl_model, is_missing_dgl
from bench.errors import BenchError, InputError, cut
from bench.plugins.ownership import is_local


@contextmanager
def explained() -> Iterator[None]:
    try:
        yield
    except (Exception, SystemExit) as error:
        raise InputError(explain(error)) from None


@contextmanager
def missing_dgl_explained() -> Iterator[None]:
    """For a model that trains in the user's own process, where other errors keep their kind."""
    try:
        yield
    except ModuleNotFoundError as error:
        if is_missing_dgl(error):
            raise InputError(explain(error)) from None
        raise


def explain(error: BaseException) -> str:
    """What went wrong, at the last line of the user's own code that led to it."""
    if isinstance(error, BenchError):
        return cut(str(error))
    if isinstance(error, SyntaxError):
        return f"{error.filename}, line {error.lineno}: {type(error).__name__}: {error.msg}"
    what = f"{type(error).__name__}: {cut(str(error).partition('Stack trace:')[0].strip())}"
    if "sparse library" in what:
        what += ". This DGL has no graph.adj(): use bench.nn.neighbor_sum or graph.adj_external()"
    if is_missing_dgl(error):
        what += f". {advice_for_a_dgl_model()}"
    if "CUDA out of memory" in what:
        what += ' Give a smaller --jobs, or set sampling = "always" under [training].'
    frames = list(traceback.walk_tb(error.__traceback__))
    for frame, line in reversed(frames):
        module, file = frame.f_globals.get("__name__", ""), frame.f_code.co_filename
        if (module == "__main__" and frame is not frames[0][0]) or is_local(module, file):
            code = traceback.FrameSummary(file, line, "").line
            return f"{file}, line {line}: {what}" + (f"\n    {code}" if code else "")
    return what
