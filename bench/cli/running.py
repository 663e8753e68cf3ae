"""`bench run` and `bench compare`."""

from bench.cli.reporting import show_report
from bench.runner.progress import say
from bench.runner.session import Options, run_suite
from bench.suite.loading import Suite, load_suite

__all__ = ["Options", "load_suite", "run_and_show"]


def run_and_show(suite: Suite, options: Options) -> int:
    """Returns the exit status."""
    try:
        outcome = run_suite(suite, options)
        if outcome.manifest is not None:
            show_report(outcome.manifest, options.out)
    except KeyboardInterrupt:
        say("Interrupted. Finished runs are stored: run the same command again to go on.")
        return 130
    if options.dry_run:
        print(outcome.tally.sentence(suite))
    for problem in outcome.problems:
        say(f"Error: {problem}")
    if outcome.problems and not options.dry_run:
        say("Everything else is stored and reported. The same command tries only these again.")
    return int(bool(outcome.problems))
