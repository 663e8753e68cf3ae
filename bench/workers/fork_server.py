"""The inside of the fork server, and of the single-threaded workers that it starts.

The server imports torch once and runs nothing itself, so each worker starts warm and untouched.
"""

import gc
import multiprocessing
import os
import pickle
import pkgutil
import signal
import sys
import tempfile
import threading
import time
from contextlib import suppress
from importlib import import_module
from multiprocessing.connection import Connection, wait
from typing import Any, BinaryIO, NamedTuple

import psutil

from bench.errors import BenchError, cut

# On macOS, a forked child aborts once torch reaches Apple's GPU library.
FORKS = "fork" in multiprocessing.get_all_start_methods() and sys.platform != "darwin"
# A run's own children keep its pipes open, so its death shows only when it is asked after.
POLL_SECONDS = 1


class Request(NamedTuple):
    number: int
    # The command's folder of shared data. A request with no `call` ends that command's workers.
    folder: str
    # The pickled function's name, arguments, environment and module path.
    call: bytes = b""
    # Modules to import before forking.
    imports: tuple[str, ...] = ()
    # Whether it gets a new process, which then ends.
    fresh: bool = False
    time_limit: float | None = None
    # Whether the command's idle workers end first, but for one that takes it.
    ends_idle: bool = False


class Reply(NamedTuple):
    value: Any = None
    # Why there is no value.
    error: str = ""


class _Worker:
    def __init__(self, folder: str, private: list[int]) -> None:
        self.folder, self.request, self.deadline = folder, Request(0, folder), float("inf")
        self.pipe, theirs = multiprocessing.Pipe()
        context: Any = multiprocessing.get_context("fork" if FORKS else "spawn")
        self.process = context.Process(target=_work, args=(theirs, private if FORKS else []))
        self.process.start()
        theirs.close()

    def take(self, request: Request) -> bool:
        """Returns False if the worker has died."""
        self.request = request
        self.deadline = time.monotonic() + (request.time_limit or float("inf"))
        with suppress(EOFError, OSError):
            self.pipe.send_bytes(request.call)
            return self.pipe.recv_bytes() == b"taken"
        return False

    def stop(self) -> None:
        self.kill()
        self.process.join()
        self.pipe.close()

    def kill(self) -> None:
        end_process(self.process.pid)

    def why_lost(self, late: bool) -> str:
        limit, code = self.request.time_limit, self.process.exitcode
        if late:
            return f"It ran past the time limit of {limit:g} s. Raise `time_limit` in the suite."
        if code == -getattr(signal, "SIGKILL", 9):
            return "Its worker was killed, perhaps for lack of memory. If so, try a smaller --jobs."
        cause = signal.strsignal(-code) if code < 0 else f"exit status {code}"
        return f"Its worker crashed ({cause})."


class _Server:
    def __init__(self, replies: BinaryIO, private: list[int]) -> None:
        self.replies, self.private = replies, private
        self.idle: list[_Worker] = []
        self.busy: list[_Worker] = []

    def start(self, request: Request) -> None:
        modules = len(sys.modules)
        for name in request.imports if FORKS else ():
            with suppress(Exception):  # the worker meets the error again, and reports it
                import_module(name)
        if grown := len(sys.modules) > modules:
            gc.freeze()  # or each worker's first collection would copy every page
        own = [worker for worker in self.idle if worker.folder == request.folder]
        ends_all = grown or not request.call
        taker = own.pop() if own and not (ends_all or request.fresh) else None
        for worker in own if ends_all or request.ends_idle else ():
            self.idle.remove(worker)
            worker.stop()
        if taker:
            self.idle.remove(taker)
            if taker.take(request):
                return self.busy.append(taker)
            taker.stop()
        if request.call:
            self.busy.append(_Worker(request.folder, self.private))
            self.busy[-1].take(request)
        else:
            for worker in [worker for worker in self.busy if worker.folder == request.folder]:
                worker.kill()
                self.finish(worker)
            self.send(request.number, pickle.dumps(Reply()))

    def finish(self, worker: _Worker) -> None:
        self.busy.remove(worker)
        reply, late = b"", time.monotonic() >= worker.deadline
        if not worker.process.is_alive():
            worker.kill()  # or its children would leave half a reply open
        with suppress(EOFError, OSError):
            reply = worker.pipe.recv_bytes() if worker.pipe.poll() else b""
        if reply and not worker.request.fresh:
            self.idle.append(worker)
        else:
            worker.stop()
        self.send(worker.request.number, reply or pickle.dumps(Reply(error=worker.why_lost(late))))

    def send(self, number: int, reply: bytes) -> None:
        with suppress(OSError):  # the command has gone, and `_listen` is about to stop us
            pickle.dump((number, reply), self.replies)
            self.replies.flush()


def serve() -> None:
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A model that prints or asks for input must not touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    os.chdir(tempfile.gettempdir())  # it may outlive the folder that it was started in
    requests, forward = multiprocessing.Pipe(duplex=False)
    threading.Thread(target=_listen, args=(calls, forward), daemon=True).start()
    server = _Server(replies, [calls.fileno(), replies.fileno()])
    while True:
        soonest = min([time.monotonic() + POLL_SECONDS, *(w.deadline for w in server.busy)])
        ready = wait([requests, *(w.pipe for w in server.busy)], soonest - time.monotonic())
        for worker in list(server.busy):
            is_late = time.monotonic() >= worker.deadline
            if worker.pipe in ready or is_late or not worker.process.is_alive():
                server.finish(worker)
        if requests in ready:
            server.start(requests.recv())


def _listen(calls: BinaryIO, forward: Connection) -> None:
    """The pipe closes when the main process dies, however it dies: then stop, even in mid-run."""
    try:
        while True:
            forward.send(pickle.load(calls))
    finally:
        for child in psutil.Process().children():
            end_process(child.pid)
        os._exit(0)


def end_process(pid: int) -> None:
    """Kills a worker with its descendants, and its process group, which holds the orphaned ones."""
    family = []
    with suppress(psutil.Error):
        family = [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]
    with suppress(OSError, AttributeError):  # Windows has no groups
        os.killpg(pid, signal.SIGKILL)
    for process in family:
        with suppress(psutil.Error):
            process.kill()


def _work(pipe: Connection, private: list[int]) -> None:
    with suppress(AttributeError):
        os.setpgid(0, 0)
    for descriptor in private:
        os.close(descriptor)
    while True:
        call = pipe.recv_bytes()
        pipe.send_bytes(b"taken")
        try:
            name, arguments, environment, sys.path[:] = pickle.loads(call)
            os.environ.clear()
            os.environ.update(environment)
            reply = Reply(pkgutil.resolve_name(name)(*arguments))
        except BenchError as error:
            reply = Reply(error=cut(str(error)))
        except Exception as error:
            reply = Reply(error=cut(f"{type(error).__name__}: {error}"))
        sys.stderr.flush()
        pipe.send_bytes(pickle.dumps(reply))
