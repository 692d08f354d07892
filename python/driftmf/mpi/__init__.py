"""One job in several MPI processes, each of which holds a range of the users.

All processes make the same calls. Start a script with `mpiexec python -m mpi4py`, so that an
exception in one process ends the others too.
"""

from driftmf.mpi.shards import DataShard, ModelShard, fit, load, load_model

__all__ = ["DataShard", "ModelShard", "fit", "load", "load_model"]
