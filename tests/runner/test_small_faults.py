"""Faults that must end in a message, and limits that come from outside."""

import subprocess
import sys

import pytest

from bench.errors import InputError
from bench.suite.loading import load_suite
from bench.suite.suite_file import read_setting
from bench.workers.memory import total_memory

MB = 1 << 20
# Ctrl-C in the middle of an import, which NumPy and others turn into another error.
INTERRUPTED_IMPORT = """
import os, signal, sys
class Interrupt:
    def find_spec(self, name, *_):
        if name == sys.argv[0]:
            try:
                os.kill(os.getpid(), signal.SIGINT)
                sum(range(10**6))
            except KeyboardInterrupt as error:
                raise ImportError("initialization failed") from error
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job ignores it
sys.argv.pop(0)
sys.meta_path.insert(0, Interrupt())
from bench.cli import main
main()
"""


@pytest.mark.parametrize("module", ["typer", "numpy"])
def test_ctrl_c_at_start_up(project, module):
    command = [sys.executable, "-c", INTERRUPTED_IMPORT, module, "run"]
    done = subprocess.run(command, capture_output=True, text=True, check=False, timeout=60)
    assert done.returncode == 130 and done.stderr.startswith("Interrupted.")


@pytest.mark.parametrize(
    "line",
    ["seed = " + "9" * 5000, "seed = 0x" + "f" * 5000, "[settings.gcn]\nlr = " + "9" * 400],
    ids=["decimal", "hexadecimal", "a setting"],
)
def test_a_huge_number_is_refused(project, line):
    with pytest.raises(InputError, match="over 19 digits"):
        load_suite(str(project.write("mine.toml", line)))


@pytest.mark.parametrize(
    ("text", "value"),
    [
        *[("k=3", 3), ("k=1e-3", 0.001), ("k=.5", 0.5), ("k=true", True), ("k=False", False)],
        *[
            ("k=None", None),
            ("k=gcn", "gcn"),
            ("k='3'", "3"),
            ("k=[1, 2]", [1, 2]),
            ("k=1,2", [1, 2]),
        ],
        ("k = a=b", "a=b"),
    ],
)
def test_a_setting_is_read_as_it_was_typed(text, value):
    key, found = read_setting(text)
    assert (key, found, type(found)) == ("k", value, type(value))


@pytest.mark.parametrize(
    ("groups", "files"),
    [
        (
            "0::/slurm/job_7/step_0",
            {"slurm/job_7/memory.max": 64 * MB, "slurm/job_8/memory.max": MB},
        ),
        ("0::/slurm/job_7", {"slurm/job_7/memory.max": "max", "slurm/memory.max": 64 * MB}),
        ("5:cpu:/a\n4:blkio,memory:/job_7", {"memory/job_7/memory.limit_in_bytes": 64 * MB}),
        ("0::/seen/from/the/host", {"memory.max": 64 * MB}),
    ],
)
def test_the_memory_limit_is_that_of_the_processs_own_cgroup(project, groups, files):
    project.write("proc/self/cgroup", groups)
    for name, limit in files.items():
        project.write(f"sys/fs/cgroup/{name}", f"{limit}\n")
    assert total_memory(project.folder) == 64 * MB
