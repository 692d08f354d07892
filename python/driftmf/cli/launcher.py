"""The command as one of several processes that an MPI launcher started."""

from __future__ import annotations

import os
import sys
import time
from typing import Any, NoReturn

from driftmf.mpi.cluster import import_mpi

SHARDED_COMMANDS = ("fit", "recommend")
# How MPICH and its kin, Open MPI, and Slurm tell a process the size of its job.
_SIZES = ("PMI_SIZE", "OMPI_COMM_WORLD_SIZE")
_HEAD_START_SECONDS = 1.5
_FORWARDING_SECONDS = 0.5


def launched_processes() -> int:
    if os.environ.get("DRIFTMF_MPI") == "0":
        return 1
    names = (*_SIZES, "SLURM_STEP_NUM_TASKS") if "PMIX_RANK" in os.environ else _SIZES
    return max(int(os.environ.get(name, "1")) for name in names)


def join_job() -> Any:
    """The communicator of all processes, or None if this is the only one."""
    if (processes := launched_processes()) == 1:
        return None
    try:
        world = import_mpi().COMM_WORLD
    except RuntimeError as error:  # mpi4py found no MPI library.
        raise ModuleNotFoundError(str(error)) from None
    if world.size != processes:
        raise ValueError(
            f"{processes} processes were started, but mpi4py sees {world.size}; "
            "use the mpiexec of the MPI library that mpi4py loads, or set DRIFTMF_MPI=0"
        )
    return world


def end_job(world: Any, message: str, code: int) -> NoReturn:
    """Says why, and ends all processes, since the others may be waiting for this one."""
    if world.rank > 0:
        # If the first process has the same complaint, it is then made only once.
        time.sleep(_HEAD_START_SECONDS)
    print(f"driftmf, process {world.rank} of {world.size}: {message}", file=sys.stderr, flush=True)
    time.sleep(_FORWARDING_SECONDS)  # An abort drops what the launcher has not yet passed on.
    world.Abort(code)
    os._exit(code)  # The launcher may take a moment.
