"""Sending calls to the fork server. A Python process keeps one, for all its commands."""

import atexit
import itertools
import json
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import psutil

from bench.backends import ENVIRONMENT
from bench.workers.fork_server import Reply, Request

# Unlike multiprocessing's own fork server, this never runs the user's script again.
_START = (
    "import json, sys; sys.path[:] = json.loads(sys.argv.pop()); "
    "from bench.workers.fork_server import serve; serve()"
)


class Call(NamedTuple):
    """`function(folder, *arguments)` in a worker, where `folder` holds what was shared."""

    # "module:name". Only the server imports it, which keeps torch out of the main process.
    function: str
    arguments: tuple[Any, ...] = ()
    # Whether it gets a new process, as a user's code does, and the libraries to import before.
    fresh: bool = False
    libraries: tuple[str, ...] = ()
    time_limit: float | None = None
    # Whether it needs the memory that idle workers hold.
    ends_idle: bool = False


class ForkServer:
    def __init__(self) -> None:
        self.process = subprocess.Popen(
            [sys.executable, "-c", _START, json.dumps(_module_path())],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=os.environ | ENVIRONMENT,
            start_new_session=True,  # Ctrl-C reaches the main process alone, which then stops it
            creationflags=getattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0),  # so on Windows
        )
        self._pipes: Any = self.process.stdin, self.process.stdout
        self._waiting: dict[int, Future[Reply]] = {}
        self._numbers, self.is_lost = itertools.count(), False
        threading.Thread(target=self._listen, daemon=True).start()
        atexit.register(self.close)

    def submit(self, folder: Path, call: Call | None) -> "Future[Reply]":
        request = Request(next(self._numbers), str(folder))
        if call:
            arguments = folder, *call.arguments
            task = call.function, arguments, os.environ | ENVIRONMENT, _module_path()
            imports = call.function.partition(":")[0], *call.libraries
            request = request._replace(
                call=pickle.dumps(task),
                imports=imports,
                fresh=call.fresh,
                time_limit=call.time_limit,
                ends_idle=call.ends_idle,
            )
        future = self._waiting[request.number] = Future()
        with suppress(OSError, ValueError):  # `_listen` answers for a server that is lost
            self._pipes[0].write(pickle.dumps(request))
            self._pipes[0].flush()
        return future

    def close(self) -> None:
        with suppress(OSError):
            self._pipes[0].close()
        self.process.wait()

    def _listen(self) -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError), self._pipes[1] as replies:
            while True:
                number, reply = pickle.load(replies)
                self._waiting.pop(number).set_result(pickle.loads(reply))
        for pid in psutil.pids():  # its workers, and theirs
            with suppress(OSError, AttributeError):
                if os.getsid(pid) == self.process.pid:
                    os.kill(pid, signal.SIGKILL)
        with _lock:
            self.is_lost = True
        for future in self._waiting.values():
            future.set_result(Reply(error="The workers' server was killed. Run the command again."))


_servers: dict[int, ForkServer] = {}
_lock = threading.Lock()


def submit(folder: Path, call: Call) -> "Future[Reply]":
    with _lock:
        server = _servers.get(os.getpid())
        if server is None or server.is_lost:
            server = _servers[os.getpid()] = ForkServer()
        return server.submit(folder, call)


def stop_workers(folder: Path) -> None:
    """Ends the workers of one command, also those in mid-run."""
    with _lock:
        server = _servers.get(os.getpid())
        stopped = server.submit(folder, None) if server and not server.is_lost else None
    if stopped:
        stopped.result()


def _module_path() -> list[str]:
    return [str(Path(folder).absolute()) for folder in sys.path]
