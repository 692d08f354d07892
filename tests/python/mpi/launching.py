"""Starts processes with the mpiexec of the `mpich` package, on this machine."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

MPIEXEC = shutil.which("mpiexec", path=f"{Path(sys.executable).parent}:{os.environ['PATH']}")
DRIFTMF = [sys.executable, "-m", "driftmf"]


def launch(processes, *command, **settings):
    assert MPIEXEC, 'pip install ".[test]" brings mpiexec'
    words = [MPIEXEC, "-iface", "lo", "-n", processes, *command]
    return subprocess.Popen(
        list(map(str, words)),
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"MPIEXEC_TIMEOUT": "240"},
        **settings,
    )


def run(processes, *command, **settings):
    """The exit code, standard output and standard error."""
    with launch(processes, *command, **settings) as job:
        output, errors = job.communicate()
    return job.returncode, output, errors
