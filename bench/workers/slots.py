"""Single-threaded worker processes. One can be killed, or can crash, without harming another."""

import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

# With one thread, results repeat bit for bit. Keeping freed memory saves a page fault per tensor.
ENVIRONMENT = {
    **{f"{name}_NUM_THREADS": "1" for name in ("OMP", "MKL", "OPENBLAS")},
    "VECLIB_MAXIMUM_THREADS": "1",
    "MALLOC_MMAP_THRESHOLD_": str(32 << 20),
    "MALLOC_TRIM_THRESHOLD_": str(512 << 20),
    "PYTHONHASHSEED": "0",
}
# Idle workers that are kept for their own owners when another's has to start.
SPARE_WORKERS = 1
# Unlike multiprocessing's spawn, this never runs the user's script again.
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv.pop()); "
    "from bench.workers.worker import serve; serve()"
)


class Call(NamedTuple):
    """`function(folder, *arguments)` in a worker, where `folder` holds what was shared."""

    # "module:name". Only the worker imports it, which keeps torch out of the main process.
    function: str
    arguments: tuple[Any, ...] = ()
    time_limit: float | None = None
    # Whose code it runs. A worker serves one owner all its life; built-in code has none.
    owner: str = ""


class Reply(NamedTuple):
    value: Any = None
    # Why there is no value.
    error: str = ""


class Slots:
    """Runs each call in an idle worker, starting one if need be. Many threads may call at once."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        # Each with its owner, the longest idle first.
        self._idle: dict[subprocess.Popen[bytes], str] = {}
        self._all: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._closed = False

    def run(self, call: Call) -> Reply:
        with self._lock:
            if self._closed:
                return Reply(error="The command was stopped.")
            fitting = [worker for worker, owner in self._idle.items() if owner == call.owner]
            leaving = fitting[-1:] or list(self._idle)[:-SPARE_WORKERS]
            for worker in leaving:
                del self._idle[worker]
            worker = leaving.pop() if fitting else self._start()
        for other in leaving:
            self._stop(other)
        assert worker.stdin and worker.stdout
        late = threading.Event()

        def expire() -> None:
            late.set()
            worker.kill()

        timer = threading.Timer(call.time_limit or 0, expire)
        timer.daemon = True
        try:
            pickle.dump((call.function, (self.folder, *call.arguments)), worker.stdin)
            worker.stdin.flush()
            pickle.load(worker.stdout)  # its imports are done: they don't count against the limit
            if call.time_limit:
                timer.start()
            reply, retired = pickle.load(worker.stdout)
        except (EOFError, OSError, ValueError, pickle.UnpicklingError):
            self._stop(worker)
            limit = call.time_limit if late.is_set() else None
            return Reply(error=_why_lost(worker.returncode, limit))
        finally:
            timer.cancel()
        if retired:
            self._stop(worker)
        else:
            with self._lock:
                self._idle[worker] = call.owner
        return reply

    def close(self) -> None:
        with self._lock:
            self._closed = True
            workers, idle = list(self._all), list(self._idle)
        for worker in workers:
            worker.kill()  # a busy one's thread then tidies it away
        for worker in idle:
            self._stop(worker)

    def _start(self) -> "subprocess.Popen[bytes]":
        worker = subprocess.Popen(
            [sys.executable, "-c", _START, json.dumps([str(folder) for folder in sys.path])],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ENVIRONMENT,
            start_new_session=True,  # Ctrl-C reaches the main process alone, which then stops it
        )
        self._all.add(worker)
        return worker

    def _stop(self, worker: "subprocess.Popen[bytes]") -> None:
        worker.kill()
        with suppress(OSError), worker:  # closes its pipes
            pass
        worker.wait()
        with self._lock:
            self._all.discard(worker)


def _why_lost(code: int, time_limit: float | None) -> str:
    if time_limit:
        return f"It ran past the time limit of {time_limit:g} s. Raise `time_limit` in the suite."
    if code == -getattr(signal, "SIGKILL", 9):
        return "Its worker was killed, perhaps for lack of memory. If so, try a smaller --jobs."
    return f"Its worker crashed ({signal.strsignal(-code) if code < 0 else f'exit status {code}'})."
