"""Where calls run: this machine's cores here, a Dask cluster in `cluster`."""

import heapq
import os
import shutil
import socket
import tempfile
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import suppress
from pathlib import Path
from typing import Any

import joblib
import psutil

from bench.data.dataset import Dataset
from bench.errors import BenchError
from bench.plugins.user_code import UserCode
from bench.store.records import key_of
from bench.workers import calls
from bench.workers.calls import Call
from bench.workers.fork_server import Reply
from bench.workers.memory import Bytes, fit_together, free_memory, total_memory


class Executor:
    """Runs calls in local workers. Nothing starts, and nothing is written, until it is needed."""

    def __init__(self, scratch: Path | None, workers: int) -> None:
        self.workers, self.free_on_gpu = workers, 0
        self._scratch = scratch or Path(tempfile.gettempdir())
        self._shared: set[str] = set()
        self._made: Path | None = None

    def share(self, name: str, value: Any) -> str:
        """Makes `value` known to every worker as `name`. Workers map its arrays, and copy none."""
        if name not in self._shared:
            try:
                joblib.dump(value, self._folder() / name)
            except OSError as error:
                raise BenchError(
                    f"Cannot write the workers' copy of the data in {self._scratch}: "
                    f"{error.strerror}. The runs finished so far are stored. Free some space and "
                    "run the command again."
                ) from None
            self._shared.add(name)
            self._send(self._folder() / name)
        return name

    def share_code(self, code: UserCode) -> str:
        is_new = code.copy_key not in self._shared
        return self.share(code.copy_key, code.for_workers()) if is_new else code.copy_key

    def run(self, call: Call) -> Reply:
        ((_, reply),) = self.replies([call], lambda call: call, lambda call: Bytes())
        return reply

    def replies(
        self,
        queue: list[Any],
        call_for: Callable[[Any], Call | Reply],
        needs_of: Callable[[Any], Bytes],
    ) -> Iterator[tuple[Any, Reply]]:
        """Yields each item of the heap `queue` with its reply. Items may be added meanwhile.

        The next item waits until it fits in memory beside those under way, or none is left.
        """
        running: dict[Future[Reply], tuple[Any, Bytes]] = {}
        room = self.room()
        while queue or running:
            capacity = self.capacity()
            while queue and len(running) < capacity:
                needs = needs_of(queue[0])
                if running and not fit_together([needs, *(n for _, n in running.values())], room):
                    break
                call = call_for(item := heapq.heappop(queue))
                if isinstance(call, Reply):
                    yield item, call
                else:
                    is_large = not fit_together([needs] * capacity, room)
                    running[self._submit(call._replace(ends_idle=is_large))] = item, needs
            for future in self._some_done(running):
                yield running.pop(future)[0], self._reply(future)

    def capacity(self) -> int:
        """Returns how many calls to have under way."""
        return self.workers

    def memory(self) -> int:
        """Returns the bytes that one call may take."""
        return total_memory()

    def room(self) -> Bytes:
        """Returns what the calls under way may take together."""
        return Bytes(free_memory(), self.free_on_gpu)

    def close(self) -> None:
        if self._made:
            calls.stop_workers(self._made)
            shutil.rmtree(self._made, ignore_errors=True)

    def _submit(self, call: Call) -> "Future[Reply]":
        return calls.submit(self._folder(), call)

    def _some_done(self, futures: Iterable["Future[Reply]"]) -> set["Future[Reply]"]:
        """Waits a moment at most, so that Ctrl-C and lost workers are noticed."""
        return wait(futures, timeout=1, return_when=FIRST_COMPLETED).done

    def _reply(self, future: "Future[Reply]") -> Reply:
        return future.result()

    def _send(self, path: Path) -> None:
        """Local workers read the file where it is."""

    def _folder(self) -> Path:
        if self._made is None:
            prefix = f".scratch-{socket.gethostname()}-"
            for folder in self._scratch.glob(f"{prefix}*"):  # left by commands that were killed
                with suppress(ValueError):
                    if not psutil.pid_exists(int(folder.name.removeprefix(prefix).split("-")[0])):
                        shutil.rmtree(folder, ignore_errors=True)
            made = tempfile.mkdtemp(prefix=f"{prefix}{os.getpid()}-", dir=self._scratch)
            self._made = Path(made).absolute()
        return self._made


def shared_name(dataset: Dataset) -> str:
    splits = [split.fingerprint for split in dataset.splits]
    links = dataset.links_key(with_types=True) or None
    return key_of(graph=dataset.fingerprint, splits=splits, links=links, name=dataset.name)


def shared(folder: Path, name: str) -> Any:
    """Returns, in a worker, what `share` was given. A write to its arrays stays in this process."""
    return joblib.load(folder / name, mmap_mode="c")
