"""The `bench` command. Its modules import the rest of the package only once a command runs."""

import _thread
import io
import os
import signal
import sys
import threading

from bench.errors import BenchError, InputError

INTERRUPTED = 130


def main() -> None:
    pressed = []

    def interrupt(*_: object) -> None:
        pressed.append(True)
        raise KeyboardInterrupt

    def unraisable(problem: "sys.UnraisableHookArgs") -> None:
        if problem.exc_type is KeyboardInterrupt:  # Python swallowed it, so send it again
            threading.Timer(0.05, _thread.interrupt_main).start()
        elif not pressed:
            sys.__unraisablehook__(problem)

    if interruptible := signal.getsignal(signal.SIGINT) is signal.default_int_handler:
        signal.signal(signal.SIGINT, interrupt)
        sys.unraisablehook = unraisable
    try:
        _run()
    except BaseException:
        # Inside an import, Ctrl-C can come out as any other error.
        if not pressed:
            raise
    finally:
        if interruptible:  # while Python shuts down, it would show a traceback
            signal.signal(signal.SIGINT, signal.SIG_IGN if pressed else signal.SIG_DFL)
    message = "Interrupted. Finished runs are stored: run the same command again to go on."
    print(message, file=sys.stderr)
    sys.exit(INTERRUPTED)


def _run() -> None:
    from bench.cli.commands import app

    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        app(prog_name="bench")
    except BenchError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2 if isinstance(error, InputError) else 1)
    except MemoryError:
        print(
            "Error: out of memory. Close other programs, or use a larger machine.", file=sys.stderr
        )
        sys.exit(1)
    except OSError as error:
        where = f" ({os.fsdecode(error.filename)})" if error.filename else ""
        print(
            f"Error: {error.strerror or error}{where}. Finished runs are stored. Mend this, and "
            "run the same command again.",
            file=sys.stderr,
        )
        sys.exit(1)
