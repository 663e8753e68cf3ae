"""Errors whose message is meant for the user. The command line shows them without a traceback."""

from collections.abc import Iterable
from difflib import get_close_matches

MAX_MESSAGE = 2000


class BenchError(Exception):
    """Something stopped the work. The message names the cause and the way out."""


class InputError(BenchError, ValueError):
    """Bad input, refused before any training."""


class DataUnavailable(BenchError):
    """A registered dataset's files could not be had. Other datasets go on."""


def cut(message: str, most: int = MAX_MESSAGE) -> str:
    """The start and the end of a message that may hold a whole tensor or file."""
    if len(message) <= most:
        return message
    kept = most // 2
    return f"{message[:kept]} … ({len(message) - 2 * kept:,} letters cut) … {message[-kept:]}"


def unknown(kind: str, name: str, known: Iterable[str]) -> InputError:
    """The error for a name that is not among `known`, with the nearest valid one."""
    choices = list(known)
    nearest = get_close_matches(name, choices, n=1) or get_close_matches(name.lower(), choices, n=1)
    hint = f"Did you mean '{nearest[0]}'? " if nearest else ""
    return InputError(f"Unknown {kind} '{name}'. {hint}Choose from: {', '.join(choices)}.")
