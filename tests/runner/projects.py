"""A user's folder, with a suite and models in it, and the `bench` command run there."""

import io
import os
import signal
import sqlite3
import subprocess
import sys
import textwrap
import time
from contextlib import closing, redirect_stderr, redirect_stdout

import pandas as pd
import psutil
import pytest

from bench import cli

GRAPH = "csbm:nodes=120,classes=3,homophily=0.8"
COMMAND = [sys.executable, "-m", "bench"]
MODEL = """\
import os, time
import torch

class Net(torch.nn.Module):
    search_space = {{"hidden": [4, 8, 16]}}

    def __init__(self, in_features, num_classes, hidden=8):
        super().__init__()
        self.first = torch.nn.Linear(in_features, hidden)
        self.second = torch.nn.Linear(hidden, num_classes)

    def forward(self, graph, x):
{fault}
        return self.second(self.first(x).relu())
"""


class Project:
    def __init__(self, folder):
        self.folder, self.out = folder, folder / "runs"

    def write(self, name, text):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(textwrap.dedent(text), encoding="utf-8")
        return path

    def model(self, fault="pass", name="net.py"):
        return self.write(name, MODEL.format(fault=textwrap.indent(fault, " " * 8)))

    def faulty_model(self, fault):
        """It misbehaves from its third run on, for as long as the file `fault` exists."""
        self.write("fault", "")
        flag = str(self.folder / "fault")
        condition = f"len(x) > 100 and torch.initial_seed() >= 2 and os.path.exists({flag!r})"
        return self.model(f"if {condition}:\n    open({flag + '.hit'!r}, 'w').close()\n    {fault}")

    def mend(self):
        (self.folder / "fault").unlink()

    def suite(self, models=("mlp", "gcn"), top="", rest="", splits=3):
        return self.write(
            "mine.toml",
            f'datasets = ["{GRAPH}"]\nmodels = {list(models)!r}\nsplits = {splits}\n{top}\n'
            f"[training]\nepochs = 8\n{rest}\n",
        )

    def start(self, *arguments, **options):
        # A shell's background jobs ignore Ctrl-C, and would hand that down.
        options.setdefault("preexec_fn", lambda: signal.signal(signal.SIGINT, signal.SIG_DFL))
        return subprocess.Popen(
            [*COMMAND, *map(str, arguments)],
            cwd=self.folder,
            text=True,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            **options,
        )

    def spawn(self, *arguments, status=0, **options):
        return finish(self.start(*arguments, **options), status)

    def bench(self, *arguments, status=0):
        """The command in this process, which saves a few seconds of imports."""
        out, err = io.StringIO(), io.StringIO()
        with pytest.MonkeyPatch.context() as patch, redirect_stdout(out), redirect_stderr(err):
            patch.chdir(self.folder)
            patch.setattr(sys, "argv", ["bench", *map(str, arguments)])
            with pytest.raises(SystemExit) as ended:
                cli.run_command()
        assert (ended.value.code or 0) == status, err.getvalue()
        return subprocess.CompletedProcess(arguments, status, out.getvalue(), err.getvalue())

    def scores(self, suite="mine", out="runs"):
        runs = pd.read_csv(self.folder / out / suite / "runs.csv")
        return runs.drop(columns="seconds")

    def stored(self):
        """The number of different runs with a score."""
        with closing(sqlite3.connect(self.out / "store.sqlite", timeout=30)) as store:
            query = "SELECT count(DISTINCT request) FROM runs WHERE status = 'ok'"
            return store.execute(query).fetchone()[0]


def finish(process, status):
    out, err = process.communicate(timeout=240)
    assert process.returncode == status, err
    assert "Traceback" not in err, err
    return subprocess.CompletedProcess(process.args, status, out, err)


def wait_for(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "waited in vain"
        time.sleep(0.05)


def is_gone(process):
    try:
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def process_id(folder, seconds=0):
    time.sleep(seconds)
    return os.getpid()
