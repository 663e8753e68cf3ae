"""The inside of a worker process."""

import os
import pickle
import pkgutil
import queue
import sys
import threading
from typing import Any, BinaryIO

from bench.errors import BenchError, cut
from bench.workers.slots import Reply

_retiring = threading.Event()


def retire() -> None:
    """Make this call the worker's last, because its process is no longer as a new one would be."""
    _retiring.set()


def serve() -> None:
    """Answer calls until the main process goes."""
    calls, replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    # A model that prints or asks for input must not touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    waiting: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(calls, waiting), daemon=True).start()
    while True:
        name, arguments = waiting.get()
        try:
            try:
                function = pkgutil.resolve_name(name)
            finally:
                _send(replies, None)
            reply = Reply(function(*arguments))
        except BenchError as error:
            reply = Reply(error=cut(str(error)))
        except Exception as error:
            reply = Reply(error=cut(f"{type(error).__name__}: {error}"))
        _send(replies, (reply, _retiring.is_set()))


def _listen(calls: BinaryIO, waiting: "queue.SimpleQueue[Any]") -> None:
    """The pipe closes when the main process dies, however it dies: then stop, even in mid-run."""
    try:
        while True:
            waiting.put(pickle.load(calls))
    finally:
        os._exit(1)


def _send(replies: BinaryIO, message: object) -> None:
    pickle.dump(message, replies)
    replies.flush()
