"""Where calls run: this machine's cores here, a Dask cluster in `cluster`."""

import os
import shutil
import socket
import tempfile
from collections.abc import Iterable
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil

from bench.data.dataset import Dataset
from bench.errors import BenchError
from bench.store.records import key_of
from bench.workers.memory import total_memory
from bench.workers.slots import Call, Reply, Slots


class Executor:
    """Runs calls in local workers. Nothing starts, and nothing is written, until it is needed."""

    def __init__(self, scratch: Path | None, workers: int) -> None:
        self._workers = workers
        self._scratch = scratch or Path(tempfile.gettempdir())
        self._shared: set[str] = set()
        self._slots: Slots | None = None
        self._threads = ThreadPoolExecutor(workers)

    def share(self, name: str, value: Any) -> None:
        """Make `value` known to every worker as `name`. Workers map its arrays, and copy none."""
        if name in self._shared:
            return
        import joblib

        try:
            path = self._started().folder / name
            joblib.dump(value, path)
        except OSError as error:
            raise BenchError(
                f"Cannot write the workers' copy of the data in {self._scratch}: {error.strerror}. "
                "The runs finished so far are stored. Free some space and run the command again."
            ) from None
        self._shared.add(name)
        self._send(path)

    def submit(self, call: Call) -> "Future[Reply]":
        return self._threads.submit(self._started().run, call)

    def capacity(self) -> int:
        """How many calls to have under way."""
        return self._workers

    def limit_workers(self, most: int) -> bool:
        """Whether there are now fewer. Call it while nothing is under way."""
        if most >= self._workers:
            return False
        self._threads.shutdown()
        self._workers, self._threads = most, ThreadPoolExecutor(most)
        return True

    def memory(self) -> int:
        """Bytes that one call may take."""
        return total_memory()

    def some_done(self, futures: Iterable["Future[Reply]"]) -> set["Future[Reply]"]:
        """Waits a moment at most, so that Ctrl-C and lost workers are noticed."""
        return wait(futures, timeout=1, return_when=FIRST_COMPLETED).done

    def reply(self, future: "Future[Reply]") -> Reply:
        while not self.some_done([future]):
            pass
        return future.result()

    def close(self) -> None:
        if self._slots is not None:
            self._slots.close()
        self._threads.shutdown(cancel_futures=True)
        if self._slots is not None:
            shutil.rmtree(self._slots.folder, ignore_errors=True)

    def _send(self, path: Path) -> None:
        """Local workers read the file where it is."""

    def _started(self) -> Slots:
        if self._slots is None:
            prefix = f".scratch-{socket.gethostname()}-"
            for folder in self._scratch.glob(f"{prefix}*"):  # left by commands that were killed
                with suppress(ValueError):
                    if not psutil.pid_exists(int(folder.name.removeprefix(prefix).split("-")[0])):
                        shutil.rmtree(folder, ignore_errors=True)
            made = tempfile.mkdtemp(prefix=f"{prefix}{os.getpid()}-", dir=self._scratch)
            self._slots = Slots(Path(made).absolute())
        return self._slots


def shared_name(dataset: Dataset) -> str:
    splits = [split.fingerprint for split in dataset.splits]
    links = dataset.links and dataset.links.fingerprint
    return key_of(graph=dataset.fingerprint, splits=splits, links=links, name=dataset.name)


def shared(folder: Path, name: str) -> Any:
    """In a worker: what `share` was given. A write to its arrays stays in this process."""
    import joblib

    return joblib.load(folder / name, mmap_mode="c")
