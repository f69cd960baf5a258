"""A batch of runs: matrix, scheduler, journal, control socket and client."""
