"""Running calls on a Dask cluster whose workers share no disk with us."""

import logging
import shutil
import sys
import tempfile
import time
import uuid
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress
from pathlib import Path
from typing import Any

from distributed import Client, KilledWorker, WorkerPlugin, get_worker

from bench.errors import BenchError, InputError
from bench.version import __version__
from bench.workers import calls
from bench.workers.executor import Executor
from bench.workers.fork_server import Reply
from bench.workers.memory import Bytes

CONNECT_SECONDS = 10
NO_WORKER_SECONDS = 120


class Cluster(Executor):
    """Each Dask thread hands its calls to a fork server like the local one, so scores agree."""

    def __init__(self, scratch: Path | None, address: str, warn: Callable[[str], None]) -> None:
        super().__init__(scratch, workers=0)
        for name in "distributed", "distributed.client":  # Dask gives each a level of its own
            logging.getLogger(name).setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(
                f"Cannot reach a Dask scheduler at {address}: {error}. Start one with "
                "`dask scheduler`, and give the address that it prints."
            ) from None
        self._address, self._warn = address, warn
        self._session = f"bench-{uuid.uuid4().hex}"
        self._plugins: list[str] = []
        self._known: set[str] = set()
        self._last_seen = time.monotonic()
        self._jobs = self._client.get_executor(pure=False)
        self._register(self._session, _Session(__version__))
        if not self._members():
            warn(f"The cluster has no worker yet. Waiting up to {NO_WORKER_SECONDS} s for one.")
        while not self.capacity():
            pass

    def memory(self) -> int:
        """The smallest worker's limit, for each of its threads."""
        limits = [w["memory_limit"] // w["nthreads"] for w in self._members().values()]
        return min(filter(None, limits), default=super().memory())

    def room(self) -> Bytes:
        """Each thread has its share of memory already."""
        return Bytes(sys.maxsize, sys.maxsize)

    def _submit(self, call: calls.Call) -> "Future[Reply]":
        return self._jobs.submit(_run, self._session, call)

    def capacity(self) -> int:
        workers = self._members()
        for lost in self._known - workers.keys():
            self._warn(f"The Dask worker {lost} was lost. Its runs go to the others.")
        self._known = set(workers)
        if workers:
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > NO_WORKER_SECONDS:
            raise self._stopped(f"has had no worker for {NO_WORKER_SECONDS} s")
        else:
            time.sleep(0.2)
        return 2 * sum(worker["nthreads"] for worker in workers.values())

    def _reply(self, future: "Future[Reply]") -> Reply:
        try:
            return future.result()
        except (KilledWorker, CancelledError):
            self.capacity()
            return Reply(error="The Dask workers that took it were lost.")

    def close(self) -> None:
        with suppress(BenchError):
            self.capacity()  # reports a worker that was lost during the last runs
        with suppress(Exception):  # the scheduler may be gone
            self._jobs.shutdown(wait=False)
            for name in self._plugins if self._client.status == "running" else ():
                self._client.unregister_worker_plugin(name)
        self._client.close(timeout=CONNECT_SECONDS)
        super().close()

    def _send(self, path: Path) -> None:
        self._register(f"{self._session}-{path.name}", _File(self._session, path))

    def _register(self, name: str, plugin: WorkerPlugin) -> None:
        """The scheduler gives a plugin to each worker once, also to those that join later."""
        self._plugins.append(name)
        try:
            self._client.register_plugin(plugin, name=name)
        except Exception as error:
            self.close()
            raise BenchError(
                f"The cluster could not take the job: {error}. The scheduler and every worker need "
                f"bench {__version__} with the `cluster` extra, and room on their disks."
            ) from None

    def _members(self) -> dict[str, Any]:
        try:
            if self._client.status == "running":
                return self._client.scheduler_info(n_workers=-1)["workers"]
        except OSError:
            pass
        raise self._stopped("can no longer be reached")

    def _stopped(self, what: str) -> BenchError:
        return BenchError(
            f"The cluster at {self._address} {what}. The runs finished so far are stored. Start "
            "its scheduler and workers, and run the same command again."
        )


class _Session(WorkerPlugin):
    def __init__(self, version: str) -> None:
        self.version = version

    def setup(self, worker: Any) -> None:
        if self.version != __version__:
            raise RuntimeError(f"a worker has bench {__version__}")
        self.folder = Path(tempfile.mkdtemp(dir=worker.local_directory))

    def teardown(self, worker: Any) -> None:
        calls.stop_workers(self.folder)
        shutil.rmtree(self.folder, ignore_errors=True)


class _File(WorkerPlugin):
    def __init__(self, session: str, path: Path) -> None:
        self.session, self.file, self.content = session, path.name, path.read_bytes()

    def setup(self, worker: Any) -> None:
        (worker.plugins[self.session].folder / self.file).write_bytes(self.content)
        self.content = b""


def _run(session: str, call: calls.Call) -> Reply:
    folder = get_worker().plugins[session].folder  # type: ignore[attr-defined]
    return calls.submit(folder, call).result()
