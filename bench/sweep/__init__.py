"""The parts of the `shapes` suite: what is timed, through which interface, and what stands out."""
